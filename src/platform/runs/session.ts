import { join } from 'node:path';
import { Course } from '../../../service-tasks/course.js';
import { Invoker } from '../../../service-tasks/invoke-operation.js';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import type { Hosts } from '../../hosts/host.js';
import { openHosts } from '../../hosts/open-hosts.js';
import type { Locations } from '../../locations/locations.js';
import { type Model, required } from '../../model/model.js';
import type { Secrets } from '../../model/secrets.js';
import { restoreModel } from '../../store/applications.js';
import { loadReleases } from '../../store/releases.js';
import { loadInvocations, loadRunSpec, saveRunSpec } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import { filesOf } from '../releases.js';
import { secretsOf } from '../secrets-of.js';
import type { Custody } from './custody.js';
import { knownHostsIn } from './known-hosts.js';
import { type History, loadHistory, Recorder } from './recorder.js';
import type { Run, RunEvent, RunSpec } from './run.js';

export interface Models {
  before: Model;
  target: Model;
}

/** A run as it was left, or as it begins. */
export interface RunState {
  run: Run;
  spec: RunSpec;
  /** By the key of the part. */
  models: Map<string, Models>;
  history: History;
  invocations: InvocationRecord[];
}

export async function loadRunState({ store }: Platform, { working }: Custody, run: Run): Promise<RunState> {
  const spec = await loadRunSpec<RunSpec>(store, run.id);
  await loadReleases(store, run.application, Object.values(spec.corrected), working.releases);
  const models = new Map<string, Models>();
  for (const [key, part] of Object.entries(spec.parts)) {
    const before = await restoreModel(store, run.application, part.before, working.releases);
    const target = part.target ? await restoreModel(store, run.application, part.target, before.releases) : before;
    for (const [id, release] of target.releases) working.releases.set(id, release);
    models.set(key, { before, target });
  }
  const invocations = await loadInvocations<InvocationRecord>(store, run.id);
  return { run, spec, models, invocations, history: await loadHistory(store, run) };
}

export function localFolderOf({ home }: Platform, application: string): string {
  return join(home, 'orchestrator', application);
}

/** A run while one process has it: the door to its hosts, and the means to write it down. */
export class Session {
  readonly platform: Platform;
  readonly custody: Custody;
  readonly run: Run;
  readonly spec: RunSpec;
  readonly models: Map<string, Models>;
  readonly recorder: Recorder;
  readonly secrets: Secrets;
  readonly hosts: Hosts;
  readonly invoker: Invoker;
  readonly #courses = new Map<string, Course>();

  static async open(
    platform: Platform,
    custody: Custody,
    state: RunState,
    onEvent?: (event: RunEvent) => void,
  ): Promise<Session> {
    return new Session(platform, custody, state, await platform.plugins(), onEvent);
  }

  private constructor(
    platform: Platform,
    custody: Custody,
    { run, spec, models, history, invocations }: RunState,
    plugins: Awaited<ReturnType<Platform['plugins']>>,
    onEvent?: (event: RunEvent) => void,
  ) {
    const { application, working, writer } = custody;
    this.platform = platform;
    this.custody = custody;
    this.run = run;
    this.spec = spec;
    this.models = models;
    this.recorder = new Recorder(platform.store, writer, run, history, onEvent);
    this.secrets = secretsOf(working, ...(working.releases.size > 1 ? [required(models, spec.main).target] : []));
    for (const { inputs } of Object.values(spec.parts)) this.secrets.learn(inputs);
    for (const inputs of Object.values(spec.overrides)) this.secrets.learn(inputs);
    this.hosts = openHosts({ knownHosts: knownHostsIn(platform.home) });
    let locations: Promise<Locations> | undefined;
    const context = {
      application,
      run: run.id,
      working,
      ledger: this.recorder,
      secrets: this.secrets,
      hosts: this.hosts,
      plugins,
      localFolder: localFolderOf(platform, application.id),
      filesOf,
      location: async (name: string) => (await (locations ??= platform.locations())).get(name),
    };
    this.invoker = new Invoker(context, invocations, spec.policy);
  }

  course(part: string): Course {
    let course = this.#courses.get(part);
    if (!course) {
      const { before, target } = required(this.models, part);
      course = new Course(before, this.custody.working, target, new Map(Object.entries(this.spec.corrected)));
      this.#courses.set(part, course);
    }
    return course;
  }

  /** A call's key is that of its part, a slash, and the engine's own key. */
  courseOf({ call }: InvocationRecord): Course {
    const part = call.slice(0, Math.max(0, call.lastIndexOf('/')));
    return this.course(this.models.has(part) ? part : this.spec.main);
  }

  /** Call it when the spec has changed, or the working model has gained or lost instances. */
  saveShape(): void {
    this.#courses.clear();
    this.custody.writer.saveModel(this.custody.working);
    this.custody.writer.defer((store) => saveRunSpec(store, this.run.id, this.spec));
  }

  saveRun(change: Partial<Run>): void {
    const isNews = change.status !== undefined;
    Object.assign(this.run, change);
    this.custody.writer.saveRun(this.run);
    if (isNews) this.recorder.emit({ type: 'run', status: this.run.status });
  }
}
