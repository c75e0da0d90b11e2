import { posix } from 'node:path';
import type { Connection } from './connection.js';
import { inlinePlacement, presenceTest, upload } from './files.js';
import type { HostFile } from './host.js';
import { OperationError } from './operation-error.js';
import type { JobRequests } from './requests.js';
import type { Session } from './session.js';
import { quote } from './shell-text.js';

/** Files up to this size travel as shell text, and this much of them travels with a job. */
const INLINE_BYTES = 128 * 1024;
const FILES_PER_REQUEST = 100;

/** What the jobs of one host share. */
export interface Site {
  connection: Connection;
  /** A shell word. */
  home: string;
  sudo: boolean;
  /** The digest last placed at each path. Only a hint, since a script may have removed the file. */
  placed: Map<string, string>;
  /** It is the orchestrator's own machine, and the job may have begun on that of another. */
  oneOfSeveral?: boolean;
  beforeStart?: () => Promise<void>;
}

/** Gets a job's files to its host. */
export class JobFiles {
  readonly #site: Site;
  readonly #files: HostFile[];
  readonly #sudo: boolean;

  constructor(site: Site, files: HostFile[], sudo: boolean) {
    this.#site = site;
    this.#files = [...new Map(files.map((file) => [file.path, file])).values()];
    this.#sudo = sudo;
  }

  /** Steps for the start request: they carry the first few new files, and note whether any other is missing. */
  async preparation(): Promise<string[]> {
    const steps: string[] = [];
    let room = INLINE_BYTES;
    for (const file of this.#files) {
      const carried = this.#site.placed.get(file.path) !== file.digest && this.#inlines(file) && file.size <= room;
      if (carried) room -= file.size;
      steps.push(carried ? await placeStep(file) : `${presenceTest(file)} || _tp_missing=1`);
    }
    return steps;
  }

  notePlaced(): void {
    for (const { path, digest } of this.#files) this.#site.placed.set(path, digest);
  }

  async sendMissing(session: Session, requests: JobRequests, signal: AbortSignal): Promise<void> {
    const { connection, home } = this.#site;
    const ask = (steps: string[]): Promise<string> =>
      session.converse(async (inbox) => {
        session.send(requests.inHome(inbox.token, ...steps, `_tp_tell _tp_say ${inbox.token} done $_tp_missing`));
        const { kind, detail = '' } = (await inbox.next()) ?? {};
        if (kind !== 'done') throw cannotPrepare(connection.name, detail);
        return detail;
      });

    for (let first = 0; first < this.#files.length && !signal.aborted; first += FILES_PER_REQUEST) {
      const batch = this.#files.slice(first, first + FILES_PER_REQUEST);
      const answer = await ask(batch.map((file, at) => `${presenceTest(file)} || _tp_missing="$_tp_missing ${at}"`));
      const places = new Set(answer.split(' '));
      const missing = batch.filter((_, at) => places.has(String(at)));
      const steps: string[] = [];
      for (const file of missing) if (this.#inlines(file)) steps.push(await placeStep(file));
      const send = async (file: HostFile): Promise<void> => {
        if (!signal.aborted) await upload(session.link, file, { home, sudo: this.#needsRoot(file), signal });
      };
      await Promise.all([
        steps.length > 0 && ask(steps),
        ...missing.filter((file) => !this.#inlines(file)).map((file) => connection.limitTransfers(send, file)),
      ]);
    }
    this.notePlaced();
  }

  #inlines(file: HostFile): boolean {
    return file.size <= INLINE_BYTES && !this.#needsRoot(file);
  }

  #needsRoot(file: HostFile): boolean {
    return this.#sudo && posix.isAbsolute(file.path);
  }
}

async function placeStep(file: HostFile): Promise<string> {
  const refuse = `_tp_refuse refused ${quote(`cannot write ${file.path}: `)}"$_tp_why"`;
  return `${presenceTest(file)} || _tp_why=$({ ${await inlinePlacement(file)}; } 2>&1) || ${refuse}`;
}

export function cannotPrepare(hostName: string, reason: string): OperationError {
  return new OperationError('host-error', `Cannot prepare the script on ${hostName}: ${reason.trim()}.`);
}
