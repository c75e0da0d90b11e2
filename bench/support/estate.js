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
const USUAL = { wide: 100, shaped: 30, applications: 20, csars: 10, runs: 30, logLines: 10_000 };

const parts = (length, place) => count(length).map((index) => ({ name: `n${index}`, host: 'vm', ...place(index) }));
const before = (index, most) => count(Math.min(index, most)).map((back) => `n${index - 1 - back}`);
const ONE = parts(1, () => ({}));

export function zipOf(folder) {
  const zip = new yazl.ZipFile();
  for (const name of readdirSync(folder))
    zip.addReadStream(createReadStream(join(folder, name)), name, { compress: false });
  zip.end();
  return buffer(zip.outputStream);
}

/** While the file `gate` is away, `wide` and `copies` wait, and the operation of `veteran` fails. */
function shapes(scale, gate) {
  const shaped = USUAL.shaped * scale;
  const waiting = `until [ -e '${gate}' ]; do sleep 0.5; done`;
  return {
    wide: { nodes: parts(USUAL.wide * scale, (index) => ({ host: `vm${index % (5 * scale)}` })), script: waiting },
    chain: { nodes: parts(shaped, (index) => ({ host: `vm${index}`, needs: before(index, 1) })) },
    dense: { nodes: parts(shaped, (index) => ({ host: `vm${index % 10}`, needs: before(index, 10) })) },
    copies: { nodes: ONE, instances: shaped, script: waiting },
    chatty: {
      nodes: parts(2 * scale, () => ({})),
      script: `seq -f 'line %g of what a package manager might print' ${USUAL.logLines / 2}`,
    },
    crowd: { nodes: ONE, operations: [] },
    veteran: { nodes: ONE, script: `[ -e '${gate}' ] || exit 1` },
  };
}

/** The history is made through the library, which is quicker than asking a server. */
async function makeHistory(platform, csars, scale) {
  const finish = async (change) => {
    const { status } = await (await (await change).start()).result;
    demand(status === 'done', `A run is ${status}`);
  };
  const deploy = (csar, name) => finish(library.deploy(platform, { csar, name, location: 'local' }));
  for (const index of count(USUAL.applications * scale)) await deploy(csars.crowd, `crowd${index}`);
  await deploy(csars.veteran, 'veteran');
  for (const _ of count(USUAL.runs * scale))
    await finish(library.invoke(platform, { application: 'veteran', node: 'n0', operation: 'start' }));
}

/** Gives the id of the run that deployed each shape. */
async function deployShapes(server, csars, scale) {
  const upload = async (name, path) => server.call(`csars?name=${name}.csar`, await zipOf(path));
  for (const [name, path] of Object.entries(csars)) await upload(name, path);
  for (const index of count(USUAL.csars * scale)) await upload(`other${index}`, csars.crowd);
  const runs = {};
  for (const name of ['wide', 'chain', 'dense', 'copies', 'chatty']) runs[name] = (await server.deploy(name, name)).id;
  await server.finish(Object.values(runs).map((id) => ({ id })));
  return runs;
}

async function withEstate(folder, scale, work) {
  const [home, trace, gate] = [join(folder, 'home'), new Trace(folder), write(join(folder, 'gate'), '')];
  const csars = {};
  for (const [name, { nodes, ...options }] of Object.entries(shapes(scale, gate)))
    csars[name] = writeCsar(join(folder, name), trace, nodes, { operations: ['start'], ...options });
  const platform = await library.openPlatform({ home });
  let server;
  try {
    await makeHistory(platform, csars, scale);
    server = await startServer(home, { options: ['--opentosca-port', '0', '--opentosca-location', 'local'] });
    const runs = await deployShapes(server, csars, scale);
    await work({ folder, server, platform, scale, gate, runs, lastLine: USUAL.logLines / 2 });
  } finally {
    await platform.close();
    await server?.stop('SIGTERM');
  }
}

/** Runs `work` at both scales, and prints the milliseconds that it gave to `note(table, row, figure)`. */
export async function atBothScales(work) {
  const tables = new Map();
  const note = (title, row, figure) => {
    const rows = tables.get(title) ?? tables.set(title, new Map()).get(title);
    rows.set(row, [...(rows.get(row) ?? []), figure]);
  };
  for (const scale of SCALES)
    await inScratch((folder) => withEstate(folder, scale, (estate) => work({ ...estate, note })));
  const ms = (figure) => `${figure.toFixed(figure < 10 ? 1 : 0)} ms`;
  const { wide, shaped, applications, csars, runs, logLines } = USUAL;
  console.log(
    `\nUsual: ${wide} parts (wide); ${shaped} in a chain, with ten needs each (dense) or as instances of one node (copies); ` +
      `${applications} applications (crowd); ${csars} CSARs; ${runs} past runs (veteran); ${logLines} log lines (chatty).`,
  );
  for (const [title, rows] of tables) {
    const lines = [...rows].map(([row, [usual, large]]) => [
      row,
      ms(usual),
      ms(large),
      usual > 0 ? ratio(large / usual) : '',
    ]);
    table(title, ['What', 'Usual', 'Ten times', 'Growth'], lines);
  }
}
