// A cluster of three servers on a real PostgreSQL and sshd, on loopback: what an operation costs, and a takeover.
import { randomBytes } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chains, count, Trace, UP, writeCsar } from './support/applications.js';
import { loadSources } from './support/load-sources.js';
import { inScratch, seconds, table, topoplan, write } from './support/measure.js';
import { childrenOf, demand, startServer } from './support/server.js';

const HOSTS = 100;
const PARTS = 10;
const QUIET_SECONDS = 10;
/** Instances are numbered within their application, and the trace needs each to be unique. */
const PER_HOST = 'TOPOPLAN_INSTANCE="${SSH_CONNECTION#* * } $TOPOPLAN_INSTANCE"';

/** Milliseconds of CPU of a process and its children, living or not. */
function cpuOf(pid) {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
    return [...ticks.map((tick) => tick * 10), ...childrenOf(pid).map(cpuOf)].reduce((sum, one) => sum + one);
  } catch {
    // It has just ended, and its parent counts it from now on.
    return 0;
  }
}

async function withCluster(folder, { postgres, pool }, work) {
  const url = await postgres.database();
  const env = { TOPOPLAN_DATABASE_URL: url, TOPOPLAN_KEY: randomBytes(32).toString('base64') };
  const servers = [];
  try {
    for (const name of ['a', 'b', 'c']) {
      write(join(folder, name, 'locations.yaml'), { lab: pool.location });
      servers.push(
        await startServer(join(folder, name), { env, token: servers[0]?.token, options: ['--log-level', 'error'] }),
      );
    }
    const trace = new Trace(folder);
    const command = (args, more) =>
      topoplan('', args, { env: { ...process.env, TOPOPLAN_HOME: join(folder, 'a'), ...env, ...more } });
    const upload = (csar) =>
      command(['deploy', csar, '-l', 'lab', '--dry-run'], {
        TOPOPLAN_SERVER: servers[0].url,
        TOPOPLAN_TOKEN: servers[0].token,
      });
    const deploy = (csar, index, server = servers[index % 3]) =>
      server.call('runs', { kind: 'deploy', csar, name: `app${index}`, location: 'lab' });
    const meters = async () => {
      const [database] = await postgres.query(
        url,
        `select pg_current_wal_lsn() - '0/0' as wal, pg_database_size(current_database()) as stored,
          txid_snapshot_xmax(txid_current_snapshot()) as commits,
          (select count(*) from pg_stat_activity where datname = current_database()) - 1 as connections`,
      );
      const serverCpu = servers.reduce((sum, { pid }) => sum + cpuOf(pid), 0);
      return { ...database, serverCpu, databaseCpu: cpuOf(postgres.pid), ms: performance.now() };
    };
    const spentOn = async (measured) => {
      const before = await meters();
      await measured();
      const after = await meters();
      return {
        ...Object.fromEntries(Object.keys(after).map((name) => [name, after[name] - before[name]])),
        connections: after.connections,
      };
    };
    await work({ url, servers, trace, command, upload, deploy, spentOn });
  } finally {
    await Promise.all(servers.map((server) => server.stop('SIGTERM')));
  }
}

const costs = (folder, lab) =>
  withCluster(folder, lab, async ({ servers, trace, command, upload, deploy, spentOn }) => {
    await upload(writeCsar(join(folder, 'chain'), trace, chains(1, PARTS), { script: PER_HOST }));
    const operations = HOSTS * PARTS * UP.length;
    const spent = await spentOn(() =>
      trace.expecting(operations, async () =>
        servers[0].finish(await Promise.all(count(HOSTS).map((n) => deploy('chain', n)))),
      ),
    );
    const each = (name, scale = 1) => (spent[name] / operations / scale).toFixed(2);
    table(
      `${HOSTS} runs of ${operations / HOSTS} operations: ${seconds(spent.ms / 1000)}, ${spent.connections} connections. Per operation:`,
      ['Server CPU', 'PostgreSQL CPU', 'Commits', 'WAL', 'Stored'],
      [
        [
          `${each('serverCpu')} ms`,
          `${each('databaseCpu')} ms`,
          each('commits'),
          `${each('wal', 1024)} KiB`,
          `${each('stored', 1024)} KiB`,
        ],
      ],
    );
    console.log(
      `\nMB of a server + its workers: ${servers.map((server) => server.megabytes().join(' + ')).join(', ')}`,
    );
    const file = join(folder, 'backup');
    const backup = await command(['backup', file]);
    const restore = await command(['restore', file], { TOPOPLAN_DATABASE_URL: await lab.postgres.database() });
    const size = `${(statSync(file).size / 2 ** 20).toFixed(1)} MiB`;
    console.log(`backup ${seconds(backup.seconds)} (${size}), restore ${seconds(restore.seconds)}`);
  });

const takeovers = (folder, lab) =>
  withCluster(folder, lab, async ({ url, servers, trace, upload, deploy, spentOn }) => {
    const gate = join(folder, 'gate');
    const script = `echo "$TOPOPLAN_INSTANCE" >> "$TRACE.begun"; while [ ! -e ${gate} ]; do sleep 1; done`;
    write(`${trace.path}.begun`, '');
    await upload(writeCsar(join(folder, 'held'), trace, chains(1, 1), { script, operations: ['start'] }));
    const quiet = async (runs) => {
      await sleep(QUIET_SECONDS * 1000);
      const spent = await spentOn(() => sleep(QUIET_SECONDS * 1000));
      return [runs, ...['serverCpu', 'databaseCpu', 'commits'].map((name) => (spent[name] / QUIET_SECONDS).toFixed(0))];
    };
    const idle = await quiet(0);
    const runs = await Promise.all(count(90).map((n) => deploy('held', n)));
    while (trace.lines('.begun').length < runs.length) await sleep(100);
    table(
      'Per second, while scripts run:',
      ['Runs', 'Server CPU, ms', 'PostgreSQL CPU, ms', 'Commits'],
      [idle, await quiet(runs.length)],
    );

    const heir = servers[2];
    for (const [index, signal] of ['SIGKILL', 'SIGSTOP'].entries()) {
      const pids = [...childrenOf(servers[index].pid), servers[index].pid].map(Number);
      const owned = () =>
        lab.postgres.query(url, 'select count(*)::int from topoplan.applications where owner_pid = any($1)', [pids]);
      const [{ count: lost }] = await owned();
      const began = performance.now();
      for (const pid of pids) process.kill(pid, signal);
      while ((await owned())[0].count > 0) await sleep(100);
      console.log(
        `${signal}: all ${lost} runs of a server had a new owner after ${seconds((performance.now() - began) / 1000)}`,
      );
      if (signal === 'SIGSTOP') for (const pid of pids) process.kill(pid, 'SIGCONT');
    }
    write(gate, '');
    await heir.finish(runs);
    demand(trace.lines('.begun').length === runs.length, 'A script ran twice');
  });

await inScratch(async (folder) => {
  const { startPostgres, startSshdPool } = await loadSources(folder, {
    startPostgres: 'test/support/postgres.ts',
    startSshdPool: 'test/support/sshd.ts',
  });
  const lab = { postgres: await startPostgres(), pool: await startSshdPool(HOSTS) };
  try {
    await costs(join(folder, 'costs'), lab);
    await takeovers(join(folder, 'takeovers'), lab);
  } finally {
    await Promise.all([lab.postgres.stop(), lab.pool.stop()]);
  }
});
