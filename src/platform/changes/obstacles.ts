import { chooseImplementation } from '../../../service-tasks/choose-implementation.js';
import type { Plugin } from '../../../service-tasks/plugin.js';
import { looksBack } from '../../model/lifecycle.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import { type CsarFiles, filesAt } from '../../tosca/files.js';
import type { Operation, Topology } from '../../tosca/topology.js';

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
