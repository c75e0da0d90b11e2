import type { Platform } from '../platform.js';
import type { Change } from './change.js';
import { deploy } from './deploy.js';
import { heal, refresh } from './heal.js';
import { invoke } from './invoke.js';
import { migrate } from './migrate.js';
import { rollback } from './rollback.js';
import { runPlan } from './run-plan.js';
import { scale } from './scale.js';
import { undeploy } from './undeploy.js';
import { update } from './update.js';

const USE_CASES = { deploy, undeploy, update, scale, check: refresh, heal, migrate, rollback, run: runPlan, invoke };

/** A request for any changing use case, as data. */
export type AnyChangeRequest = {
  [Kind in keyof typeof USE_CASES]: { kind: Kind } & Parameters<(typeof USE_CASES)[Kind]>[1];
}[keyof typeof USE_CASES];

export function planChange(platform: Platform, request: AnyChangeRequest): Promise<Change> {
  return USE_CASES[request.kind](platform, request as never);
}
