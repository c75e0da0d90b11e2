import { type Model, releaseOf } from '../../model/model.js';
import type { Strategy } from '../../planning/changes.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest, Intent } from './intent.js';
import { markLost, targetFor, withPlacements } from './targets.js';

export interface MigrateRequest extends ChangeRequest {
  application: string;
  /** The new location of each node. */
  placements: Record<string, string>;
  /** Default: `start-first`. */
  strategy?: Strategy;
}

/** Plans the move of nodes, each with the stack under it, to other locations. */
export function migrate(platform: Platform, request: MigrateRequest): Promise<Change> {
  const strategy = strategyNamed(request.strategy);
  return changeOf(platform, request.application, request, (current) =>
    migrateIntent(platform, current, request.placements, strategy),
  );
}

export function strategyNamed(name = 'start-first'): Strategy {
  if (name === 'start-first' || name === 'stop-first') return name;
  throw refusal('unknown-strategy', `There is no strategy "${name}". Choose start-first or stop-first.`);
}

export async function migrateIntent(
  platform: Platform,
  current: Model,
  placements: Record<string, string>,
  strategy: Strategy,
): Promise<Intent> {
  const release = releaseOf(current);
  const settings = await withPlacements(platform, release.topology, current.settings, { placements });
  const target = await targetFor(platform, release, settings, current);
  markLost(current, ({ id }) => !target.nodes.has(id));
  return {
    kind: 'migrate',
    title: `migrate ${Object.entries(placements)
      .map((pair) => pair.join('='))
      .join(' ')}`,
    current,
    target,
    options: { strategy, stopDependents: strategy === 'stop-first' },
    protects: () => true,
  };
}
