import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { ReleaseFiles } from '../../service-tasks/plugin.js';
import type { Release } from '../model/model.js';
import { inputsFor } from '../model/splits.js';
import type { StoredCsar } from '../store/csars.js';
import type { FullRelease } from '../store/releases.js';
import { newId } from '../store/store.js';
import { cached } from '../tosca/collections.js';
import { type Diagnostic, type Diagnostics, hasErrors, Refusal } from '../tosca/diagnostics.js';
import type { CsarFiles } from '../tosca/files.js';
import type { Topology } from '../tosca/topology.js';
import { own } from '../tosca/value.js';
import { completeInputs, type GivenInputs, typedInputs } from './inputs.js';

/** A CSAR that is open for a change. */
export interface OpenCsar extends StoredCsar {
  /** It is in the store already. */
  stored: boolean;
  warnings: Diagnostic[];
  /** Gives diagnostics that point into it a path that the user can open. */
  locate(diagnostics: readonly Diagnostic[]): Diagnostic[];
  close(): void;
}

/** Refuses a CSAR with errors, listing with them whatever `alsoCheck` finds in the part that could be read. */
export async function openCsar(
  path: string,
  alsoCheck?: (topology: Topology, files: CsarFiles) => Promise<Diagnostic[]>,
): Promise<OpenCsar> {
  const { readCsar } = await import('../tosca/read-csar.js');
  const { csar, diagnostics } = await readCsar(path);
  try {
    if (!csar || hasErrors(diagnostics)) {
      const more = csar && alsoCheck ? csar.locate(await alsoCheck(csar.topology, csar.files)) : [];
      throw new Refusal([...diagnostics, ...more]);
    }
    const topology = withBuiltInChecks(csar.topology);
    return {
      ...csar,
      topology,
      id: newId(),
      digests: await digestsOf(csar.files),
      stored: false,
      warnings: diagnostics,
    };
  } catch (error) {
    csar?.close();
    throw error;
  }
}

/** The CSAR of a stored release, for a change of its inputs alone. */
export function csarOf(release: Release): OpenCsar {
  const { csarId, ...rest } = release as FullRelease;
  return { ...rest, id: csarId, stored: true, warnings: [], locate: (list) => [...list], close: () => undefined };
}

async function digestsOf(files: CsarFiles): Promise<Record<string, string>> {
  const entries = await pLimit(8).map(files.list, async ({ path }): Promise<[string, string]> => {
    const hash = createHash('sha256');
    for await (const piece of files.stream(path)) hash.update(piece as Buffer);
    return [path, hash.digest('hex')];
  });
  return Object.fromEntries(entries);
}

/** A machine or an endpoint can be checked without a script, and plans need a name for that. */
export function withBuiltInChecks(topology: Topology): Topology {
  for (const { kind, capabilities, operations } of topology.nodes) {
    const canProbe =
      kind === 'machine' || capabilities.some(({ types }) => types.some((type) => type.endsWith('Endpoint')));
    if (!canProbe || operations.some(({ role }) => role === 'check')) continue;
    operations.push({
      interface: 'Health',
      name: 'check',
      role: 'check',
      inputs: [],
      outputs: [],
      implementations: [],
    });
  }
  return topology;
}

/** What the user gave for an earlier release still holds, where the CSAR has that input. If nothing differs, it is that release. */
export function releaseFrom(
  csar: OpenCsar,
  given: GivenInputs,
  earlier: Release | undefined,
  diagnostics: Diagnostics,
  splits?: string[],
): FullRelease {
  const parameters = inputsFor(csar.topology, splits);
  const previous = earlier as FullRelease | undefined;
  const all = typedInputs({ ...given, inputs: { ...previous?.given, ...given.inputs } }, parameters, diagnostics);
  const chosen = Object.fromEntries(
    Object.entries(all).filter(([name]) => parameters.some((one) => one.name === name)),
  );
  const inputs = completeInputs(chosen, parameters, diagnostics);
  const sameCsar =
    previous && isDeepStrictEqual(previous.digests, csar.digests) && sameJson(previous.topology, csar.topology);
  if (sameCsar && isDeepStrictEqual(previous.given, chosen)) return previous;
  const { id: csarId, name, topology, digests, files } = sameCsar ? csarOf(previous) : csar;
  return { id: newId(), csarId, name, topology, digests, files, inputs, given: chosen };
}

function sameJson(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

const withDigests = new WeakMap<CsarFiles, ReleaseFiles>();

/** Every release that the platform makes or loads has its files. */
export function filesOf(release: Release): ReleaseFiles {
  const { files, digests } = release as FullRelease;
  return cached(withDigests, files, () => ({
    list: files.list,
    get: (path) => files.get(path),
    stream: (path) => files.stream(path),
    digest: (path) => own(digests, path) ?? '',
  }));
}
