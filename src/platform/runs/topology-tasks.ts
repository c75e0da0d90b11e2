import { Turns } from '../../../service-tasks/turns.js';
import type { CallResult, OperationCall } from '../../engine/contract.js';
import { copyModel, type Model, required } from '../../model/model.js';
import { admit } from '../../model/transitions.js';
import { settle } from '../../planning/settle.js';
import { snapshotOf } from '../../store/applications.js';
import { Refusal } from '../../tosca/diagnostics.js';
import { asText } from '../../tosca/value.js';
import { draft } from '../changes/draft.js';
import { checkIntent, healIntent } from '../changes/heal.js';
import type { Intent } from '../changes/intent.js';
import { migrateIntent, strategyNamed } from '../changes/migrate.js';
import { scaleIntent } from '../changes/scale.js';
import { nodeNamed } from '../changes/targets.js';
import { recordOf } from './custody.js';
import { followPlan } from './follow-plan.js';
import { noteDrift } from './note-drift.js';
import { readNode } from './read-node.js';
import { CHECK_PART } from './run.js';
import type { Session } from './session.js';

const turns = new Turns();

/** A task on the whole application: it generates a plan, which runs as a part of the same run. */
export async function runTopologyTask(session: Session, call: OperationCall): Promise<CallResult> {
  // Each plans from the model that the one before has left.
  const result = turns.take(session.run.id, () => perform(session, call));
  return result.catch((error: unknown): CallResult => {
    if (!(error instanceof Refusal) || error.diagnostics[0]?.code.match(/^(store-|claim-lost)/)) throw error;
    const code = error.diagnostics[0]?.code ?? 'refused';
    return { status: 'failed', failure: { code, message: error.message, element: call.element, catchable: true } };
  });
}

async function perform(session: Session, call: OperationCall): Promise<CallResult> {
  const { platform, custody, spec } = session;
  const { inputs, ref } = call;
  const node = asText(inputs.node);
  switch (ref.operation) {
    case 'instances': {
      const course = session.course(spec.main);
      nodeNamed(required(course.target.releases, course.target.release).topology, node);
      return { status: 'done', outputs: { instances: readNode(course, node)?.instances ?? [] } };
    }
    case 'scale':
      return runPart(session, call, call.key, (current) => scaleIntent(platform, current, node, Number(inputs.count)));
    case 'migrate': {
      const [placements, strategy] = [
        { [node]: asText(inputs.location) },
        strategyNamed(asText(inputs.strategy) || undefined),
      ];
      return runPart(session, call, call.key, (current) => migrateIntent(platform, current, placements, strategy));
    }
    default: {
      const checks = call.key + CHECK_PART;
      const checked = session.models.has(call.key) ? undefined : await runPart(session, call, checks, checkIntent);
      if (checked && checked.status !== 'done') return checked;
      if (checked)
        noteDrift(
          custody.working,
          session.invoker.outcomes.filter((record) => record.call.startsWith(`${checks}/`)),
        );
      return runPart(session, call, call.key, (current) => healIntent(platform, current));
    }
  }
}

async function runPart(
  session: Session,
  { signal, halted, element }: OperationCall,
  key: string,
  intend: (current: Model) => Promise<Intent> | Intent,
): Promise<CallResult> {
  const { platform, custody, spec, models, run } = session;
  const { working } = custody;
  if (!models.has(key)) {
    if (signal.aborted || halted.aborted) return { status: 'stopped' };
    const main = required(models, spec.main).target;
    const { intent, part } = await draft(
      platform,
      await intend({ ...copyModel(working), release: main.release, settings: main.settings }),
      {},
    );
    spec.parts[key] = part;
    models.set(key, { before: intent.current, target: intent.target });
    for (const { id, lost } of intent.current.nodes.values()) if (lost) required(working.nodes, id).lost = true;
    admit(working, intent.target);
    session.saveShape();
  }
  const outcome = await (await followPlan(session, key, { signal, halted })).outcome;
  if (outcome.status === 'failed' && outcome.failures[0]) {
    return { status: 'failed', failure: { ...outcome.failures[0], element } };
  }
  if (outcome.status !== 'done') return { status: 'stopped' };
  if (!spec.parts[key]?.target) return { status: 'done', outputs: {} };

  const { target } = required(models, key);
  settle(working, target);
  required(models, spec.main).target = target;
  spec.parts[spec.main]!.target = snapshotOf(target);
  custody.application.lastChange = run.id;
  custody.writer.saveApplication(recordOf(custody));
  session.saveShape();
  return { status: 'done', outputs: {} };
}
