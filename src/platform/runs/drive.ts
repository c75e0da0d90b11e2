import { setMaxListeners } from 'node:events';
import type { BoundPlan } from '../../bpmn/plan.js';
import type { Answer, Execution, RunOutcome } from '../../engine/contract.js';
import { explainStoreError } from '../../store/errors.js';
import { conclude } from './conclude.js';
import { underCustody } from './custody.js';
import { followPlan } from './follow-plan.js';
import { type Request, serveRequests } from './mailbox.js';
import type { Run, RunEvent } from './run.js';
import type { Session } from './session.js';

export interface RunOptions {
  /** Called for everything that happens, in order. */
  onEvent?: (event: RunEvent) => void;
  /** Cancels the run. */
  signal?: AbortSignal;
}

/** A run that is on record and under way. */
export interface RunHandle {
  id: string;
  /** Resolves when it has ended or waits, whatever its status. Rejects only if the store fails. */
  result: Promise<Run>;
}

export interface Driving {
  signal?: AbortSignal;
  bound?: BoundPlan;
  /** Delivered first. If nothing waits for it, the run goes on as it would have, and the result is that refusal. */
  answer?: Answer;
}

/** Takes a run as far as it goes, then gives up the application. */
export async function drive(session: Session, driving: Driving): Promise<RunHandle> {
  const { run, custody } = session;
  session.saveRun({ status: 'running', failures: [], endedAt: undefined });
  await underCustody(custody, () => custody.writer.flush());
  const result = underCustody(custody, async () => {
    await toTheEnd(session, driving).finally(() => session.hosts.close());
    await custody.writer.close();
    return run;
  }).catch((error: unknown) => {
    throw explainStoreError(error);
  });
  return { id: run.id, result };
}

async function toTheEnd(session: Session, { signal: outside, bound, answer }: Driving): Promise<void> {
  const cancel = new AbortController();
  const signal = outside ? AbortSignal.any([outside, cancel.signal]) : cancel.signal;
  setMaxListeners(0, signal);
  // A failure here also meets the call that the attempt belongs to.
  session.pickUp(signal).catch(() => undefined);

  const execution = await followPlan(session, session.spec.main, { signal, bound });
  const refused =
    answer &&
    deliver(session, execution, answer).then(
      () => undefined,
      (error: unknown) => error,
    );
  const handle = async (request: Request): Promise<void> => {
    if (request.kind === 'cancel') cancel.abort();
    else await deliver(session, execution, request.answer);
  };
  const ended = new AbortController();
  const serving = serveRequests(session.platform.store, session.custody, handle, ended.signal);
  let outcome: RunOutcome;
  try {
    outcome = await execution.outcome;
    await session.pickUp(signal);
  } finally {
    ended.abort();
    await serving;
  }
  await conclude(session, outcome, signal);
  const refusal = await refused;
  if (refusal) throw refusal as Error;
}

async function deliver({ secrets }: Session, execution: Execution, answer: Answer): Promise<void> {
  secrets.learn(answer.variables);
  await execution.answer(answer);
}
