import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import { isNode } from '../../model/model.js';
import type { Secrets } from '../../model/secrets.js';
import { redactRuns } from '../../store/redact.js';
import type { Store } from '../../store/store.js';
import type { RunEvent, RunSpec } from './run.js';

/** Of a removed application, keeps only what its history shows: plans, masked invocations and masked logs. */
export function forgetSecrets(store: Store, application: string, secrets: Secrets): Promise<void> {
  return redactRuns<RunSpec, InvocationRecord, RunEvent>(store, application, {
    spec(spec) {
      spec.overrides = {};
      for (const part of Object.values(spec.parts)) {
        part.inputs = {};
        for (const instance of [...part.before.instances, ...(part.target?.instances ?? [])]) {
          Object.assign(instance, { attributes: {}, outputs: {} });
          if (isNode(instance)) delete instance.allocation;
        }
      }
    },
    invocation(record) {
      const { outputs, maskedOutputs = outputs } = record;
      secrets.learn(outputs ?? {});
      record.outputs = maskedOutputs && secrets.mask(maskedOutputs);
      record.given = {};
      for (const field of ['maskedOutputs', 'stdout', 'checkpoint'] as const) delete record[field];
    },
    event(event) {
      if (event.type === 'log') event.text = secrets.maskText(event.text);
    },
  });
}
