import { type Model, type Release, releaseOf, required, type Settings, templatesOf } from '../../model/model.js';
import { Hosting } from '../../model/placement.js';
import type { Application } from '../../store/applications.js';
import { loadReleases } from '../../store/releases.js';
import { loadRunSpec } from '../../store/runs.js';
import { newId } from '../../store/store.js';
import { declaredCount } from '../../tosca/pairing.js';
import type { NodeTemplate, Topology } from '../../tosca/topology.js';
import type { Platform } from '../platform.js';
import { csarOf, type OpenCsar, releaseFrom } from '../releases.js';
import { lastRuns } from '../runs/last-run.js';
import type { RunSpec } from '../runs/run.js';
import { type Change, changeOf } from './change.js';
import { reportVitalObstacles } from './obstacles.js';
import type { ChangeRequest } from './intent.js';
import { countProblem } from './scale.js';
import { markLost, type PlacementRequest, targetFor, withPlacements } from './targets.js';
import { withCsar } from './with-csar.js';

export interface UpdateRequest extends ChangeRequest, PlacementRequest {
  application: string;
  /** Left out, only inputs change. */
  csar?: string | OpenCsar;
}

/** Plans the way to another CSAR or other inputs, touching only what differs. */
export function update(platform: Platform, request: UpdateRequest): Promise<Change> {
  const towards = (given?: OpenCsar): Promise<Change> =>
    changeOf(platform, request.application, request, async (current, application, diagnostics) => {
      const earlier = await lastAimedAt(platform, application, current);
      const csar = given ?? csarOf(earlier);
      const release = releaseFrom(csar, request, earlier, diagnostics, current.settings.splits);
      reportVitalObstacles(csar.topology, csar.files, await platform.plugins(), diagnostics);
      const settings = await withPlacements(platform, csar.topology, keptSettings(current, release), request);
      const target = await targetFor(platform, release, settings, current);
      markLost(current, ({ id }) => !target.nodes.has(id));
      const consumed = csar.topology.inputs.map(({ name }) => name);
      return { kind: 'update', title: 'update', current, target, consumed, csar, protects: () => true };
    });
  return request.csar === undefined ? towards() : withCsar(platform, request.csar, undefined, towards);
}

/** After an update that failed, the next goes on towards its CSAR and inputs. The way back is `rollback`. */
async function lastAimedAt(platform: Platform, application: Application, current: Model): Promise<Release> {
  const { change } = await lastRuns(platform, application);
  if (change.kind !== 'update' || change.status !== 'failed') return releaseOf(current);
  const { release = current.release } = (await loadRunSpec<RunSpec>(platform.store, change.id)).parts['']?.target ?? {};
  const aim = required(
    await loadReleases(platform.store, application.id, [release], new Map(current.releases)),
    release,
  );
  // One that no instance got to is not part of the model, so it comes in as a new one.
  return current.releases.has(release) ? aim : { ...aim, id: newId() };
}

/** What scaling and migration set still holds, unless the CSAR's own value has changed. */
function keptSettings(current: Model, { topology, inputs }: Release): Settings {
  const { topology: old, inputs: oldInputs } = releaseOf(current);
  const keep = <T>(
    values: Record<string, T>,
    holds: (before: NodeTemplate, after: NodeTemplate, value: T) => boolean,
  ) =>
    Object.fromEntries(
      Object.entries(values).filter(([name, value]) => {
        const [before, after] = [old, topology].map((one) => templatesOf(one).nodes.get(name));
        return before && after && holds(before, after, value);
      }),
    );
  const policy = (within: Topology, node: NodeTemplate): string | undefined =>
    new Hosting(within).stackOf(node).find(({ location }) => location)?.location?.name;
  return {
    ...current.settings,
    counts: keep(
      current.settings.counts,
      (before, after, count) =>
        declaredCount(before, oldInputs) === declaredCount(after, inputs) && !countProblem(after, count),
    ),
    placements: keep(current.settings.placements, (before, after) => policy(old, before) === policy(topology, after)),
  };
}
