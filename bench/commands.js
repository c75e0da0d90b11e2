// The commands that run no operation, and planning through the library.
import { join } from 'node:path';
import * as library from '../dist/index.js';
import { chains, count, graph, Trace, writeCsar } from './support/applications.js';
import { loadSources } from './support/load-sources.js';
import { inScratch, ratio, seconds, sideBySide, table, timed, topoplan } from './support/measure.js';

const LOCAL = ['--name', 'app', '--location', 'local'];
const milliseconds = (value) => `${Math.round(value * 1000)} ms`;

await inScratch(async (folder) => {
  const home = join(folder, 'home');
  const csar = writeCsar(join(folder, 'csar'), new Trace(folder), chains(3, 2));
  const plan = join(folder, 'plan.bpmn');
  await topoplan(home, ['deploy', csar, ...LOCAL]);
  await topoplan(home, ['plan', csar, '-o', plan]);
  const commands = (...all) => Object.fromEntries(all.map((args) => [args[0], () => topoplan(home, args)]));
  const { empty, ...times } = await sideBySide(
    {
      empty: () => timed(process.execPath, ['-e', '']),
      ...commands(
        ['--help'],
        ['list'],
        ['status', 'app'],
        ['outputs', 'app'],
        ['logs', 'app'],
        ['metrics', plan],
        ['validate', csar],
        ['plan', csar],
        ['invoke', 'app', 'h0p0', 'start'],
      ),
    },
    15,
  );
  const rows = Object.entries(times).map(([name, time]) => [name, milliseconds(time), ratio(time / empty)]);
  table(
    `Start-up (an empty Node process takes ${milliseconds(empty)})`,
    ['Command', 'Time', 'Of an empty process'],
    rows,
  );

  const busy = join(folder, 'busy');
  await topoplan(busy, ['deploy', csar, ...LOCAL]);
  await storeRuns(busy, 9999);
  const pastRuns = [];
  for (const args of [['list'], ['status', 'app']]) {
    const { few, many } = await sideBySide({ few: () => topoplan(home, args), many: () => topoplan(busy, args) }, 15);
    pastRuns.push([args[0], milliseconds(few), milliseconds(many)]);
  }
  table('With past runs stored', ['Command', 'Under 20 runs', '10,000 runs'], pastRuns);
});

async function storeRuns(home, runs) {
  const platform = await library.openPlatform({ home });
  for (const _ of count(runs)) {
    const change = await library.invoke(platform, { application: 'app', node: 'h0p0', operation: 'stop' });
    await (await change.start()).result;
  }
  await platform.close();
}

const rows = new Map();
for (const size of [250, 2500]) {
  await inScratch(async (folder) => {
    const note = (name, time) => rows.set(name, [...(rows.get(name) ?? []), time]);
    const home = join(folder, 'home');
    const trace = new Trace(folder);
    const version = (name, parts) => writeCsar(join(folder, name), trace, parts);
    const parts = graph(size, 3);
    const csar = version('csar', parts);
    const changed = version('changed', parts.with(-1, { ...parts.at(-1), revision: 2 }));
    const plan = join(folder, 'plan.bpmn');
    const run = async (name, ...args) => note(name, (await topoplan(home, args)).seconds);
    await run('validate', 'validate', csar);
    await run('plan, with its diagram', 'plan', csar, '-o', plan);
    await run('validate --plan', 'validate', csar, '--plan', plan);
    await run('metrics', 'metrics', plan);
    await run('deploy', 'deploy', csar, ...LOCAL);
    for (const command of ['status', 'logs']) await run(command, command, 'app');
    await run('invoke', 'invoke', 'app', 'n0', 'start');
    await run('update, one node changed', 'update', 'app', changed);
    await run('scale, one more instance', 'scale', 'app', 'n0', '2');
    note('Diff and plan of one change (the planner alone)', await planOneChange(folder, csar, changed));
    await run('undeploy', 'undeploy', 'app', '--yes');
  });
}
table(
  'Commands at two sizes',
  ['Command', '500 nodes', '5,000 nodes', 'Time'],
  [...rows].map(([name, [small, large]]) => [name, seconds(small), seconds(large), ratio(large / small)]),
);

/** The planner's own part of an update: from the model that runs and the new topology to the steps. */
async function planOneChange(folder, csar, changed) {
  const { plan, targetModel } = await loadSources(folder, {
    plan: 'src/planning/plan.ts',
    targetModel: 'src/model/target.ts',
  });
  const settings = { location: 'local', placements: {}, counts: {} };
  const releaseOf = async (path) => ({
    id: path,
    name: 'app',
    inputs: {},
    digests: {},
    ...(await library.readTopology(path)),
  });
  const [current, release] = [targetModel({ release: await releaseOf(csar), settings }), await releaseOf(changed)];
  const began = performance.now();
  const { steps } = plan(current, targetModel({ release, settings, current }));
  if (steps.length !== 2) throw new Error(`One change gave ${steps.length} steps`);
  return (performance.now() - began) / 1000;
}
