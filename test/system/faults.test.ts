import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { commandLines, isRunning, job, lineIn, testHosts } from '../hosts/jobs.js';
import { jobFolders, kill } from '../recovery/rig.js';
import { BIN, scratchCli } from '../support/cli.js';
import { finishDespiteKills, randomMoment, seeded } from '../support/crashes.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';
import { startSshd } from '../support/sshd.js';
import { startTcpProxy } from '../support/tcp-proxy.js';

const IS_FULL = process.env.TOPOPLAN_FAULTS === 'full';
const WANTED = IS_FULL ? { kills: 200, drops: 50 } : { kills: 10, drops: 5 };
const SEED = Number(process.env.TOPOPLAN_SEED ?? 73_019);

/** Real SSH hosts in the location `lab`, each behind a proxy that can cut its connections. */
async function lab(count: number) {
  const cli = scratchCli();
  const hosts = await Promise.all(
    Array.from({ length: count }, async () => {
      const sshd = await startSshd();
      const proxy = await startTcpProxy({ port: sshd.port });
      onTestFinished(() => proxy.close().then(() => sshd.stop()));
      return { sshd, proxy };
    }),
  );
  const { privateKeyFile, user } = hosts[0].sshd;
  for (const { sshd } of hosts) writeFileSync(join(sshd.folder, 'client.pub'), readFileSync(`${privateKeyFile}.pub`));
  cli.locations({
    lab: { driver: 'ssh', user, privateKeyFile, hosts: hosts.map(({ proxy }) => `127.0.0.1:${proxy.port}`) },
  });
  return { cli, hosts, trace: probe(cli) };
}

it(
  `loses and doubles no operation over ${WANTED.kills} kills and ${WANTED.drops} dropped connections (seed ${SEED})`,
  async () => {
    const { cli, hosts, trace } = await lab(3);
    const random = seeded(SEED);
    const pause = 0.1;
    const csar = trace.csar(
      'csar',
      {
        db: { pause },
        cache: { pause },
        web: { pause, needs: ['db', 'cache'], links: ['add_target', 'remove_target'] },
      },
      { script: 'echo "note=$STEP" >>"$TOPOPLAN_OUTPUTS"' },
    );
    const [nodes, links] = [
      ['db', 'cache', 'web'],
      ['web>db', 'web>cache'],
    ];
    const done = { kills: 0, drops: 0, rounds: 0 };

    const dropSoon = async () => {
      const connected = () => hosts.filter(({ proxy }) => proxy.connections.open > 0);
      for (let look = 0; look < 50 && connected().length === 0; look++) await sleep(20);
      await sleep(random() * 300);
      const open = connected();
      if (open.length === 0) return;
      open[Math.floor(random() * open.length)].proxy.drop();
      done.drops++;
    };
    const moment = randomMoment(random, 900);
    const finish = async (...command: string[]) => {
      trace.clear();
      let left = 8;
      const kills = await finishDespiteKills(cli, 'app', command, (progress) => {
        if (random() < 0.7) void progress.then(dropSoon);
        return left-- > 0 ? moment(progress) : undefined;
      });
      done.kills += kills;
      expect(hosts.flatMap(({ sshd }) => jobFolders(sshd.home))).toEqual([]);
    };

    for (; done.kills < WANTED.kills || done.drops < WANTED.drops; done.rounds++) {
      await finish('deploy', csar, '--name', 'app', '--location', 'lab');
      trace.expectRan([...stepsOf(nodes, UP), ...stepsOf(links, ['add_target'])]);
      trace.expectOrder(...stepsOf(['db'], UP), 'web.start');
      expect((await cli.json('status', 'app')).nodes).toEqual(
        expect.arrayContaining(
          nodes.map((node) =>
            expect.objectContaining({
              node,
              state: 'started',
              attributes: expect.objectContaining({ note: `${node}.start` }),
            }),
          ),
        ),
      );
      await finish('undeploy', 'app', '--yes');
      trace.expectRan([...stepsOf(nodes, DOWN), ...stepsOf(links, ['remove_target'])]);
      trace.expectOrder('web.stop', ...stepsOf(['db'], DOWN));
    }
    console.log(done);
  },
  IS_FULL ? 3_600_000 : undefined,
);

