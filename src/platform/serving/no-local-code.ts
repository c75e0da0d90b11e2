/** What keeps a server that lacks `--allow-local` from running a CSAR's code on its own machine. */
import { isNode } from '../../model/model.js';
import { type Application, loadModel, snapshotOf } from '../../store/applications.js';
import { loadRunSpec } from '../../store/runs.js';
import { type Refusal, refusal } from '../../tosca/diagnostics.js';
import { isLocalHost, refusingLocal } from '../local-locations.js';
import type { Platform } from '../platform.js';
import type { RunSpec } from '../runs/run.js';

export function localRefusal(cause: string): Refusal {
  const message = `${cause}, and this server may not run code on its own machine. Start it with: topoplan serve --allow-local`;
  return refusal('server-not-local', message);
}

/** The same platform, whose local locations refuse to be used. */
export function withoutLocalLocations(platform: Platform): Platform {
  const refuse = (name: string): Refusal => localRefusal(`The location "${name}" is the server's machine`);
  return { ...platform, locations: async (leases) => refusingLocal(await platform.locations(leases), refuse) };
}

/** Looks at what runs now, and at the models that resuming or rolling back would lead to. */
export async function refuseLocalApplication(platform: Platform, application: Application): Promise<void> {
  const { store } = platform;
  const snapshots = [snapshotOf(await loadModel(store, application))];
  for (const run of new Set([application.lastRun, application.lastChange])) {
    const { parts } = await loadRunSpec<RunSpec>(store, run);
    for (const { before, target } of Object.values(parts)) snapshots.push(before, target ?? before);
  }
  const nodes = snapshots.flatMap(({ instances }) => instances.filter(isNode));
  if (nodes.some(isLocalHost) || snapshots.some(({ settings }) => settings.allowLocal)) {
    throw localRefusal(`"${application.name}" was deployed to run code on this machine`);
  }
  // A queued run has no hosts yet.
  const locations = await withoutLocalLocations(platform).locations();
  for (const name of new Set(nodes.flatMap(({ location }) => location ?? []))) {
    if (locations.has(name)) await locations.get(name);
  }
}
