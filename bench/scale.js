// How running grows with size, on the local driver.
import { rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { chains, graph, Trace, UP, writeCsar } from './support/applications.js';
import { inScratch, median, memory, ratio, seconds, table, topoplan, write } from './support/measure.js';

const LOCAL = ['--name', 'app', '--location', 'local'];
const cost = (result) => `${seconds(result.seconds)}, ${memory(result)}`;

function deploy(parts, operations, options) {
  return inScratch((folder) => {
    const trace = new Trace(folder);
    const csar = writeCsar(join(folder, 'csar'), trace, parts, options);
    return trace.expecting(operations, () => topoplan(join(folder, 'home'), ['deploy', csar, ...LOCAL]));
  });
}

const CREATE = { operations: ['create'] };
const independent = (parts) => parts.map((part) => ({ ...part, needs: [] }));
const growth = {
  'Hosts, one operation each': [120, (size) => deploy(chains(size, 1), size, CREATE)],
  'Operations on 20 hosts, all ready at once': [
    1000,
    (size) => deploy(independent(chains(20, size / 20)), size, CREATE),
  ],
  'Operations in one chain': [300, (size) => deploy(chains(1, size), size, CREATE)],
  'Instances of one node': [120, (size) => deploy(chains(1, 1), size, { ...CREATE, instances: size })],
  'Nodes with up to 20 dependencies each': [100, (size) => deploy(graph(size, 20), size, CREATE)],
  'Megabytes of one artifact': [
    20,
    (size) =>
      inScratch((folder) => {
        const trace = new Trace(folder);
        const more = { artifacts: { payload: { type: 'tosca.artifacts.File', file: 'payload.bin' } } };
        const csar = writeCsar(join(folder, 'csar'), trace, chains(1, 1), { ...CREATE, more });
        truncateSync(write(join(csar, 'payload.bin'), ''), size * 1e6);
        return trace.expecting(1, () => topoplan(join(folder, 'home'), ['deploy', csar, ...LOCAL]));
      }),
  ],
};
const rows = [];
for (const [name, [size, run]] of Object.entries(growth)) {
  const [small, large] = [await run(size), await run(10 * size)];
  rows.push([
    name,
    `${Number(size)}: ${cost(small)}`,
    `${10 * size}: ${cost(large)}`,
    ratio(large.seconds / small.seconds),
  ]);
}
table('Deploy at two sizes', ['What grows', 'Size', 'Ten times that', 'Time'], rows);

await inScratch(async (folder) => {
  const trace = new Trace(folder);
  const parts = chains(20, 500);
  parts.push({
    name: 'last',
    host: 'h0',
    needs: parts.filter(({ name }) => name.endsWith('p499')).map(({ name }) => name),
  });
  const blocker = write(join(folder, 'blocker'), '');
  const script = `[ "$TOPOPLAN_NODE" != last ] || [ ! -e ${blocker} ] || exit 1`;
  const home = join(folder, 'home');
  const run = await topoplan(
    home,
    ['deploy', writeCsar(join(folder, 'csar'), trace, parts, { ...CREATE, script }), ...LOCAL],
    { status: 1 },
  );
  rmSync(blocker);
  const resumed = await trace.expecting(1, () => topoplan(home, ['resume', 'app']));
  const stored = statSync(join(home, 'topoplan.db')).size / 1e6;
  console.log(
    `\n10,000 operations: ${cost(run)}, ${stored.toFixed(0)} MB stored. Resuming at the last one: ${cost(resumed)}.`,
  );
});

const ratios = [];
for (const size of [12, 16, 20]) {
  await inScratch(async (folder) => {
    const trace = new Trace(folder);
    const parts = graph(size, 3);
    const script = 'date +%s.%N >> "$TRACE.times"; sleep "$PAUSE"; date +%s.%N >> "$TRACE.times"';
    const csar = writeCsar(join(folder, 'csar'), trace, parts, { script });
    await trace.expecting(size * UP.length, () => topoplan(join(folder, 'home'), ['deploy', csar, ...LOCAL]));
    const ends = new Map();
    for (const { name, needs, pause } of parts)
      ends.set(name, Math.max(0, ...needs.map((one) => ends.get(one))) + UP.length * pause);
    const times = trace.lines('.times').map(Number);
    ratios.push((Math.max(...times) - Math.min(...times)) / Math.max(...ends.values()));
  });
}
console.log(
  `\nFrom the first operation to the last, a plan takes ${median(ratios).toFixed(3)} times its critical path.`,
);
