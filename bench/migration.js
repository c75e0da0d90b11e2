// Keeps requests flowing to Softcare's dashboard while its forum moves, and counts those that fail.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startCloudFoundry } from '../test/support/cloud-foundry/index.js';
import { trafficDuring } from '../test/support/traffic.js';
import { BIN, inScratch, seconds, table, topoplan, write } from './support/measure.js';

const SOFTCARE = join(import.meta.dirname, '../csars/softcare');
const MOVES = [
  ['Forum, machine to machine', 'forum=west'],
  ['Forum, machine to platform', 'forum=paas'],
  ['Forum, platform to machine', 'forum=east'],
  ["Forum's database", 'forum_db=west'],
];

/** From the sending of the first request that failed to the end of the last. */
function downtime(failed) {
  return failed.length === 0 ? 0 : (failed.at(-1).to - failed.toSorted((a, b) => a.from - b.from)[0].from) / 1000;
}

async function measure(home, strategy, [name, placement]) {
  const env = { ...process.env, TOPOPLAN_HOME: home };
  const url = (await promisify(execFile)(process.execPath, [BIN, 'outputs', 'app', 'url'], { env })).stdout.trim();
  let run;
  const requests = await trafficDuring(url, async () => {
    run = await topoplan(home, ['migrate', 'app', placement, '--strategy', strategy, '--yes']);
  });
  const page = await (await fetch(url)).text();
  const failed = requests.filter(({ ok }) => !ok);
  const lost = requests.filter(({ ok, text }) => ok && text && !page.includes(text));
  // A database's writers have to pause, whatever the strategy.
  const mayFail = strategy === 'stop-first' || placement.startsWith('forum_db');
  if (lost.length > 0 || (failed.length > 0 && !mayFail)) process.exitCode = 1;
  return [name, strategy, seconds(run.seconds), requests.length, failed.length, seconds(downtime(failed)), lost.length];
}

const rows = [];
for (const strategy of ['start-first', 'stop-first']) {
  await inScratch(async (home) => {
    const cf = await startCloudFoundry();
    write(join(home, 'locations.yaml'), { east: { driver: 'local' }, west: { driver: 'local' }, paas: cf.location });
    try {
      await topoplan(home, ['deploy', SOFTCARE, '--name', 'app', '--location', 'east']);
      for (const move of MOVES) rows.push(await measure(home, strategy, move));
    } finally {
      await topoplan(home, ['undeploy', 'app', '--yes', '--force']).finally(() => cf.stop());
    }
  });
}
table(
  'Migration, with two clients reading and two posting (local hosts, and the Cloud Foundry stand-in)',
  ['Move', 'Strategy', 'Time', 'Requests', 'Failed', 'Downtime', 'Acknowledged posts lost'],
  rows,
);
if (process.exitCode) console.error('A post was lost, or start-first failed a request while the forum moved.');
