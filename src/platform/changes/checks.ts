import { chooseImplementation } from '../../../service-tasks/choose-implementation.js';
import { ALLOW_LOCAL } from '../../../service-tasks/machines.js';
import type { Plugin } from '../../../service-tasks/plugin.js';
import type { Locations } from '../../locations/locations.js';
import { looksBack } from '../../model/lifecycle.js';
import { nodeTemplate, releaseOf } from '../../model/model.js';
import { type Changes, placesToObtain } from '../../planning/changes.js';
import { groupBy } from '../../tosca/collections.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import { type CsarFiles, filesAt } from '../../tosca/files.js';
import type { Operation, Topology } from '../../tosca/topology.js';
import { filesOf } from '../releases.js';

/** Refuses hosts that their locations cannot supply, or that only the CSAR puts on this machine. */
export async function checkLocations(changes: Changes, locations: Locations, diagnostics: Diagnostics): Promise<void> {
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

/** The operations that cannot run here, with why. `vital`: it would be needed to take the application down, or a file is absent. */
export function* obstaclesIn(
  topology: Topology,
  files: CsarFiles,
  plugins: readonly Plugin[],
): Generator<{ message: string; operation: Operation; vital: boolean; servedByLocation: boolean }> {
  for (const template of [...topology.nodes, ...topology.relationships]) {
    for (const operation of template.operations.filter(({ implementations }) => implementations.length > 0)) {
      const choice = chooseImplementation(operation, files, plugins);
      if (!('obstacle' in choice)) continue;
      const absent = operation.implementations.every(({ artifact }) =>
        artifact.files.some((path) => !path.includes('://') && filesAt(files, path).length === 0),
      );
      const { role, provisions = false } = operation;
      const vital = absent || (looksBack(role) && role !== 'backup' && role !== 'freeze');
      const servedByLocation = provisions || ('kind' in template && template.kind === 'provider');
      yield {
        message: `${template.name}.${operation.name} cannot run. ${choice.obstacle}`,
        operation,
        vital,
        servedByLocation,
      };
    }
  }
}

export function reportVitalObstacles(
  topology: Topology,
  files: CsarFiles,
  plugins: readonly Plugin[],
  diagnostics: Diagnostics,
): void {
  for (const { message, operation, vital, servedByLocation } of obstaclesIn(topology, files, plugins)) {
    if (vital && !servedByLocation)
      diagnostics.error('cannot-run', message, operation.implementations[0]?.artifact.at ?? operation.at);
  }
}
