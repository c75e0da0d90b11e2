import { Diagnostics } from '../../tosca/diagnostics.js';
import { completeInputs, type GivenInputs, typedInputs } from '../inputs.js';
import type { Platform } from '../platform.js';
import { type OpenCsar, openCsar } from '../releases.js';
import { reportVitalObstacles } from './obstacles.js';

/** Opens a CSAR for some work, and closes it if that fails. A broken one's inputs and scripts are checked too. */
export async function withCsar<T>(
  platform: Platform,
  path: string | OpenCsar,
  given: GivenInputs | undefined,
  work: (csar: OpenCsar) => Promise<T>,
): Promise<T> {
  if (typeof path !== 'string') return work(path);
  const csar = await openCsar(path, async (topology, files) => {
    const diagnostics = new Diagnostics();
    if (given) completeInputs(typedInputs(given, topology.inputs, diagnostics), topology.inputs, diagnostics);
    reportVitalObstacles(topology, files, await platform.plugins(), diagnostics);
    return diagnostics.list;
  });
  try {
    return await work(csar);
  } catch (error) {
    csar.close();
    throw error;
  }
}
