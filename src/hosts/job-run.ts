import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../tosca/diagnostics.js';
import type { Job, JobResult } from './host.js';
import type { Answer, Inbox } from './inbox.js';
import { cannotPrepare, JobFiles, type Site } from './job-files.js';
import { JobOutput } from './job-output.js';
import { ContactLost } from './link.js';
import { OperationError } from './operation-error.js';
import { MAX_OUTPUTS_BYTES } from './protocol.js';
import { checkVariables, JobRequests } from './requests.js';
import type { Session } from './session.js';

/** The pause between looks at a running job is a quarter of its age, within these bounds, and more in a busy shell. */
const LOOK_MS = { least: 100, most: 1000, perJob: 10 };
const GLANCES_PER_LOOK = 10;
/** A claim is empty only between two steps of the runner, unless that died there. */
const BLANK_CLAIM_MS = 5000;
const RECONNECT_PAUSE_MS = { least: 50, most: 2000 };
const CANCEL_PATIENCE_MS = 5000;

/** Takes one job to its outcome, over as many connections as that needs. */
export class JobRun {
  readonly #site: Site;
  readonly #job: Job;
  readonly #sudo: Job['sudo'];
  readonly #requests: JobRequests;
  readonly #files: JobFiles;
  readonly #stdout: JobOutput;
  readonly #streams: JobOutput[];
  #mayHaveBegun: boolean;
  #boot: string | undefined;
  #lostAt: number | undefined;

  constructor(site: Site, job: Job) {
    this.#site = site;
    this.#job = job;
    this.#sudo = site.sudo || job.sudo;
    this.#requests = new JobRequests(site.home, job.id);
    this.#files = new JobFiles(site, job.files, Boolean(this.#sudo));
    this.#stdout = new JobOutput((text) => job.onOutput(text));
    this.#streams = [this.#stdout, new JobOutput((text) => job.onOutput(text))];
    this.#mayHaveBegun = job.resumed;
    this.#boot = job.boot;
  }

  async result(reconnectMs: number): Promise<JobResult> {
    const { signal, env } = this.#job;
    checkVariables(env);
    for (;;) {
      // A job that may be running has to be ended on its host, so an abort still needs a connection.
      const stopping = signal.aborted && this.#mayHaveBegun;
      let connected = false;
      try {
        return await this.#site.connection.use(
          (session) => {
            connected = true;
            return session.converse((inbox) => this.#attend(session, inbox));
          },
          stopping ? AbortSignal.timeout(CANCEL_PATIENCE_MS) : signal,
        );
      } catch (error) {
        if (connected && !(error instanceof ContactLost)) throw error;
        if (signal.aborted && !this.#mayHaveBegun) throw this.#failure('cancelled');
        if (signal.aborted && !stopping) continue;
        if (connected) this.#lostAt ??= Date.now();
        const lostFor = Date.now() - (this.#lostAt ?? -Infinity);
        if (stopping || lostFor >= reconnectMs) throw this.#outOfReach(error);
        await sleep(within(lostFor / 2, RECONNECT_PAUSE_MS) * (0.5 + Math.random()));
      }
    }
  }

  async #attend(session: Session, inbox: Inbox): Promise<JobResult> {
    await this.#checkBoot(session);
    const wake = (): void => inbox.wake();
    this.#job.signal.addEventListener('abort', wake);
    try {
      let answer = await this.#follow(session, inbox);
      if (answer.kind === 'missing') {
        await this.#files.sendMissing(session, this.#requests, this.#job.signal).catch((error: unknown) => {
          if (!this.#job.signal.aborted) throw error;
        });
        answer = await this.#follow(session, inbox);
      }
      const { name } = this.#site.connection;
      if (answer.kind === 'missing') throw cannotPrepare(name, 'its files vanished as soon as they were sent');
      if (answer.kind === 'refused') throw cannotPrepare(name, answer.detail);
      if (answer.kind === 'no-sudo') {
        throw new OperationError('sudo-refused', `${name} cannot use sudo without a password. Allow it with NOPASSWD.`);
      }
      await this.#fetchRestOfOutput(session);
      return this.#conclude(answer);
    } finally {
      this.#job.signal.removeEventListener('abort', wake);
    }
  }

