import type { HostAccess } from '../hosts/host.js';
import type { Position } from '../tosca/diagnostics.js';
import type { CsarFiles } from '../tosca/files.js';
import type { NodeTemplate } from '../tosca/topology.js';
import type { Value, Values } from '../tosca/value.js';

/** A node instance that needs a place. */
export interface Tenant {
  /** Unique to this instance for its whole life: letters, digits and dashes. Obtaining twice gives the same place. */
  token: string;
  application: string;
  instance: string;
  template: NodeTemplate;
  /** The node's evaluated properties; those of capabilities are keyed `capability.property`. */
  properties: Values;
  /** For a platform: what the node's scripts would have got as inputs. */
  variables: Values;
  files: CsarFiles;
  /** Its host no longer answers. */
  lost?: boolean;
  log(text: string): void;
  signal: AbortSignal;
}

/** A place that a tenant holds. Plain JSON, and part of the store's format. */
export interface Allocation {
  /** For a machine. */
  access?: HostAccess;
  /** Become the node's attributes, such as `public_address` and `private_address`. */
  attributes: Values;
  /** The driver's own notes. */
  handle?: Value;
}

/** The result of trying one part of a location. */
export interface Finding {
  /** A host's address, or the name of a setting. */
  subject: string;
  ok: boolean;
  /** What was found, or what is wrong. Never holds a credential. */
  detail: string;
}

export interface CheckContext {
  /** Logs in and runs a command. Rejects if that fails. */
  logIn(access: HostAccess): Promise<void>;
  /** Set before a change: a pool then tries only the hosts that this many new tenants would get. */
  tenants?: number;
}

/** Supplies machines or platform slots. Every method may be called again after a crash. */
export interface Location {
  /** A `machine` carries a stack of nodes. A `platform` runs one node's deployment artifact. */
  readonly level: 'machine' | 'platform';
  /** Its hosts are the orchestrator's own machine. */
  readonly local?: boolean;
  /** The properties that `obtain` builds into a machine. When one changes, the machine is replaced. */
  readonly fixedProperties?: readonly string[];
  /** Where it is, in a few words and without credentials. */
  readonly summary?: string;
  /** Tries its hosts or its credentials, and makes nothing that lasts. */
  check?(context: CheckContext): Promise<Finding[]>;
  /** Why it cannot take that node, if it cannot. Contacts nothing. */
  obstacle?(template: NodeTemplate, files: CsarFiles): string | undefined;
  /** How many more tenants it can take, where that is known. */
  vacancies?(): Promise<number>;
  obtain(tenant: Tenant): Promise<Allocation>;
  start?(tenant: Tenant, allocation: Allocation): Promise<void>;
  stop?(tenant: Tenant, allocation: Allocation): Promise<void>;
  /** Rejects if the place is gone (with the code `unreachable`), or if a platform's application does not run. */
  probe?(tenant: Tenant, allocation: Allocation): Promise<void>;
  /** `allocation` is absent if `obtain` never returned: whatever it made under the token has to go. */
  release(tenant: Tenant, allocation?: Allocation): Promise<void>;
}

/** Exclusive use of pooled hosts, shared by every process on the store. */
export interface Leases {
  /** The candidate that `holder` has already, else a free one, else nothing. */
  acquire(candidates: string[], holder: string): Promise<string | undefined>;
  release(holder: string): Promise<void>;
  taken(): Promise<Set<string>>;
}

export interface DriverContext {
  /** The location's name. */
  name: string;
  /** The data folder. */
  home: string;
  leases: Leases;
  /** Where a setting stands in the locations file, or else where the location does. */
  positionOf?: (key: string) => Position;
}

export interface Driver {
  /** What `driver:` says in the locations file. */
  readonly name: string;
  /** Throws a `Refusal` for wrong settings. Contacts nothing. */
  create(settings: Values, context: DriverContext): Location | Promise<Location>;
}
