import { emptyModel } from '../../model/model.js';
import { Diagnostics, Refusal, refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { type OpenCsar, releaseFrom } from '../releases.js';
import { deployedSplits, shippedFirstPlan } from '../split/shipped.js';
import { type Change, firstChange, refuseIfTaken } from './change.js';
import { reportVitalObstacles } from './obstacles.js';
import { draft } from './draft.js';
import type { ChangeRequest } from './intent.js';
import { type PlacementRequest, targetFor, withPlacements } from './targets.js';
import { withCsar } from './with-csar.js';

export interface DeployRequest extends ChangeRequest, PlacementRequest {
  /** The path of a zip, a folder or a definitions file; or a CSAR of the catalogue. */
  csar: string | OpenCsar;
  /** Default: the CSAR's name. */
  name?: string;
  /** Deploys only the splits with these target labels. */
  splits?: string[];
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,99}$/u;

/** Plans a new application. */
export function deploy(platform: Platform, request: DeployRequest): Promise<Change> {
  return withCsar(platform, request.csar, request, async (csar) => {
    const name = request.name ?? csar.name;
    if (!NAME.test(name)) {
      const message = `"${name}" cannot name an application. Give a --name of up to 100 letters, digits, spaces, dots and dashes.`;
      throw refusal('bad-name', message);
    }
    await refuseIfTaken(platform, name);
    if (csar.topology.nodes.length === 0) {
      const file = typeof request.csar === 'string' ? request.csar : csar.name;
      throw refusal('no-nodes', 'There is nothing to deploy: the CSAR has no node templates.', { file });
    }
    const diagnostics = new Diagnostics();
    const splits = deployedSplits(csar.topology, request.splits);
    const release = releaseFrom(csar, request, undefined, diagnostics, splits);
    reportVitalObstacles(csar.topology, csar.files, await platform.plugins(), diagnostics);
    const blank = { placements: {}, counts: {}, splits, allowLocal: request.allowLocal };
    const settings = await withPlacements(platform, csar.topology, blank, request);
    const target = await targetFor(platform, release, settings).catch(alongWith(csar, diagnostics));
    const intent = {
      kind: 'deploy' as const,
      title: 'deploy',
      current: emptyModel(release, settings),
      target,
      source: request.plan === undefined ? await shippedFirstPlan(csar, target, diagnostics) : undefined,
      consumed: csar.topology.inputs.map((input) => input.name),
      csar,
    };
    return firstChange(platform, name, await draft(platform, intent, request, diagnostics));
  });
}

/** Adds the problems found so far to a refusal that ends the search. */
function alongWith(csar: OpenCsar, diagnostics: Diagnostics): (error: unknown) => never {
  return (error) => {
    throw error instanceof Refusal ? new Refusal([...csar.locate(diagnostics.list), ...error.diagnostics]) : error;
  };
}
