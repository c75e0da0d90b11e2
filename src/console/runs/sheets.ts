/** A run has one diagram for its own plan, one for each called plan, and one for each topology task. */
import type { Run, RunPlans } from '../api/types.js';
import type { RunRecord } from './run-record.js';

export interface Sheet {
  key: string;
  title: string;
  xml: string;
  part?: string;
  /** The name by which it is called. */
  plan?: string;
}

export function sheetsOf({ main, parts }: RunPlans): Sheet[] {
  const mainFirst = parts.toSorted((one, other) => Number(other.part === main) - Number(one.part === main));
  return mainFirst.flatMap(({ part: key, file, xml, called }) => {
    const part = key === main ? undefined : key;
    const title = file.split(/[/\\]/).at(-1)!;
    return [
      { key: `${key}/`, title, xml, part },
      ...called.map(({ name, xml: inner }) => ({
        key: `${key}/${name}`,
        title: `${title} › ${name}`,
        xml: inner,
        part,
        plan: name,
      })),
    ];
  });
}

export function statesOn(sheet: Sheet, sheets: Sheet[], record: RunRecord, run: Run): Map<string, string> {
  const isOwnSheet = (plan?: string) => sheets.some((one) => one.part === sheet.part && one.plan === plan);
  const states = new Map<string, string>();
  for (const [plan, elements] of record.states.get(sheet.part) ?? []) {
    // A process that is called within its own file is drawn with that file.
    if ((isOwnSheet(plan) ? plan : undefined) !== sheet.plan) continue;
    for (const [id, state] of elements)
      states.set(id, state === 'active' && run.endedAt && run.status !== 'waiting' ? 'stopped' : state);
  }
  for (const { element } of run.waits) if (states.has(element)) states.set(element, 'waiting');
  return states;
}

export function sheetWith(element: string, sheets: Sheet[], record: RunRecord): Sheet | undefined {
  return sheets.find(({ part, plan }) => record.states.get(part)?.get(plan)?.has(element));
}
