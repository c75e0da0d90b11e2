// The server under load, on loopback: many runs at once, many in a row, reads beside a large run, and kill -9.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Trace, writeCsar } from './support/applications.js';
import { inScratch, seconds, topoplan } from './support/measure.js';
import { demand, startServer } from './support/server.js';

const AT_ONCE = 200;
const IN_A_ROW = 1000;
const LARGE = 1000;
const MOST_READS = 20_000;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const since = (began) => (performance.now() - began) / 1000;

/** Gives `work` a server of its own, whose catalogue has the CSARs `small` and `large`. */
function withServer(work) {
  return inScratch(async (folder) => {
    const [home, trace] = [join(folder, 'home'), new Trace(folder)];
    const state = { server: await startServer(home), home, trace };
    try {
      const sizes = { small: [5, 1], large: [LARGE, 50] };
      for (const [name, [operations, hosts]] of Object.entries(sizes)) {
        const parts = times(operations, (index) => ({ name: `part${index}`, host: `vm${index % hosts}` }));
        const csar = writeCsar(join(folder, name), trace, parts, { operations: ['start'] });
        const env = { ...process.env, TOPOPLAN_SERVER: state.server.url, TOPOPLAN_TOKEN: state.server.token };
        await topoplan(home, ['deploy', csar, '--location', 'local', '--dry-run'], { env });
      }
      const figure = await work(state);
      console.log(figure);
    } finally {
      await state.server.stop('SIGTERM');
    }
  });
}

function demandOperations(trace, count) {
  demand(trace.lines().length === count, `${trace.lines().length} operations ran, not ${count}`);
}

async function atOnce({ server, trace }) {
  const began = performance.now();
  const runs = await Promise.all(times(AT_ONCE, (index) => server.deploy('small', `app${index}`)));
  const accepted = since(began);
  await server.finish(runs);
  demandOperations(trace, 5 * AT_ONCE);
  return `${AT_ONCE} five-operation runs at once: accepted in ${seconds(accepted)}, all done in ${seconds(since(began))}`;
}

async function inARow({ server, trace }) {
  const began = performance.now();
  const samples = [];
  for (let count = 1; count <= IN_A_ROW; count++) {
    const { status } = await server.deploy('small', `app${count}`, '?wait=280');
    demand(status === 'done', `A run is ${status}`);
    if (count % (IN_A_ROW / 5) === 0) samples.push(`${count}: ${server.megabytes().join(' + ')}`);
  }
  demandOperations(trace, 5 * IN_A_ROW);
  return `${IN_A_ROW} runs in a row: ${seconds(since(began))}; MB of server + workers after ${samples.join(', ')}`;
}

/** Reads from before the large plan is built until its run is over. */
async function reads({ server, trace }) {
  const small = await server.deploy('small', 'small', '?wait=280');
  let large;
  const starting = server.deploy('large', 'large').then((run) => (large = run));
  const taken = { 'a run': [], 'the application with all its instances': [] };
  let isOver = false;
  const keepReading = async (all, pause, pathOf) => {
    while (!isOver && all.length < MOST_READS) {
      const began = performance.now();
      const reply = await server.call(pathOf(large ?? small));
      all.push(performance.now() - began);
      isOver ||= reply.id !== small.id && reply.endedAt !== undefined;
      await sleep(pause);
    }
  };
  const [ofRun, ofApplication] = Object.values(taken);
  await Promise.all([
    keepReading(ofRun, 10, ({ id }) => `runs/${id}`),
    keepReading(ofApplication, 500, ({ application }) => `applications/${application}`),
  ]);
  await server.finish([await starting]);
  demandOperations(trace, 5 + LARGE);
  const figures = Object.entries(taken).map(([what, all]) => {
    const at = (share) => all.toSorted((a, b) => a - b)[Math.ceil(share * all.length) - 1].toFixed(1);
    return `${what} p50 ${at(0.5)} ms, p99 ${at(0.99)} ms (${all.length} reads)`;
  });
  return `Status while a ${LARGE}-operation plan is built and runs: ${figures.join('; ')}`;
}

async function killed(state) {
  const { server, home, trace } = state;
  const large = await server.deploy('large', 'large');
  const accepted = new Map();
  const requests = times(AT_ONCE, async (index) => {
    accepted.set(index, (await server.deploy('small', `app${index}`)).id);
    if (accepted.size === AT_ONCE / 2) await server.stop('SIGKILL');
  });
  await Promise.allSettled(requests);
  demand(accepted.size >= AT_ONCE / 2, 'The server was never killed');
  const done = trace.lines().length;

  const began = performance.now();
  const again = (state.server = await startServer(home, { token: server.token }));
  await again.finish([large, ...[...accepted.values()].map((id) => ({ id }))]);
  const recovered = since(began);
  // Those that got no answer are sent again, and must start one run each, whether or not they had been stored.
  const runs = await Promise.all(times(AT_ONCE, (index) => again.deploy('small', `app${index}`)));
  for (const [index, id] of accepted) demand(runs[index].id === id, 'A repeated request started another run');
  await again.finish(runs);
  const total = 5 * AT_ONCE + LARGE;
  demandOperations(trace, total);
  return `kill -9 after ${done} of ${total} operations: all ${accepted.size + 1} accepted runs done ${seconds(recovered)} later; no operation lost or repeated`;
}

const all = { atOnce, inARow, reads, killed };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all)) await withServer(all[name]);
