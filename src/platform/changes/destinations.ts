import { ALLOW_LOCAL, ownAccess } from '../../../service-tasks/machines.js';
import type { CheckContext, Finding } from '../../locations/driver.js';
import { finding } from '../../locations/finding.js';
import type { Locations } from '../../locations/locations.js';
import { workFor } from '../../model/lifecycle.js';
import { type Model, type NodeInstance, nodeTemplate, releaseOf } from '../../model/model.js';
import { ModelView } from '../../model/views.js';
import { type Changes, goesDown, placesToObtain } from '../../planning/changes.js';
import { groupBy } from '../../tosca/collections.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import { withLogIn } from '../locations.js';
import type { Platform } from '../platform.js';
import { filesOf } from '../releases.js';

/** Refuses hosts that their locations cannot supply, or that only the CSAR puts on this machine. */
export async function checkDestinations(
  changes: Changes,
  locations: Locations,
  diagnostics: Diagnostics,
): Promise<void> {
  const { target, options } = changes;
  for (const [name, wanted] of groupBy(placesToObtain(changes), ({ node }) => node.location)) {
    const chosen = [target.settings.location, ...Object.values(target.settings.placements)].includes(name);
    if (name === 'local' && !chosen && !target.settings.allowLocal) {
      const at = releaseOf(target).topology.nodes.find(({ location }) => location?.name === name)?.location?.at;
      diagnostics.error('local-not-allowed', `The CSAR places nodes on this machine. ${ALLOW_LOCAL}`, at);
    }
    const location = await locations.get(name);
    for (const template of new Set(wanted.map(({ node }) => nodeTemplate(target, node)))) {
      const obstacle = location.obstacle?.(template, filesOf(releaseOf(target)));
      if (obstacle) diagnostics.error('cannot-place', `Location "${name}": ${obstacle}`, template.at);
    }
    const free = await location.vacancies?.();
    const madeRoom =
      options.strategy === 'start-first' ? [] : wanted.filter(({ replaces }) => replaces?.node.location === name);
    if (free === undefined || wanted.length <= free + madeRoom.length) continue;
    const message = `Location "${name}" has ${free} free hosts, and this needs ${wanted.length - madeRoom.length}. Add hosts to it, or use another.`;
    diagnostics.error('no-free-host', message);
  }
}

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
