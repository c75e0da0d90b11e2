import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../../engine/contract.js';
import { applicationById } from '../../store/applications.js';
import { openRequests, postRequest, readReply, replyTo, withdrawRequest } from '../../store/requests.js';
import type { Store } from '../../store/store.js';
import { type Diagnostic, Refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { type Custody, takeCustody } from './custody.js';

export const POLL_MS = 100;

/** What another process may ask of the one that drives a run. */
export type Request = { kind: 'cancel' } | { kind: 'answer'; answer: Answer };

/** Each owner raises the revision, so a request reaches neither a later owner nor one who was replaced. */
type Letter = Request & { revision: number };

interface Reply {
  refused: Diagnostic[];
}

/** Serves the requests to this owner until `signal` aborts. */
export async function serveRequests(
  store: Store,
  { application, writer }: Custody,
  handle: (request: Request) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    // A failing store is reported by the run's own next write.
    for (const { id, body } of await openRequests<Letter>(store, application.id).catch(() => [])) {
      if (body.revision < application.revision) writer.defer((within) => withdrawRequest(within, id));
      if (body.revision !== application.revision || signal.aborted) continue;
      const refused = await handle(body).then(
        () => [],
        (error: unknown) => (error instanceof Refusal ? error.diagnostics : undefined),
      );
      // The reply shares a commit with the answer, so that a crash cannot make the asker give it twice.
      if (refused) writer.defer((within) => replyTo(within, id, { refused } satisfies Reply));
      await writer.flush().catch(() => undefined);
    }
  }
}

/** Has the owner do it, and gives nothing. If there is no owner, or none any more, gives custody instead. */
export async function askOwnerOrTake(platform: Platform, id: string, request: Request): Promise<Custody | undefined> {
  for (;;) {
    const { owner, revision } = await applicationById(platform.store, id);
    if (owner && (await askOwner(platform.store, id, { ...request, revision }))) return undefined;
    const custody = await takeCustody(platform, id).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.diagnostics[0]?.code !== 'busy') throw error;
    });
    if (custody) return custody;
  }
}

async function askOwner(store: Store, application: string, letter: Letter): Promise<boolean> {
  const id = await postRequest(store, application, letter);
  try {
    for (;;) {
      const { owner, revision } = await applicationById(store, application);
      const reply = await readReply<Reply>(store, id);
      if (reply?.refused.length) throw new Refusal(reply.refused);
      if (reply) return true;
      if (!owner || revision !== letter.revision) return false;
      await sleep(POLL_MS / 2);
    }
  } finally {
    await withdrawRequest(store, id);
  }
}
