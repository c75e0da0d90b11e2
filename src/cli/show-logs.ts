import type { LogFilter } from '../platform/reading/logs.js';
import type { Backend } from './backend.js';
import type { JsonOption } from './options.js';
import { eventLines } from './event-lines.js';
import { print, printJson, say } from './output.js';

export interface LogOptions extends JsonOption, LogFilter {
  run?: number;
  follow?: boolean;
  failed?: boolean;
}

/** As JSON: every invocation with its log, or with `follow` one event per line. */
export async function showLogs(backend: Backend, application: string, options: LogOptions): Promise<void> {
  const { json, follow, failed } = options;
  const request = { ...options, application };
  const { run, invocations: all } = await backend.invocations(request);
  const shown = all
    .filter(({ status }) => !failed || status !== 'done')
    .map((invocation) => ({ ...invocation, log: '' }));
  const byNumber = new Map(shown.map((invocation) => [invocation.number, invocation]));

  for await (const event of backend.events(request, { follow })) {
    if (event.type === 'element' || (failed && 'number' in event && !byNumber.has(event.number))) continue;
    if (!json)
      for (const line of eventLines(event, process.stdout))
        print(`${new Date(event.at).toLocaleTimeString('sv-SE')} ${line}`);
    else if (follow) print(JSON.stringify(event));
    else if (event.type === 'log' && byNumber.has(event.number)) byNumber.get(event.number)!.log += event.text;
  }
  if (json && !follow) printJson({ run, invocations: shown });
  const isFiltered = failed || options.node !== undefined || options.operation !== undefined;
  if (isFiltered && !follow && shown.length === 0) {
    say(`No operation of run ${run.number} (${run.title}) matches. --run NUMBER reads an earlier one.`);
  }
}
