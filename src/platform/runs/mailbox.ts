import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../../engine/contract.js';
import { applicationById } from '../../store/applications.js';
import { openRequests, postRequest, readReply, replyTo, withdrawRequest } from '../../store/requests.js';
import type { Store } from '../../store/store.js';
import { type Diagnostic, Refusal } from '../../tosca/diagnostics.js';

export const POLL_MS = 100;

/** What another process may ask of the one that runs a run. It names the run, so that it cannot hit a later one. */
export type Request = { run: string } & ({ kind: 'cancel' } | { kind: 'answer'; answer: Answer });

interface Reply {
  refused: Diagnostic[];
}

/** Serves the requests for a run until `signal` aborts. */
export async function serveRequests(
  store: Store,
  run: { id: string; application: string },
  handle: (request: Request) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    // A failing store is reported by the run's own next write.
    for (const { id, body } of await openRequests<Request>(store, run.application).catch(() => [])) {
      if (body.run !== run.id) continue;
      const refused = await handle(body).then(
        () => [],
        (error: unknown) => (error instanceof Refusal ? error.diagnostics : undefined),
      );
      if (refused) await replyTo(store, id, { refused } satisfies Reply).catch(() => undefined);
    }
  }
}

/** True once the owner has done it. False if there is no owner any more, so the caller has to do it itself. */
export async function askOwner(store: Store, application: string, request: Request): Promise<boolean> {
  const id = await postRequest(store, application, request);
  try {
    for (;;) {
      const { owner, lastRun } = await applicationById(store, application);
      const reply = await readReply<Reply>(store, id);
      if (reply?.refused.length) throw new Refusal(reply.refused);
      if (reply) return true;
      if (!owner || lastRun !== request.run) return false;
      await sleep(POLL_MS / 2);
    }
  } finally {
    await withdrawRequest(store, id);
  }
}
