import type { Readable } from 'node:stream';
import type { ModelLink } from '../src/bpmn/plan.js';
import type { OperationCall } from '../src/engine/contract.js';
import type { Hosts } from '../src/hosts/host.js';
import type { Location } from '../src/locations/driver.js';
import type { Instance, Model, Release, SavedState } from '../src/model/model.js';
import type { Secrets } from '../src/model/secrets.js';
import type { Value, Values } from '../src/tosca/value.js';
import type { Plugin, ReleaseFiles } from './plugin.js';

/** One attempt at one operation on one instance. Plain JSON, and part of the store's format. */
export interface InvocationRecord {
  /** From 1, within the run. */
  number: number;
  /** The call that it serves. Attempts at the same thing share `call` and `instance`. */
  call: string;
  element: string;
  instance: string;
  /** The instance as people read it, such as `forum[1]`. */
  label: string;
  interface: string;
  operation: string;
  /** What the plan gave. */
  given: Values;
  script?: OperationCall['script'];
  writes?: ModelLink[];
  /** Counts automatic retries, from 1. */
  attempt: number;
  /** `running` also stands for an attempt whose process died or lost contact: it can be picked up. */
  status: 'running' | 'done' | 'failed' | 'cancelled' | 'unknown' | 'skipped';
  /** The user has asked for another attempt. */
  superseded?: boolean;
  /** It failed, and the run went on all the same. */
  passed?: boolean;
  /** The boot in which its script may have started, by machine; `''` is the orchestrator. */
  boots?: Record<string, string>;
  /** The folders that it made on hosts. */
  jobs?: { id: string; machine: string }[];
  startedAt: string;
  endedAt?: string;
  host?: string;
  location?: string;
  plugin?: string;
  artifact?: string;
  /** With secrets masked. */
  inputs?: Values;
  outputs?: Values;
  /** Set if `outputs` holds secrets: a later reader may no longer know them. */
  maskedOutputs?: Values;
  stdout?: string;
  exitStatus?: number;
  failure?: { code: string; message: string; lastLines: string[] };
  checkpoint?: Value;
}

export function attemptKey(call: string, instance: string): string {
  return `${call} ${instance}`;
}

/** The last attempt of each call on each instance, by `attemptKey`. */
export function latestAttempts(records: InvocationRecord[]): Map<string, InvocationRecord> {
  return new Map(records.map((record) => [attemptKey(record.call, record.instance), record]));
}

/** Where a run's invocations are written down. Writes are kept in order. */
export interface Ledger {
  /** Notes a record together with the instances that it changed. */
  save(record: InvocationRecord, changed: Instance[]): void;
  saveInstances(changed: Instance[]): void;
  /** Resolves once all that was noted is stored. Rejects if it cannot be: then nothing more may be started. */
  durable(): Promise<void>;
  /** Calls back after the next commit, without hastening it. */
  whenDurable(callback: () => void): void;
  log(record: InvocationRecord, text: string): void;
  saveState(content: Readable): Promise<Pick<SavedState, 'id' | 'size' | 'digest'>>;
  readState(state: SavedState): Readable;
}

/** All that invoking operations needs of the run around it. */
export interface RunContext {
  application: { id: string; name: string };
  /** Random, so invocation ids are unique on any host. */
  run: string;
  /** Changed in place as operations begin and end. */
  working: Model;
  ledger: Ledger;
  secrets: Secrets;
  hosts: Hosts;
  plugins: readonly Plugin[];
  /** This application's folder on the orchestrator's own machine. */
  localFolder: string;
  /** Holds the host keys that were accepted on first contact. */
  knownHostsFile: string;
  filesOf(release: Release): ReleaseFiles;
  location(name: string): Promise<Location>;
}
