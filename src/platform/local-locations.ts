/** Keeps the locations whose hosts are folders on this machine out of use. */
import type { Allocation } from '../locations/driver.js';
import type { NodeInstance } from '../model/model.js';
import type { Locations } from '../locations/locations.js';
import { type Refusal, refusal } from '../tosca/diagnostics.js';

export function isLocalHost({ allocation }: NodeInstance): boolean {
  return (allocation as Allocation | undefined)?.access?.transport === 'local';
}

export function refusingLocal(locations: Locations, refuse: (name: string) => Refusal): Locations {
  const get: Locations['get'] = async (name) => {
    const location = await locations.get(name);
    if (location.local) throw refuse(name);
    return location;
  };
  return { ...locations, get };
}

/** A run may go on at any server, where the folders of another machine cannot be reached. */
export async function forCluster(locations: Locations): Promise<Locations> {
  const names: string[] = [];
  for (const name of locations.names()) if (!(await locations.get(name)).local) names.push(name);
  const refuse = (name: string): Refusal =>
    refusal(
      'local-in-cluster',
      `The location "${name}" is one machine, which the other servers of a cluster cannot reach. Use a location with the ssh driver.`,
    );
  return { ...refusingLocal(locations, refuse), names: () => names };
}
