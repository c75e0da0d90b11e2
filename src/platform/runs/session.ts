import { join } from 'node:path';
import { Course } from '../../../service-tasks/course.js';
import { Invoker } from '../../../service-tasks/invoke-operation.js';
import { forgetJobs } from '../../../service-tasks/reach.js';
import type { InvocationRecord, RunContext } from '../../../service-tasks/run-context.js';
import type { Hosts } from '../../hosts/host.js';
import { openHosts } from '../../hosts/open-hosts.js';
import type { Locations } from '../../locations/locations.js';
import { type Model, required } from '../../model/model.js';
import type { Secrets } from '../../model/secrets.js';
import { restoreModel } from '../../store/applications.js';
import { thisMachine } from '../../store/claims.js';
import { storedLeases } from '../../store/leases.js';
import { loadReleases } from '../../store/releases.js';
import { loadInvocations, loadRunSpec } from '../../store/runs.js';
import { isMap } from '../../tosca/value.js';
import type { Platform } from '../platform.js';
import { filesOf } from '../releases.js';
import { secretsOf } from '../secrets-of.js';
import type { Custody } from './custody.js';
import { KNOWN_HOSTS_FILE, knownHostsOf } from './known-hosts.js';
import { type History, loadHistory, Recorder } from './recorder.js';
import { partOf, type Run, type RunEvent, type RunSpec } from './run.js';
import { stuckSteps } from './stuck-steps.js';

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
  readonly #context: RunContext;
  readonly #courses = new Map<string, Course>();

  static async open(
    platform: Platform,
    custody: Custody,
    state: RunState,
    onEvent?: (event: RunEvent) => void,
  ): Promise<Session> {
    const session = new Session(platform, custody, state, await platform.plugins(), onEvent);
    // A run's last status is stored only after its clean-up, so this one's process died before that.
    if (state.run.status === 'running' && state.invocations.length > 0) {
      await forgetJobs(session.#context, session.course(state.spec.main), state.invocations);
    }
    return session;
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
    for (const { outputs = {} } of invocations) this.secrets.learn(outputs);
    for (const { entry } of history.journal) if (isMap(entry.variables)) this.secrets.learn(entry.variables);
    const { home, store } = platform;
    const localFolder = localFolderOf(platform, application.id);
    const knownHostsFile = join(store.backend.isCluster ? localFolder : home, KNOWN_HOSTS_FILE);
    const runsCodeHere = required(models, spec.main).target.settings.allowLocal;
    this.hosts = openHosts({
      knownHosts: knownHostsOf(platform, { writer, copy: runsCodeHere ? knownHostsFile : undefined }),
      beforeStart: () => writer.confirm(),
      localScope: store.backend.isCluster ? `${thisMachine()} ${home}` : undefined,
    });
    const leases = storedLeases(store, (work) => writer.perform(work));
    let locations: Promise<Locations> | undefined;
    this.#context = {
      application,
      run: run.id,
      working,
      ledger: this.recorder,
      secrets: this.secrets,
      hosts: this.hosts,
      plugins,
      localFolder,
      knownHostsFile,
      filesOf,
      location: async (name: string) => (await (locations ??= platform.locations(leases))).get(name),
    };
    this.invoker = new Invoker(this.#context, invocations, spec.policy);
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

  courseOf({ call }: InvocationRecord): Course {
    const part = partOf(call);
    return this.course(this.models.has(part) ? part : this.spec.main);
  }

  /** Resolves once the attempts that were left running have ended. `signal` ends them. */
  pickUp(signal: AbortSignal): Promise<void> {
    return this.invoker.pickUp((record) => this.courseOf(record), signal);
  }

  get stuck(): InvocationRecord[] {
    return stuckSteps(this.invoker.outcomes, this.recorder.entries);
  }

  /** Removes the folders of the attempts that have ended, which waits for their results to be stored. */
  async cleanUp(): Promise<void> {
    await this.custody.writer.flush();
    await this.hosts.close();
  }

  /** Call it when the spec has changed, or the working model has gained or lost instances. */
  saveShape(): void {
    this.#courses.clear();
    this.custody.writer.saveModel(this.custody.working);
    this.custody.writer.saveSpec(this.run.id, this.spec);
  }

  saveRun(change: Partial<Run>): void {
    const isNews = change.status !== undefined;
    Object.assign(this.run, change);
    this.custody.writer.saveRun(this.run);
    if (isNews) this.recorder.emit({ type: 'run', status: this.run.status });
  }
}
