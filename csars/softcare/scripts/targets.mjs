// Calls the services that connection.sh has listed in targets/, one file each.
import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';

const turns = new Map();

async function urlsOf(api) {
  // A file may be removed between the listing and the reading.
  const reading = (await readdir('targets')).map((name) => readFile(`targets/${name}`, 'utf8').catch(() => ''));
  const targets = (await Promise.all(reading)).map((line) => line.split(' '));
  return targets.filter(([name]) => name === api).map(([, url]) => url);
}

/** Like `fetch`. While it is under way it has a file in calls/, for which connection.sh waits. */
export async function call(api, options = {}) {
  const marker = `calls/${randomUUID()}`;
  await writeFile(marker, '');
  return callInTurn(api, options).finally(() => rm(marker, { force: true }));
}

/** The instances that offer `api` take turns, and one that is down is passed over. */
async function callInTurn(api, options) {
  const turn = turns.get(api) ?? 0;
  turns.set(api, turn + 1);
  const tried = new Set();
  for (;;) {
    const urls = (await urlsOf(api)).filter((url) => !tried.has(url));
    if (urls.length === 0) throw new Error(`No ${api} service answers.`);
    const url = urls[turn % urls.length];
    tried.add(url);
    try {
      return await fetch(url, { ...options, signal: AbortSignal.timeout(10_000) });
    } catch (error) {
      // A write that may have arrived must not be sent twice.
      if (options.body && error.cause?.code !== 'ECONNREFUSED') throw error;
    }
  }
}
