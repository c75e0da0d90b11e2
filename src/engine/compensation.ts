import type { Step } from './agenda.js';
import type { Job } from './job.js';
import type { Place, Undo } from './place.js';

/** Compensates what has completed in the event's scope, or the one activity that it names. Nothing is undone twice. */
export function compensate({ node, scope, job }: Place, done: Step): void {
  const only = node.trigger?.activity;
  const chosen = ({ activity }: Undo) => only === undefined || activity.id === only;
  const undos = [scope.host?.undos ?? [], scope.undos].flatMap((list) => {
    const all = list.splice(0);
    for (const undo of all) if (!chosen(undo)) list.push(undo);
    return all.filter(chosen);
  });
  undoAll(undos, job, done);
}

/** Empties the list from its end, one handler after another. */
export function undoAll(undos: Undo[], job: Job, done: Step): void {
  const undo = undos.pop();
  if (undo) undo.run(job, () => job.next(() => undoAll(undos, job, done)));
  else done();
}
