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

/** Whether a request that gives only the name means this plan. The list has those first that outrank the others. */
export function runsByName({ name, origin }: Pick<PlanAddress, 'name' | 'origin'>, plans: PlanEntry[]): boolean {
  const meant = plans.find((one) => one.name === name);
  return meant?.origin === origin && meant.kind === 'management' && meant.language === 'bpmn';
}
