// A server with much in its store, of many shapes. Every count is multiplied by the scale.
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createReadStream, readdirSync } from 'node:fs';
import yazl from 'yazl';
import * as library from '../../dist/index.js';
import { count, Trace, writeCsar } from './applications.js';
import { inScratch, ratio, table, write } from './measure.js';
import { demand, startServer } from './server.js';

const SCALES = [1, 10];
const USUAL = { wide: 100, shaped: 30, applications: 30, csars: 10, runs: 60, logLines: 10_000 };

const parts = (length, place) => count(length).map((index) => ({ name: `n${index}`, host: 'vm', ...place(index) }));
const before = (index, most) => count(Math.min(index, most)).map((back) => `n${index - 1 - back}`);
const ONE = parts(1, () => ({}));

export function zipOf(folder) {
  const zip = new yazl.ZipFile();
  for (const name of readdirSync(folder)) zip.addReadStream(createReadStream(join(folder, name)), name, { compress: false });
  zip.end();
  return buffer(zip.outputStream);
}

/** Each is in the catalogue and deployed, under its name. */
function shapes(scale, gate) {
  const shaped = USUAL.shaped * scale;
  return {
    wide: [parts(USUAL.wide * scale, (index) => ({ host: `vm${index % (5 * scale)}` }))],
    chain: [parts(shaped, (index) => ({ host: `vm${index}`, needs: before(index, 1) }))],
    dense: [parts(shaped, (index) => ({ host: `vm${index % 10}`, needs: before(index, 10) }))],
    copies: [ONE, { instances: shaped }],
    chatty: [ONE, { script: `seq -f 'line %g of what a package manager might print' ${USUAL.logLines * scale}` }],
    // Its operation fails until the gate is there, so that there is a run to resume.
    veteran: [ONE, { script: `[ -e '${gate}' ] || exit 1` }],
  };
}

async function fill(folder, server, platform, scale) {
  const [trace, gate] = [new Trace(folder), write(join(folder, 'gate'), '')];
  const csarOf = (name, nodes, options) => writeCsar(join(folder, name), trace, nodes, { operations: ['start'], ...options });
  const upload = async (name, path) => server.call(`csars?name=${name}.csar`, await zipOf(path));
  const finish = async (change) => {
    const { status } = await (await (await change).start()).result;
    demand(status === 'done', `A run is ${status}`);
  };

  const runs = {};
  for (const [name, shape] of Object.entries(shapes(scale, gate))) {
    await upload(name, csarOf(name, ...shape));
    runs[name] = await server.deploy(name, name);
  }
  const crowd = csarOf('crowd', ONE, { operations: [] });
  await upload('crowd', crowd);
  for (const index of count(USUAL.csars * scale)) await upload(`other${index}`, crowd);
  for (const index of count(USUAL.applications * scale))
    await finish(library.deploy(platform, { csar: crowd, name: `crowd${index}`, location: 'local' }));
  await server.finish(Object.values(runs));
  for (const _ of count(USUAL.runs * scale))
    await finish(library.invoke(platform, { application: 'veteran', node: 'n0', operation: 'start' }));
  return { gate, logLines: USUAL.logLines * scale, runs: Object.fromEntries(Object.entries(runs).map(([name, { id }]) => [name, id])) };
}

/** Runs `work` at both scales, and prints the milliseconds that it gave to `note(table, row, figure)`. */
export async function atBothScales(work) {
  const tables = new Map();
  const note = (title, row, figure) => {
    const rows = tables.get(title) ?? tables.set(title, new Map()).get(title);
    rows.set(row, [...(rows.get(row) ?? []), figure]);
  };
  for (const scale of SCALES) {
    await inScratch(async (folder) => {
      const home = join(folder, 'home');
      const server = await startServer(home, { options: ['--opentosca-port', '0', '--opentosca-location', 'local'] });
      const platform = await library.openPlatform({ home });
      try {
        await work({ ...(await fill(folder, server, platform, scale)), folder, server, platform, scale, note });
      } finally {
        await platform.close();
        await server.stop('SIGTERM');
      }
    });
  }
  const ms = (figure) => `${figure.toFixed(figure < 10 ? 1 : 0)} ms`;
  const { wide, shaped, applications, csars, runs, logLines } = USUAL;
  console.log(
    `\nUsual: ${wide} parts (wide); ${shaped} in a chain, with ten needs each (dense) or as instances of one node (copies); ` +
      `${applications} applications (crowd); ${csars} CSARs; ${runs} past runs (veteran); ${logLines} log lines (chatty).`,
  );
  for (const [title, rows] of tables) {
    const lines = [...rows].map(([row, [usual, large]]) => [row, ms(usual), ms(large), usual > 0 ? ratio(large / usual) : '']);
    table(title, ['What', 'Usual', 'Ten times', 'Growth'], lines);
  }
}
