/** Unsaved plans. The browser keeps them, so that neither navigating nor closing the tab loses one. */
import { path, pathOf } from '../api/client.js';
import type { Subject } from '../api/types.js';

const PREFIX = 'topoplan.draft:';

export interface PlanAddress {
  subject: Subject;
  /** One of the server's origins; `new`; or `edited`, for the plan of the change that `name` says. */
  origin: string;
  name: string;
}

/** Those that are too large for the browser's storage. */
const overflow = new Map<string, string>();
addEventListener('beforeunload', (event) => {
  if (overflow.size > 0) event.preventDefault();
});

export function planPath({ subject, origin, name }: PlanAddress): string {
  return pathOf(subject) + path`/plans/${origin}/${name}`;
}

export function readDraft(at: string): string | undefined {
  return overflow.get(at) ?? localStorage.getItem(PREFIX + at) ?? undefined;
}

export function writeDraft(at: string, xml: string): void {
  try {
    localStorage.setItem(PREFIX + at, xml);
    overflow.delete(at);
  } catch {
    overflow.set(at, xml);
  }
}

export function dropDraft(at: string): void {
  overflow.delete(at);
  localStorage.removeItem(PREFIX + at);
}

export function draftsOf(subject: Subject): PlanAddress[] {
  const base = `${PREFIX}${pathOf(subject)}/plans/`;
  const keys = new Set([...Object.keys(localStorage), ...[...overflow.keys()].map((at) => PREFIX + at)]);
  return [...keys]
    .filter((key) => key.startsWith(base))
    .map((key) => {
      const [origin = '', name = ''] = key.slice(base.length).split('/').map(decodeURIComponent);
      return { subject, origin, name };
    });
}

/** An address for a new plan that no draft has yet. */
export function newPlanPath(subject: Subject, name: string): string {
  for (let number = 1; ; number++) {
    const at = planPath({ subject, origin: 'new', name: number === 1 ? name : `${name} ${number}` });
    if (readDraft(at) === undefined) return at;
  }
}
