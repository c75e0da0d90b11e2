/** The use cases that change something. */
export { deploy, type DeployRequest } from './changes/deploy.js';
export { heal, type HealRequest, refresh } from './changes/heal.js';
export { invoke, type InvokeRequest } from './changes/invoke.js';
export { migrate, type MigrateRequest } from './changes/migrate.js';
export { rollback, type RollbackRequest } from './changes/rollback.js';
export { runPlan, type RunPlanRequest } from './changes/run-plan.js';
export { scale, type ScaleRequest } from './changes/scale.js';
export { undeploy, type UndeployRequest } from './changes/undeploy.js';
export { update, type UpdateRequest } from './changes/update.js';
export { resume, type ResumeRequest } from './runs/resume.js';
export { approve, type ApproveRequest, cancel, send, type SendRequest } from './runs/steer.js';
