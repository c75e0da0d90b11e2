import type { Plugin } from '../../plugin.js';
import { fileObstacle } from '../scripts/script-files.js';
import { hasType, primaryOf } from './artifacts.js';

/** Runs a charm's hooks on the host, with hook tools that answer from the model. No Juju controller is involved. */
export const jujuPlugin: Plugin = {
  name: 'juju',
  runsOn: 'host',
  accepts: (artifact) => hasType(artifact, /juju|charm/i),
  obstacle(implementation, files) {
    const primary = primaryOf(implementation.artifact);
    const unusable = files.get(primary) && !/(^|\/)(hooks|actions)\/[^/]+$/.test(primary);
    const remedy = `${primary} is neither a charm's folder nor a file in its hooks or actions. Unpack a packed charm.`;
    return fileObstacle(implementation, files) ?? (unusable ? remedy : undefined);
  },
  invoke: async (invocation) => (await import('./juju/run-hooks.js')).runHooks(invocation),
};