it('gets over a connection that drops while its session opens', async () => {
  const [{ sshd, proxy }] = (await lab(1)).hosts;
  for (const bytes of [1000, 2000, 3000, 5000]) {
    proxy.dropAfter(bytes);
    const before = proxy.connections.total;
    const { stdout } = await testHosts()
      .get({ ...sshd.access, port: proxy.port })
      .run(job('echo up'));
    expect([stdout, proxy.connections.total - before]).toEqual(['up\n', 2]);
  }
});

it('says that a script may still run while its host is away, and ends it once the host is back', async () => {
  const { cli, hosts, trace } = await lab(1);
  const [{ proxy }] = hosts;
  const script = '[ -e "$TRACE.child" ] || { sleep 120 & echo $! >"$TRACE.child"; wait; }';
  const secret = `canary-${proxy.port}-${process.pid}`;
  // The path of an artifact takes a question to the host, ahead of the script itself.
  const inputs = {
    password: secret,
    file: { get_artifact: ['SELF', 'data'] },
    TRACE: join(cli.folder, 'trace'),
    STEP: 'web.create',
    PAUSE: '0',
  };
  const template = {
    artifacts: { data: { type: 'tosca.artifacts.File', file: 'record.sh' } },
    interfaces: { Standard: { operations: { create: { implementation: 'record.sh', inputs } } } },
  };
  const owner = cli.start('deploy', trace.csar('csar', { web: { template } }, { script }), '-n', 'app', '-l', 'lab');
  const child = await lineIn(join(cli.folder, 'trace.child'));
  expect(commandLines()).not.toContain(secret);
  await kill(owner);

  proxy.refusing = true;
  const { failures } = JSON.parse((await cli.exits(1, 'resume', 'app', '--json')).stdout);
  expect(failures).toMatchObject([{ outcome: 'pending' }]);
  expect(isRunning(child)).toBe(true);
  proxy.refusing = false;
  await cli.run('cancel', 'app');
  expect(isRunning(child)).toBe(false);
  trace.expectRan(['web.create']);
  await cli.run('resume', 'app');
  trace.expectRan(['web.create', 'web.create']);
});

it('runs a script that prints 1 GB in bounded memory and log', async () => {
  const { cli, trace } = await lab(1);
  const script = '[ $STEP != web.create ] || { yes 0123456789abcdef | head -c 1000000000; echo last; }';
  trace.hold('web.configure');
  const owner = cli.start('deploy', trace.csar('csar', { web: {} }, { script }), '-n', 'app', '-l', 'lab');
  await expect.poll(trace.begun, { timeout: 120_000 }).toContain('web.configure');
  const [, peakKiB] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${owner.pid}/status`, 'utf8'))!;
  trace.hold('web.configure', false);
  expect((await owner.finished).status).toBe(0);
  expect(Number(peakKiB)).toBeLessThan(300 * 1024);
  const [{ log }] = (await cli.json('logs', 'app', '--node', 'web', '--operation', 'create')).invocations;
  expect(log).toMatch(/left out][^]*last\n$/);
  expect(log.length).toBeLessThan(1_065_000);
});

it('fails cleanly on a full disk, and resumes once there is room', async () => {
  const { cli, trace } = await lab(1);
  // A limit on the size of files fails the store's writes as a full disk does, and needs no mount.
  const script = '[ $STEP != web.configure ] || yes 0123456789abcdef | head -c 900000';
  const csar = trace.csar('csar', { web: {} }, { script });
  const words = [
    '-c',
    'ulimit -f 1600; exec "$@"',
    'sh',
    process.execPath,
    BIN,
    'deploy',
    csar,
    '-n',
    'app',
    '-l',
    'lab',
  ];
  const failed = await promisify(execFile)('sh', words, { env: cli.env }).catch((error) => error);
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk is full.*resumed\.\n$/) });
  trace.expectRan(['web.create', 'web.configure']);
  expect((await cli.json('status', 'app')).state).toBe('interrupted');
  await cli.run('resume', 'app');
  trace.expectRan(stepsOf(['web'], UP));
});
