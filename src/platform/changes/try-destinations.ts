import { ownAccess } from '../../../service-tasks/machines.js';
import type { CheckContext, Finding } from '../../locations/driver.js';
import { finding } from '../../locations/finding.js';
import type { Locations } from '../../locations/locations.js';
import { workFor } from '../../model/lifecycle.js';
import type { Model, NodeInstance } from '../../model/model.js';
import { ModelView } from '../../model/views.js';
import { type Changes, goesDown, placesToObtain } from '../../planning/changes.js';
import { groupBy } from '../../tosca/collections.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import { withLogIn } from '../locations.js';
import type { Platform } from '../platform.js';

/** A change that stops something before its new hosts exist must first know that it can have them. */
export async function tryDestinations(
  platform: Platform,
  changes: Changes,
  locations: Locations,
  diagnostics: Diagnostics,
): Promise<void> {
  if (changes.options.strategy === 'start-first' || !changes.nodes.some(goesDown)) return;
  const coming = placesToObtain(changes).map(({ node }) => node);
  await withLogIn(platform, async (logIn) => {
    const placed = [...groupBy(coming, ({ location }) => location)].map(async ([name, { length: tenants }]) => {
      const location = await locations.get(name);
      const findings = location.local ? [] : ((await location.check?.({ logIn, tenants })) ?? []);
      return findings.map((one) => ({ ...one, subject: `Location "${name}", ${one.subject}` }));
    });
    const addressed = tryAddresses(changes.target, coming, logIn);
    for (const { subject, ok, detail } of (await Promise.all([...placed, addressed])).flat()) {
      if (!ok) diagnostics.error('destination-unusable', `${subject}: ${detail} Nothing was stopped.`);
    }
  });
}

function tryAddresses(target: Model, coming: NodeInstance[], logIn: CheckContext['logIn']): Promise<Finding[]> {
  const view = new ModelView(target);
  const trials = coming.flatMap((node) => {
    const isThere = node.location === undefined && !workFor(target, node, 'create')?.provisions;
    const access = isThere && ownAccess(view, node);
    return access ? finding(`The host "${node.name}"`, () => logIn(access).then(() => 'logged in')) : [];
  });
  return Promise.all(trials);
}
