/** The entry of a worker process. */
import { constants, getPriority, setPriority } from 'node:os';
import { explainStoreError, openPlatform, type Platform } from '../../platform/platform.js';
import { withoutLocalLocations } from '../../platform/serving/no-local-code.js';
import { Refusal } from '../../tosca/diagnostics.js';
import type { ReplyMessage, TaskMessage, WorkerSettings } from './protocol.js';
import { type TaskName, tasks } from './tasks.js';

// A worker lives exactly as long as its server. Ending at once is safe: scripts are detached, and runs are journalled.
process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();
// Ctrl-C and service managers signal the whole group, but the server decides when its workers go.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);

// On a busy machine, answering requests comes before running plans.
setPriority(Math.min(getPriority() + constants.priority.PRIORITY_BELOW_NORMAL, constants.priority.PRIORITY_LOW));

const { allowLocal, ...options } = JSON.parse(process.argv[2]!) as WorkerSettings;
let opening: Promise<Platform> | undefined;

/** If it fails, as during an outage of the database, the next task tries again. */
function opened(): Promise<Platform> {
  if (opening) return opening;
  opening = openPlatform(options).then((platform) => (allowLocal ? platform : withoutLocalLocations(platform)));
  opening.catch(() => (opening = undefined));
  return opening;
}
void opened();

async function perform({ id, task, user, args }: TaskMessage): Promise<ReplyMessage> {
  try {
    const work = tasks[task as TaskName] as (...all: unknown[]) => Promise<unknown>;
    return { id, value: await work({ ...(await opened()), user, allowLocal }, ...args) };
  } catch (cause) {
    const error = explainStoreError(cause);
    if (error instanceof Refusal) return { id, refused: error.diagnostics };
    return { id, fault: (error instanceof Error && error.stack) || String(error) };
  }
}

process.on('message', (message: TaskMessage) => {
  void perform(message).then((reply) => process.send?.(reply, undefined, undefined, () => undefined));
});