  async #checkBoot(session: Session): Promise<void> {
    const { boot } = session;
    if (boot === undefined || boot === this.#boot) return;
    if (this.#mayHaveBegun && this.#boot !== undefined) {
      return session.converse(async (inbox) => {
        session.send(this.#requests.voidClaim(inbox.token));
        await inbox.next();
      });
    }
    await this.#job.saveBoot?.(boot);
    this.#boot = boot;
  }

  /** Asks for the job to start, and returns the answer that says it is over or could not begin. */
  async #follow(session: Session, inbox: Inbox): Promise<Answer> {
    const { signal } = this.#job;
    const { token } = inbox;
    const preparation = signal.aborted ? [] : await this.#files.preparation();
    await this.#site.beforeStart?.();
    /** Until the host answers the start or the stop, that request may yet make the claim. */
    let settled = false;
    if (!signal.aborted) {
      this.#mayHaveBegun = true;
      session.send(this.#requests.start(token, this.#job, this.#sudo, preparation));
    }
    const began = Date.now();
    let [stopSent, looking, looks, state] = [false, false, 0, ''];
    for (;;) {
      const age = Date.now() - began;
      if (!stopSent && (signal.aborted || state === 'stopping')) {
        [stopSent, settled] = [true, false];
        session.send(this.#requests.stop(token));
      }
      const behind = !looking && this.#streams.some((stream) => stream.behind);
      const answer = behind ? undefined : await inbox.next(within(age / 4, LOOK_MS) + session.load * LOOK_MS.perJob);
      if (!answer) {
        // A glance trusts the process id and the files' times, which a new session cannot vouch for.
        const thorough = behind || ++looks % GLANCES_PER_LOOK === 0 || (settled && looks === 1);
        if (!looking) session.send(this.#requests.look(token, thorough ? 'look' : 'glance', this.#positions(false)));
        looking = true;
        continue;
      }
      if (answer.parts.length === 0) {
        if (stopSent && answer.kind === 'missing') continue;
        return answer;
      }
      state = answer.detail;
      if (answer.kind === 'look' || answer.kind === 'glance') looking = false;
      else if (answer.kind === 'stopped' || !stopSent) settled = true;
      this.#take(answer);
      if (state === 'running') this.#lostAt = undefined;
      if (state === 'running' || state === 'stopping') continue;
      if (state === 'absent' && !settled) continue;
      if (state === 'blank' && (!settled || age < BLANK_CLAIM_MS)) continue;
      this.#files.notePlaced();
      return answer;
    }
  }

  async #fetchRestOfOutput(session: Session): Promise<void> {
    const fetch = (ended: boolean): Promise<void> =>
      session.converse(async (inbox) => {
        session.send(this.#requests.look(inbox.token, 'look', this.#positions(ended)));
        this.#take(await inbox.next());
      });
    while (this.#streams.some((stream) => stream.behind)) await fetch(false);
    if (this.#streams.some((stream) => stream.pastHead)) await fetch(true);
  }

  #positions(ended: boolean): string[] {
    return this.#streams.map((stream) => stream.position(ended));
  }

  #take(answer: Answer | undefined): void {
    this.#streams.forEach((stream, index) => stream.add(answer?.parts[index]));
  }

  #conclude({ detail, parts: [, , outputs = Buffer.alloc(0)] }: Answer): JobResult {
    const [state = '', status] = detail.split(' ');
    if (state !== 'exit') throw this.#failure(state);
    const exitStatus = Number(status);
    if (outputs.length > MAX_OUTPUTS_BYTES) {
      throw new OperationError('outputs-too-large', 'The script wrote more than 1 MiB of outputs.', { exitStatus });
    }
    return { exitStatus, outputs: outputs.toString(), stdout: this.#stdout.text };
  }

  #failure(state: string): OperationError {
    if (state === 'cancelled') return new OperationError('cancelled', 'The script was cancelled.', { outcome: state });
    if (state === 'timeout') {
      return new OperationError('timeout', `The script was ended at its timeout of ${this.#job.timeoutSeconds} s.`);
    }
    const { oneOfSeveral, connection } = this.#site;
    const message =
      oneOfSeveral && this.#boot !== connection.boot
        ? 'The script was begun on another server, or before this one restarted. It may still be running there.'
        : `The script was sent to ${connection.name}, but is gone and left no exit status. The host may have restarted, or its disk was full.`;
    return new OperationError('outcome-unknown', message, { outcome: 'unknown' });
  }

  #outOfReach(cause: unknown): OperationError {
    const { code, message } =
      cause instanceof OperationError
        ? cause
        : { code: 'unreachable', message: `Cannot reach ${this.#site.connection.name}: ${messageOf(cause)}.` };
    if (!this.#mayHaveBegun) return new OperationError(code, message, { cause, neverBegan: true });
    return new OperationError(code, `${message} The script may still be running there.`, {
      outcome: 'pending',
      cause,
    });
  }
}

function within(value: number, { least, most }: { least: number; most: number }): number {
  return Math.min(Math.max(value, least), most);
}
