import type { Preview, PreviewChange } from '../platform/changes/preview.js';
import { counted, plain } from './output.js';

const SIGNS: Record<PreviewChange['action'], string> = {
  add: '+',
  remove: '-',
  replace: '±',
  reconfigure: '~',
  reconnect: '~',
  record: '=',
  restart: '↻',
  start: '▸',
  stop: '■',
};

/** What changes and why. For a deploy or an undeploy that is everything, which the steps say better. */
export function changeLines({ kind, changes }: Preview): string[] {
  if (kind === 'deploy' || kind === 'undeploy') return [];
  return changes.flatMap(({ name, action, reasons }) => [
    plain(`${SIGNS[action]} ${action} ${name}`),
    ...reasons.map((reason) => plain(`    ${reason}`)),
  ]);
}

export function stepLines({ steps, deletes }: Preview): string[] {
  const widest = (key: 'label' | 'host'): number =>
    steps.reduce((width, step) => Math.max(width, step[key]?.length ?? 0), 0);
  const [labels, hosts] = [widest('label'), widest('host')];
  const lines = steps.map(({ label, host = '', runner }) =>
    `  ${label.padEnd(labels)}  ${hosts > 0 ? `on ${host.padEnd(hosts)}  ` : ''}${runner}`.trimEnd(),
  );
  const deleting = deletes.length > 0 ? [`This deletes: ${deletes.join(', ')}`] : [];
  return [steps.length > 0 ? `${counted(steps.length, 'step')}:` : 'No step has to run.', ...lines, ...deleting].map(
    plain,
  );
}
