import type { Job } from './host.js';
import { OperationError } from './operation-error.js';
import { JOBS_FOLDER } from './protocol.js';
import { isVariableName, quote } from './shell-text.js';

/** What Linux allows for one `NAME=value`. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 1;

/** The shell text of the requests about one job. */
export class JobRequests {
  /** A shell word. */
  readonly folder: string;
  readonly #enter: string;

  /** `home` is a shell word. */
  constructor(home: string, id: string) {
    if (!/^\w[\w.-]*$/.test(id)) throw new TypeError(`"${id}" is not a job id`);
    this.folder = `${home}/${JOBS_FOLDER}/${id}`;
    this.#enter = `_tp_enter ${home} ${id}`;
  }

  /** Unless the job is taken, runs `preparation` and then the job. Answers `missing`, `refused`, `no-sudo` or `ended`. */
  start(token: string, job: Job, sudo: Job['sudo'], preparation: string[]): string {
    const steps = [
      ...(sudo === true ? ['[ $_tp_root != no ] || _tp_refuse no-sudo'] : []),
      ...(sudo ? ['[ $_tp_root != sudo ] || _tp_sudo=sudo'] : []),
      ...preparation,
      `_tp_start ${quote(quote(bodyOf(job)))} ${job.timeoutSeconds ? Math.ceil(job.timeoutSeconds) : ''}`,
    ];
    const start = `[ -e "$_tp_job.claim" ] || {\n${steps.join('\n')}\n}`;
    return `${sudo ? '_tp_probe; ' : ''}${this.inHome(token, start, this.#report(token, 'ended'))}`;
  }

  /** Answers `stopped` once the process group is gone. */
  stop(token: string): string {
    return this.inHome(token, '_tp_stop cancelled', this.#report(token, 'stopped'));
  }

  look(token: string, kind: 'look' | 'glance', positions: string[]): string {
    return this.#report(token, kind, ...positions);
  }

  /** Takes a free claim for no process, so that the job counts as lost. Answers `done`. */
  voidClaim(token: string): string {
    return this.inHome(token, 'set -C; echo void >"$_tp_job.claim"', `_tp_tell _tp_say ${token} done`);
  }

  inHome(token: string, ...steps: string[]): string {
    return `{ _tp_token=${token}; ${this.#enter}\n${steps.join('\n')}\n} &`;
  }

  #report(token: string, kind: string, ...positions: string[]): string {
    return `_tp_tell ${quote(['_tp_report', token, kind, this.folder, ...positions].join(' '))}`;
  }
}

export function checkVariables(env: Job['env']): void {
  for (const [name, value] of Object.entries(env)) {
    if (value.includes('\0')) {
      throw new OperationError('bad-input', `${name} holds a NUL character, which no environment variable can.`);
    }
    if (Buffer.byteLength(`${name}=${value}`) > MAX_VARIABLE_BYTES) {
      throw new OperationError(
        'bad-input',
        `${name} is over 128 KiB, too long for an environment variable. Pass it as an artifact.`,
      );
    }
  }
}

/** Sees the runner's arguments. `command` keeps a name that the shell reserves, such as UID, from ending it. */
function bodyOf({ env, command }: Job): string {
  const variables = Object.entries(env).filter(([name]) => isVariableName(name));
  return [
    'export HOME="$3"; _tp_path=$PATH',
    ...variables.map(([name, value]) => `command export ${name}=${quote(value)}`),
    'export TOPOPLAN_JOB="$2" TOPOPLAN_OUTPUTS="$2/outputs"; _tp_home=$3; set --',
    command,
  ].join('\n');
}
