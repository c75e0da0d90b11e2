import type { AnyChangeRequest } from '../platform/changes/by-kind.js';
import type { Change } from '../platform/changes/change.js';
import type { LocationCheck, LocationSummary } from '../platform/locations.js';
import type { Platform } from '../platform/platform.js';
import type { LogFilter } from '../platform/reading/logs.js';
import type { ApplicationStatus, ApplicationSummary } from '../platform/reading/status.js';
import type { RunHandle, RunOptions } from '../platform/runs/drive.js';
import type { ResumeRequest } from '../platform/runs/resume.js';
import type { Invocation, Run, RunEvent } from '../platform/runs/run.js';
import type { ApproveRequest, SendRequest } from '../platform/runs/steer.js';
import type { NewToken, Role, Token } from '../platform/tokens.js';
import type { Values } from '../tosca/value.js';
import { withPlatform } from './with-platform.js';

export type RunLogRequest = LogFilter & { application: string; run?: number };

/** The use cases that commands call: on the data folder, or on a server. */
export interface Backend {
  plan(request: AnyChangeRequest): Promise<Change>;
  resume(request: ResumeRequest, live: RunOptions): Promise<RunHandle>;
  approve(request: ApproveRequest, live: RunOptions): Promise<RunHandle>;
  send(request: SendRequest, live: RunOptions): Promise<RunHandle>;
  cancel(application: string): Promise<Run>;
  list(): Promise<ApplicationSummary[]>;
  status(application: string): Promise<ApplicationStatus>;
  outputs(application: string, options?: { reveal?: boolean }): Promise<Values>;
  history(application: string, options: { limit: number }): Promise<Run[]>;
  invocations(request: RunLogRequest): Promise<{ run: Run; invocations: Invocation[] }>;
  events(request: RunLogRequest, options: { follow?: boolean }): AsyncIterable<RunEvent>;
  listLocations(): Promise<LocationSummary[]>;
  checkLocations(names: string[]): Promise<LocationCheck[]>;
  createToken(name: string, role: Role): Promise<NewToken>;
  listTokens(): Promise<Token[]>;
  revokeToken(name: string): Promise<void>;
}

/** For the length of one command. */
export async function withBackend(work: (backend: Backend) => Promise<void>): Promise<void> {
  const server = process.env.TOPOPLAN_SERVER;
  if (server) await work(await (await import('./remote/remote-backend.js')).remoteBackend(server));
  else await withPlatform((platform) => work(localBackend(platform)));
}

/** Each command loads only the use cases that it calls. */
function localBackend(platform: Platform): Backend {
  const changing = () => import('../platform/use-cases.js');
  const reading = () => import('../platform/reading/status.js');
  const logs = () => import('../platform/reading/logs.js');
  const locations = () => import('../platform/locations.js');
  const tokens = () => import('../platform/tokens.js');
  return {
    plan: async (request) => (await import('../platform/changes/by-kind.js')).planChange(platform, request),
    resume: async (...args) => (await changing()).resume(platform, ...args),
    approve: async (...args) => (await changing()).approve(platform, ...args),
    send: async (...args) => (await changing()).send(platform, ...args),
    cancel: async (...args) => (await changing()).cancel(platform, ...args),
    list: async () => (await reading()).list(platform),
    status: async (...args) => (await reading()).status(platform, ...args),
    outputs: async (...args) => (await reading()).outputs(platform, ...args),
    history: async (...args) => (await reading()).history(platform, ...args),
    invocations: async (...args) => (await logs()).invocations(platform, ...args),
    async *events(...args) {
      yield* (await logs()).events(platform, ...args);
    },
    listLocations: async () => (await locations()).listLocations(platform),
    checkLocations: async (...args) => (await locations()).checkLocations(platform, ...args),
    createToken: async (...args) => (await tokens()).createToken(platform, ...args),
    listTokens: async () => (await tokens()).listTokens(platform),
    revokeToken: async (...args) => (await tokens()).revokeToken(platform, ...args),
  };
}
