import type { Host, HostAccess, HostFile } from '../src/hosts/host.js';
import type { CsarFiles } from '../src/tosca/files.js';
import type { Artifact, Implementation, Operation } from '../src/tosca/topology.js';
import type { Value, Values } from '../src/tosca/value.js';

/** The stored files of a CSAR. */
export interface ReleaseFiles extends CsarFiles {
  /** The SHA-256 of a file, in hex. */
  digest(path: string): string;
}

export interface Target {
  host: Host;
  access: HostAccess;
  /** The operation has no machine, so this is the orchestrator's own. */
  isOrchestrator?: boolean;
  /** Besides the user's `known_hosts`, the file that has the host's key once a job has run there. */
  knownHostsFile?: string;
}

/** One attempt at one operation on one instance. */
export interface Invocation {
  /** Unique, and the same when a resumed run picks the attempt up. Letters, digits, dots and dashes. */
  id: string;
  /** An earlier process may have begun this attempt. */
  resumed: boolean;
  operation: Operation;
  implementation: Implementation;
  /** The evaluated properties of the implementation's artifact. */
  properties: Values;
  inputs: Values;
  /** The inputs as far as the CSAR and the deployment's inputs alone decide them: nothing in here came from a host. */
  authoredInputs?(): Values;
  /** `TOPOPLAN_NODE` and the other variables that tell a script where it stands. */
  context: Record<string, string>;
  /** The CSAR's name, and the folder that its files have on hosts, from the host's home. */
  csar: { name: string; folder: string; files: ReleaseFiles };
  /** The node's deployment artifacts. */
  deploymentArtifacts: Artifact[];
  /** Further files to have on the host first, such as those that `get_artifact` named. */
  attachments: HostFile[];
  /** The host to run on. Throws an `OperationError` if there is none. */
  target(): Target;
  /** The orchestrator's own machine. Only for plugins that declare `runsOn: 'orchestrator'`. */
  orchestrator(): Host;
  /** The user lets this application use the orchestrator's own machine. Otherwise nothing on it may be called. */
  mayUseLocal: boolean;
  /** What this attempt last saved, in this process or an earlier one. */
  checkpoint: Value | undefined;
  /** Resolves once the value is stored. */
  saveCheckpoint(value: Value): Promise<void>;
  /** Secrets are masked and the amount is bounded. */
  log(text: string): void;
  signal: AbortSignal;
}

export interface InvocationResult {
  /** Text is converted to the type of the attribute that receives it. */
  outputs: Values;
  stdout?: string;
  exitStatus?: number;
}

/** Runs one kind of implementation artifact. */
export interface Plugin {
  readonly name: string;
  /**
   * `host`: on the operation's host. `orchestrator`: runs the CSAR's code on this machine, which takes the
   * user's permission. `service`: calls something elsewhere, and needs no host.
   */
  readonly runsOn: 'host' | 'orchestrator' | 'service';
  accepts(artifact: Artifact): boolean;
  /** Why an accepted implementation cannot run here. Asked before anything runs. */
  obstacle?(implementation: Implementation, files: CsarFiles): string | undefined;
  /** Rejects with an `OperationError`. Must not repeat a side effect of the same invocation id. */
  invoke(invocation: Invocation): Promise<InvocationResult>;
}
