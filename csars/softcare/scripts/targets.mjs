// Calls the services that connection.sh has listed in targets/, one file each.
import { readdir, readFile } from 'node:fs/promises';

const turns = new Map();

async function urlsOf(api) {
  // A file may be removed between the listing and the reading.
  const reading = (await readdir('targets')).map((name) => readFile(`targets/${name}`, 'utf8').catch(() => ''));
  const targets = (await Promise.all(reading)).map((line) => line.split(' '));
  return targets.filter(([name]) => name === api).map(([, url]) => url);
}

/** Like `fetch`. The instances that offer `api` take turns, and one that is down is passed over. */
export async function call(api, options = {}) {
  const turn = turns.get(api) ?? 0;
  turns.set(api, turn + 1);
  const tried = new Set();
  for (;;) {
    const urls = (await urlsOf(api)).filter((url) => !tried.has(url));
    if (urls.length === 0) throw new Error(`No ${api} service answers.`);
    const url = urls[turn % urls.length];
    tried.add(url);
    try {
      return await fetch(url, { ...options, signal: AbortSignal.timeout(5000) });
    } catch (error) {
      // A write that may have arrived must not be sent twice.
      if (options.body && error.cause?.code !== 'ECONNREFUSED') throw error;
    }
  }
}
