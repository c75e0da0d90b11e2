import type { ApplicationStatus } from '../platform/reading/status.js';
import { groupBy } from '../tosca/collections.js';
import { refusal, suggestion } from '../tosca/diagnostics.js';
import { asText, own } from '../tosca/value.js';
import type { Backend } from './backend.js';
import { EXIT } from './exit-status.js';
import { nextSteps } from './next-steps.js';
import type { JsonOption } from './options.js';
import { type Cell, colourOf, paint, plain, print, printJson, printTable, printValues, say, typed } from './output.js';

export { type LogOptions, showLogs } from './show-logs.js';

function stateCell(state: string): Cell {
  return [state, colourOf(state)];
}

function shortTime(time: string): string {
  return new Date(time).toLocaleString('sv-SE');
}

export async function showList(backend: Backend, { json }: JsonOption): Promise<void> {
  const all = await backend.list();
  if (json) printJson(all);
  else if (all.length === 0) say('Nothing is deployed. Begin with: topoplan deploy CSAR --location local');
  else
    printTable(
      ['NAME', 'CSAR', 'STATE', 'LAST RUN'],
      all.map(({ name, csar, state, run }) => [name, csar, stateCell(state), run.title]),
    );
}

export interface StatusOptions extends JsonOption {
  refresh?: boolean;
}

export async function showStatus(
  backend: Backend,
  application: string,
  { json, refresh }: StatusOptions,
): Promise<void> {
  if (refresh) {
    const checks = await backend.plan({ kind: 'check', application });
    await (await checks.start()).result;
  }
  const found = await backend.status(application);
  if (refresh && found.nodes.some(({ drift }) => drift)) process.exitCode = EXIT.failed;
  if (json) printJson(found);
  else printStatus(found);
}

function printStatus({ name, state, run, nodes, outputs: values }: ApplicationStatus): void {
  print(
    `${paint('bold', name)}: ${paint(colourOf(state), state)} ${paint('dim', `(run ${run.number}, ${run.title}: ${run.status})`)}\n`,
  );
  const labels = new Map(nodes.map(({ id, label }) => [id, label]));
  const byNode = [...groupBy(nodes, ({ node }) => node).values()].flat();
  const rows = byNode.map(({ label, state: nodeState, drift, host = '', location = '', attributes }): Cell[] => [
    label,
    stateCell(drift ?? nodeState),
    labels.get(host) ?? '',
    location,
    asText(own(attributes, 'public_address') ?? own(attributes, 'url')),
  ]);
  printTable(['NODE', 'STATE', 'HOST', 'LOCATION', 'ADDRESS'], rows);
  if (Object.keys(values).length > 0) print('');
  printValues(values);
  const remarks = state === 'deployed' ? [] : [...run.failures.map(({ message }) => message), ...nextSteps(name, run)];
  if (nodes.some(({ drift }) => drift)) remarks.push(`Repair it with: topoplan heal ${typed(name)}`);
  if (remarks.length > 0) print(plain(`\n${remarks.join('\n')}`));
}

export async function showOutputs(
  backend: Backend,
  application: string,
  name: string | undefined,
  { json, reveal }: JsonOption & { reveal?: boolean },
): Promise<void> {
  const values = await backend.outputs(application, { reveal });
  const value = name === undefined ? values : own(values, name);
  if (value === undefined)
    throw refusal('unknown-output', `There is no output "${name}".${suggestion(name ?? '', Object.keys(values))}`);
  if (json) printJson(value);
  else if (name === undefined) printValues(values);
  else print(plain(asText(value)));
}

export async function showHistory(
  backend: Backend,
  application: string,
  { json, limit }: JsonOption & { limit: number },
): Promise<void> {
  const runs = await backend.history(application, { limit });
  if (json) printJson(runs);
  else
    printTable(
      ['RUN', 'WHAT', 'STATUS', 'STARTED', 'BY'],
      runs.map((run) => [
        String(run.number),
        run.title,
        stateCell(run.status),
        shortTime(run.startedAt),
        run.startedBy,
      ]),
    );
}
