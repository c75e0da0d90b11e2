/** What keeps a server that lacks `--allow-local` from running a CSAR's code on its own machine. */
import type { Allocation } from '../../locations/driver.js';
import { isNode } from '../../model/model.js';
import { type Application, loadModel, type ModelSnapshot, snapshotOf } from '../../store/applications.js';
import { loadRunSpec } from '../../store/runs.js';
import { type Refusal, refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import type { RunSpec } from '../runs/run.js';

export function localRefusal(cause: string): Refusal {
  const message = `${cause}, and this server may not run code on its own machine. Start it with: topoplan serve --allow-local`;
  return refusal('server-not-local', message);
}

/** The same platform, whose local locations refuse to be used. */
export function withoutLocalLocations(platform: Platform): Platform {
  return {
    ...platform,
    async locations() {
      const locations = await platform.locations();
      const get: typeof locations.get = async (name) => {
        const location = await locations.get(name);
        if (location.local) throw localRefusal(`The location "${name}" is the server's machine`);
        return location;
      };
      return { ...locations, get };
    },
  };
}

/** Looks at what runs now, and at the models that resuming or rolling back would lead to. */
export async function refuseLocalApplication(platform: Platform, application: Application): Promise<void> {
  const { store } = platform;
  const snapshots = [snapshotOf(await loadModel(store, application))];
  for (const run of new Set([application.lastRun, application.lastChange])) {
    const { parts } = await loadRunSpec<RunSpec>(store, run);
    for (const { before, target } of Object.values(parts)) snapshots.push(before, target ?? before);
  }
  if (snapshots.some(isLocal)) throw localRefusal(`"${application.name}" was deployed to run code on this machine`);
}

function isLocal({ settings, instances }: ModelSnapshot): boolean {
  const hasLocalHost = instances.some(
    (instance) => isNode(instance) && (instance.allocation as Allocation | undefined)?.access?.transport === 'local',
  );
  return hasLocalHost || settings.allowLocal === true;
}
