import { randomUUID } from 'node:crypto';
import type { AnyChangeRequest } from '../../platform/changes/by-kind.js';
import type { Change } from '../../platform/changes/change.js';
import type { Preview } from '../../platform/changes/preview.js';
import type { LocationCheck } from '../../platform/locations.js';
import type { RunHandle, RunOptions } from '../../platform/runs/drive.js';
import type { Run } from '../../platform/runs/run.js';
import { messageOf, Refusal } from '../../tosca/diagnostics.js';
import type { Backend, RunLogRequest } from '../backend.js';
import { say } from '../output.js';
import { Client, patiently } from './client.js';
import type { SentCsar } from './send-files.js';

export async function remoteBackend(address: string): Promise<Backend> {
  const client = await Client.connect(address);
  const runOf = ({ application, run }: RunLogRequest): Promise<Run> =>
    client.json('GET', ['applications', application, 'runs', `${run ?? 'last'}`]);

  async function goOn(how: string, { application, ...body }: { application: string }, live: RunOptions) {
    const { run } = await backend.status(application);
    const { position } = await client.json<{ position: number }>('GET', ['runs', run.id]);
    return follow(client, await client.json<Run>('POST', ['runs', run.id, how], { body }), live, position);
  }

  const backend: Backend = {
    plan: (request) => plan(client, request),
    async resume(request, live) {
      const corrected = { ...request, csar: (await sent(client, request.csar))?.id };
      return goOn('resume', corrected, live);
    },
    approve: (request, live) => goOn('approvals', request, live),
    send: (request, live) => goOn('messages', request, live),
    cancel: async (application) => client.json('POST', ['runs', (await runOf({ application })).id, 'cancel']),
    list: () => client.all(['applications']),
    status: (application) => client.json('GET', ['applications', application]),
    outputs: (application, query) => client.json('GET', ['applications', application, 'outputs'], { query }),
    history: (application, { limit }) => client.all(['applications', application, 'runs'], {}, limit),
    async invocations({ node, operation, ...request }) {
      const run = await runOf(request);
      return { run, invocations: await client.all(['runs', run.id, 'invocations'], { node, operation }) };
    },
    async *events({ node, operation, ...request }, { follow: live = false }) {
      yield* client.events((await runOf(request)).id, { node, operation, follow: live });
    },
    listLocations: () => client.all(['locations']),
    async checkLocations(names) {
      const all = await client.all<{ name: string; usable: boolean }>(['locations']);
      const chosen =
        names.length > 0 ? [...new Set(names)] : all.filter(({ usable }) => usable).map(({ name }) => name);
      return Promise.all(chosen.map((name) => client.json<LocationCheck>('POST', ['locations', name, 'check'])));
    },
    createToken: (name, role) => client.json('POST', ['tokens'], { body: { name, role } }),
    listTokens: () => client.all(['tokens']),
    revokeToken: (name) => client.json('DELETE', ['tokens', name]),
  };
  return backend;
}

async function sent(client: Client, path: unknown): Promise<SentCsar | undefined> {
  return typeof path === 'string' ? (await import('./send-files.js')).sendCsar(client, path) : undefined;
}

async function plan(client: Client, request: AnyChangeRequest): Promise<Change> {
  const given = request.plan && (await (await import('./send-files.js')).planWithCalled(request.plan));
  const csar = await sent(client, 'csar' in request && request.csar);
  const which = request.kind === 'run' ? { plan: given ?? request.name, name: undefined } : { plan: given };
  const body = { ...request, ...which, csar: csar?.id };
  const { revision, ...preview } = await client
    .json<Preview & { revision: number }>('POST', ['previews'], { body })
    .catch((error: unknown) => {
      throw error instanceof Refusal && csar ? new Refusal(csar.locate(error.diagnostics)) : error;
    });
  const starting = { body: { ...body, ifRevision: revision }, headers: { 'idempotency-key': randomUUID() } };
  return {
    preview: { ...preview, warnings: csar?.locate(preview.warnings) ?? preview.warnings },
    revision,
    start: async (live = {}) =>
      follow(client, await patiently(() => client.json<Run>('POST', ['runs'], starting)), live),
    discard: () => undefined,
  };
}

function follow(client: Client, { id, status }: Run, { onEvent, signal }: RunOptions, after = 0): RunHandle {
  if ((status as string) === 'queued') say('The server is busy, so this run is queued.');
  const cancel = (): void =>
    void client.json('POST', ['runs', id, 'cancel']).catch((error: unknown) => say(messageOf(error), 'red'));
  if (signal?.aborted) cancel();
  else signal?.addEventListener('abort', cancel);
  async function toTheEnd(): Promise<Run> {
    const events = client.events(id, {}, after);
    for (;;) {
      const { done, value } = await events.next();
      if (done) return value;
      onEvent?.(value);
    }
  }
  return { id, result: toTheEnd() };
}
