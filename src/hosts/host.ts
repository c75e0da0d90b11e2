import type { Readable } from 'node:stream';

/** How to reach a host. Plain JSON, and part of the store's format. */
export type HostAccess =
  /** `home` is the host's own folder on this machine. */
  | { transport: 'local'; home: string }
  | {
      transport: 'ssh';
      address: string;
      port: number;
      user: string;
      password?: string;
      privateKey?: string;
      privateKeyFile?: string;
      passphrase?: string;
      /** The environment variables that hold them, read when connecting. */
      passwordEnv?: string;
      passphraseEnv?: string;
      /** The agent's socket, or whether to use `$SSH_AUTH_SOCK`. By default it stands in for a missing credential. */
      agent?: string | boolean;
      /** For a new machine: until then (ms since 1970), failing to log in means that it is still coming up. */
      bootingUntil?: number;
      /** The name that its host key is kept under, for a machine whose address another may have had before. */
      hostKeyAlias?: string;
      /** Run every script as root. */
      sudo?: boolean;
    };

export type SshAccess = Extract<HostAccess, { transport: 'ssh' }>;

export interface HostFile {
  /** Absolute, or from the host's home. */
  path: string;
  /** Of the content. A file that this host already has under that path and digest is not sent again. */
  digest: string;
  size: number;
  executable?: boolean;
  /** Send it again if it was edited on the host. */
  pristine?: boolean;
  open(): Readable;
}

/** A command that runs detached and at most once, however often it is asked for. */
export interface Job {
  /** Names the job's folder. Letters, digits, dots and dashes. */
  id: string;
  /** An earlier process may have started it. */
  resumed: boolean;
  /**
   * The host's boot in which it may have been started. A power cut can erase the claim, so in a later boot
   * a missing claim proves nothing, and the outcome is unknown.
   */
  boot?: string;
  /** Has to store a boot that differs from `boot`. The job starts in it only after that. */
  saveBoot?(boot: string): Promise<void>;
  /**
   * POSIX shell text, run in the host's home with `TOPOPLAN_OUTPUTS` and `TOPOPLAN_JOB` (its folder) set.
   * `$_tp_home` and `$_tp_path` hold the host's own `HOME` and `PATH`, which `env` may have replaced.
   */
  command: string;
  /** Never shown in a process list. Names that a shell cannot hold are left out. */
  env: Record<string, string>;
  files: HostFile[];
  /** `if-possible`: where passwordless sudo works. */
  sudo?: boolean | 'if-possible';
  timeoutSeconds?: number;
  /** Ends the job's process group. */
  signal: AbortSignal;
  onOutput(text: string): void;
}

export interface JobResult {
  exitStatus: number;
  /** The text of `$TOPOPLAN_OUTPUTS`. */
  outputs: string;
  /** The end of standard output. */
  stdout: string;
}

export interface Host {
  /** The id of its boot, as of the last contact. */
  boot(): string | undefined;
  /** Starts the job, or picks up the one that has its id. Rejects with an `OperationError`. */
  run(job: Job): Promise<JobResult>;
  /**
   * Removes a job's folder, leaving a marker. Call it once the result is stored. May be put off until `close`.
   * `onLeft` is called if the host does not answer then.
   */
  forget(id: string, onLeft?: () => void): void;
  download(path: string): Readable;
}

/** Host keys that were accepted on first contact, as `known_hosts` lines. */
export type KnownHosts = { add(line: string): Promise<void> } & (
  | {
      /** The file that holds them, for the remedy when a key has changed. */
      readonly path?: string;
      read(): Promise<string>;
    }
  | {
      /** The lines that may concern one host. */
      lookUp(name: string): Promise<string>;
    }
);

/** The open connections of one process: one per host, made on first use. */
export interface Hosts {
  get(access: HostAccess): Host;
  /** Starts connecting, so that the first job need not wait. Never fails. */
  warmUp(access: HostAccess): void;
  /** Finishes the clean-up of one host, or of all, and disconnects. A later `get` connects again. */
  close(access?: HostAccess): Promise<void>;
}
