import { get, list, path, pathOf } from '../api/client.js';
import type { Csar, PlanEntry, Subject } from '../api/types.js';
import type { Crumb } from '../ui/layout.js';
import type { PlanAddress } from './drafts.js';

export function listPlans(subject: Subject): Promise<PlanEntry[]> {
  return list(`${pathOf(subject)}/plans`);
}

export function readPlan({ subject, origin, name }: PlanAddress): Promise<PlanEntry & { xml: string }> {
  return get(pathOf(subject) + path`/plans/${name}?origin=${origin}`);
}

/** The way to a subject, whose last step has its name. */
export async function trailTo(subject: Subject): Promise<[Crumb, Crumb]> {
  const isCsar = subject.kind === 'csars';
  const to = pathOf(subject);
  return [
    { label: isCsar ? 'Catalogue' : 'Applications', to: `/${subject.kind}` },
    { label: isCsar ? (await get<Csar>(to)).name : subject.id, to },
  ];
}
