import type { Run } from '../platform/runs/run.js';
import { typed } from './output.js';

/** What a user can do about a run that is not done. */
export function nextSteps(application: string, { status, kind, waits, failures, removed }: Run): string[] {
  const command = (verb: string, rest = ''): string => `topoplan ${verb} ${typed(application)}${rest && ` ${rest}`}`;
  if (status === 'done' || removed) return [];
  if (status === 'waiting' || status === 'running') {
    return waits.map(({ kind: awaited, name, element, due }) => {
      if (awaited === 'timer') return `Waiting until ${due}. After that: ${command('resume')}`;
      if (awaited !== 'approval') return `Waiting for the ${awaited} "${name}": ${command('send', typed(name))}`;
      const several = waits.filter((wait) => wait.kind === 'approval').length > 1;
      return `Waiting for the approval "${name}": ${command('approve', several ? element : '')} (or --reject)`;
    });
  }
  if (kind === 'invoke' && status === 'failed') return [];
  const choices = failures.some(({ outcome }) => outcome === 'unknown')
    ? [
        [command('resume', '--retry'), 'runs that step again'],
        [command('resume', '--skip'), 'counts it as done'],
      ]
    : [[command('resume'), status === 'failed' ? 'tries again from there' : 'goes on from there']];
  // A plain resume runs the stored copy of a script, however its file has been edited since.
  if (failures.some(({ invocation, outcome }) => invocation !== undefined && !outcome)) {
    choices.push([command('resume', 'CSAR'), 'tries again with a CSAR that you have mended']);
  }
  // A plan may catch an operation's failure and end in an error of its own, which does not give the cause.
  if (status === 'failed' && failures.every(({ invocation }) => invocation === undefined)) {
    choices.unshift([command('logs', '--failed'), 'shows the operations that failed']);
  }
  if (kind === 'undeploy') choices.push([command('undeploy', '--force'), 'forgets what is left']);
  else if (kind !== 'rollback') choices.push([command('rollback'), 'undoes the run']);
  const width = Math.max(...choices.map(([text = '']) => text.length));
  return choices.map(([text = '', effect]) => `  ${text.padEnd(width)}  ${effect}`);
}
