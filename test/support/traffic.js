import { setTimeout as sleep } from 'node:timers/promises';

const PAUSE_MS = 10;

/**
 * Keeps reading Softcare's page and posting to its forum while `work` runs. Gives each request as
 * `{ ok, text, from, to }`, where `text` is that of a post and the times are in milliseconds.
 */
export async function trafficDuring(url, work) {
  const requests = [];
  let posts = 0;
  let over = false;
  async function client(posting) {
    while (!over) {
      const text = posting ? `post ${Date.now()}-${posts++}.` : undefined;
      const options = text && { method: 'POST', body: new URLSearchParams({ text }), redirect: 'manual' };
      const from = performance.now();
      const ok = await fetch(url, { ...options, signal: AbortSignal.timeout(30_000) })
        .then(async (response) => (await response.arrayBuffer()) && response.status < 400)
        .catch(() => false);
      requests.push({ ok, text, from, to: performance.now() });
      await sleep(PAUSE_MS);
    }
  }
  const clients = [true, true, false, false].map(client);
  try {
    await work();
  } finally {
    over = true;
    await Promise.all(clients);
  }
  return requests;
}
