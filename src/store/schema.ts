/** Columns of this type hold JSON or file content, encrypted by the vault. */
type Sealed = Buffer;

/** The items of one commit. `position` is that of the last. */
interface Appended {
  run_id: string;
  position: number;
  items: Sealed;
}

/** Times are ISO strings, which sort and read alike in every database. */
export interface Tables {
  store_format: { version: number; key_check: Sealed };
  applications: {
    id: string;
    name: string;
    /** The name until the application is removed. Unique. */
    live_name: string | null;
    created_at: string;
    record: Sealed;
    /** The claim: who may change the application, and until when without renewing. */
    owner: string | null;
    owner_machine: string | null;
    owner_pid: number | null;
    owned_until: string | null;
    /** Tells an owner who lost its connection during a commit whether that went through. */
    last_commit: string | null;
  };
  instances: { application_id: string; id: string; position: number; data: Sealed };
  csars: { id: string; name: string; created_at: string; manifest: Sealed };
  releases: { id: string; application_id: string; csar_id: string; inputs: Sealed };
  /** The files of a CSAR and the saved states of an application, in pieces. */
  chunks: { owner_id: string; name: string; position: number; data: Sealed };
  runs: {
    id: string;
    application_id: string;
    number: number;
    status: string;
    record: Sealed;
  };
  run_specs: { run_id: string; spec: Sealed };
  journal: Appended;
  invocations: { run_id: string; number: number; status: string; record: Sealed };
  events: Appended;
  requests: { id: string; application_id: string; created_at: string; body: Sealed; reply: Sealed | null };
  /** The CSARs that are kept whether or not a release uses them. `id` is the CSAR's. */
  catalogue: { id: string; name: string; digest: string; created_at: string; record: Sealed };
  /** `csar` is a name, so that a plan serves every version of the CSAR. */
  saved_plans: { csar: string; name: string; saved_by: string; saved_at: string; xml: Sealed };
  tokens: { name: string; digest: string; role: string; created_at: string };
  idempotency_keys: { id: string; run_id: string; created_at: string; request: Sealed };
  leases: { host: string; holder: string };
  /** Used by a cluster. With SQLite they are a file in the data folder. */
  known_hosts: { host: string; line: string };
}
