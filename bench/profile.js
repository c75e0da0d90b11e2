// Where the time of the peers' two workloads goes: by phase, and by what the main thread does meanwhile.
import { execFileSync } from 'node:child_process';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { chains, count, Trace, UP, writeCsar } from './support/applications.js';
import { homeFor, SHAPES, withLab } from './support/lab.js';
import { BIN, inScratch, table, timed } from './support/measure.js';
import { readSamples } from './support/samples.js';

const ROUNDS = 5;
const SAMPLE_MICROSECONDS = 500;

/** A sample counts for the first of these that its innermost known call belongs to. */
const USES = {
  Waiting: /^\(idle\)$/,
  'Garbage collection': /^\(garbage collector\)$/,
  Store: /src\/store\/|kysely|better-sqlite3/,
  Engine: /src\/engine\/|bpmn-engine|bpmn-elements|smqp/,
  SSH: /src\/hosts\/|node_modules\/ssh2\//,
  Other: /\/src\/|service-tasks\//,
};
const LOADING = 'Loading code';
const COLUMNS = [LOADING, ...Object.keys(USES)];

const clock = () => Number(process.hrtime.bigint()) / 1e6;
const isLoading = ({ stack }) => stack.some((file) => file.endsWith(BIN) || file.startsWith('node:internal/modules/'));

function useOf(sample) {
  if (isLoading(sample)) return LOADING;
  for (const file of sample.stack) {
    const use = Object.keys(USES).find((name) => USES[name].test(file));
    if (use) return use;
  }
  return 'Other';
}

/** Each phase with the time at which it ends. `scripts` are the times at which scripts wrote to the trace. */
function phasesOf(samples, scripts, ended) {
  const firstIn = (files) => samples.find((one) => !isLoading(one) && one.stack.some((file) => files.test(file))).at;
  return {
    'Starting Node': samples[0].at,
    'Loading, making the store': firstIn(/src\/tosca\/(yaml|archive)\/|js-yaml/),
    'Reading the CSAR': firstIn(/src\/(planning|bpmn)\/|node_modules\/(bpmn-)?moddle/),
    'Planning, writing and checking the plan': firstIn(
      /src\/store\/(csars|chunks|writer)|src\/platform\/runs\/session/,
    ),
    'Storing the run, leasing hosts': firstIn(/node_modules\/ssh2\//),
    'Connecting, up to the first script': scripts[0],
    'From the first script to the last': scripts.at(-1),
    'Cleaning up, exiting': ended,
  };
}

/** One deploy. Gives the milliseconds of each phase: in all, and by use. */
async function profile(home, csar, trace) {
  const file = join(home, 'deploy.cpuprofile');
  const profiler = ['--cpu-prof', `--cpu-prof-interval=${SAMPLE_MICROSECONDS}`, '--cpu-prof-name=deploy.cpuprofile'];
  const scripts = [];
  const watcher = watch(trace.path, () => scripts.push(clock()));
  const began = clock();
  await timed(process.execPath, [...profiler, BIN, 'deploy', csar, '--location', 'lab'], {
    cwd: home,
    // Compiled code that another checkout left in the cache would carry that checkout's paths.
    env: { ...process.env, TOPOPLAN_HOME: home, XDG_CACHE_HOME: join(home, '../cache') },
  }).finally(() => watcher.close());
  const samples = readSamples(file);
  let from = began;
  // Writing the profile takes time too, so the last sample stands for the exit.
  return Object.entries(phasesOf(samples, scripts, samples.at(-1).at)).map(([name, to]) => {
    const within = samples.filter(({ at }) => at >= from && at < to);
    const uses = COLUMNS.map((use) => sum(within.filter((one) => useOf(one) === use).map(({ length }) => length)));
    const row = { name, times: [to - from, ...uses] };
    from = to;
    return row;
  });
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function totalOf(rows) {
  return { name: 'All', times: rows[0].times.map((_, column) => sum(rows.map(({ times }) => times[column]))) };
}

execFileSync(process.execPath, ['scripts/build.js', '--source-maps'], { cwd: join(import.meta.dirname, '..') });
await withLab(async (lab) => {
  for (const { name, hosts, parts } of SHAPES) {
    await inScratch(async (folder) => {
      const trace = new Trace(folder);
      const csar = writeCsar(join(folder, 'csar'), trace, chains(hosts, parts));
      const runs = [];
      for (const round of count(ROUNDS + 1)) {
        const home = homeFor(join(folder, `home${round}`), lab.login, lab.hosts.slice(0, hosts));
        const rows = await trace.expecting(hosts * parts * UP.length, () => profile(home, csar, trace));
        // The first round fills the cache of compiled code.
        if (round > 0) runs.push([...rows, totalOf(rows)]);
      }
      const middle = runs.toSorted((a, b) => a.at(-1).times[0] - b.at(-1).times[0])[Math.floor(ROUNDS / 2)];
      table(
        `${name}: milliseconds of the median run, which the profiler slows a little`,
        ['Phase', 'In all', ...COLUMNS],
        middle.map((row) => [row.name, ...row.times.map(Math.round)]),
      );
    });
  }
});
