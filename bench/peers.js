// topoplan, Ansible and bare ssh2 on the same work, over a real sshd on loopback.
import { join } from 'node:path';
import { chains, count, Trace, UP, writeCsar } from './support/applications.js';
import { homeFor, SHAPES, withLab } from './support/lab.js';
import { inScratch, ratio, seconds, sideBySide, table, timed, topoplan, write } from './support/measure.js';

const ROUNDS = 5;
const ROUND_TRIP_MS = 40;

function contenders(folder, login, hosts, parts) {
  const trace = new Trace(folder);
  const operations = parts * UP.length;
  const checked = (run) => (round) => trace.expecting(hosts.length * operations, () => run(round));
  const csar = writeCsar(join(folder, 'csar'), trace, chains(hosts.length, parts));
  const { user, privateKeyFile } = login;

  write(
    join(folder, 'inventory'),
    hosts.map(({ host, port }, index) => `h${index} ansible_host=${host} ansible_port=${port}\n`).join(''),
  );
  write(join(folder, 'append.sh'), `#!/bin/sh\necho "$1" >> ${trace.path}\n`);
  const ansible = (mode, task) => (round) => {
    const play = [
      {
        hosts: 'all',
        gather_facts: false,
        strategy: 'free',
        tasks: count(operations).map((step) => task(`{{ inventory_hostname }}.${step}`)),
      },
    ];
    // A new control path, so that every run connects afresh, as the others do.
    const control = `-o ControlMaster=auto -o ControlPersist=3s -o ControlPath=${folder}/${mode}${round}-%h-%p`;
    const env = {
      ...process.env,
      HOME: folder,
      LC_ALL: 'C.UTF-8',
      ANSIBLE_SSH_USETTY: '0',
      ANSIBLE_SSH_ARGS: `${control} -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=${folder}/known`,
    };
    const args = [
      '-i',
      'inventory',
      '-f',
      '20',
      '-u',
      user,
      '--private-key',
      privateKeyFile,
      write(join(folder, `${mode}.yml`), play),
    ];
    return timed('ansible-playbook', args, { cwd: folder, env });
  };

  const bare = JSON.stringify({ hosts, username: user, keyFile: privateKeyFile, operations, trace: trace.path });
  return {
    topoplan: checked((round) =>
      topoplan(homeFor(join(folder, `home${round}`), login, hosts), ['deploy', csar, '--location', 'lab']),
    ),
    ssh2: checked(() => timed(process.execPath, [join(import.meta.dirname, 'support/bare-ssh2.js'), bare])),
    raw: checked(ansible('raw', (line) => ({ raw: `echo ${line} >> ${trace.path}` }))),
    script: checked(ansible('script', (line) => ({ script: `append.sh ${line}` }))),
  };
}

await withLab(async ({ login, hosts: direct, startTcpProxy }) => {
  const proxies = await Promise.all(
    direct.map(({ host, port }) => startTcpProxy({ address: host, port, roundTripMs: ROUND_TRIP_MS })),
  );
  const delayed = proxies.map(({ port }) => ({ host: '127.0.0.1', port }));
  const measure = (hosts, parts, pick = (all) => all, rounds = ROUNDS) =>
    inScratch((folder) => sideBySide(pick(contenders(folder, login, hosts, parts)), rounds));

  try {
    const rows = [];
    for (const pool of [direct, delayed]) {
      const suffix = pool === delayed ? `, ${ROUND_TRIP_MS} ms round trip` : '';
      for (const { name, hosts, parts } of SHAPES) {
        const {
          topoplan: ours,
          ssh2,
          raw,
          script,
        } = await measure(pool.slice(0, hosts), parts, undefined, suffix ? 3 : ROUNDS);
        const peer = (time) => `${seconds(time)} (${ratio(time / ours)})`;
        rows.push([name + suffix, seconds(ours), peer(raw), peer(script), peer(ssh2)]);
      }
    }
    table(
      "Deploy over sshd (in brackets: the time as a multiple of topoplan's)",
      ['Work', 'topoplan', 'Ansible raw', 'Ansible script', 'Bare ssh2'],
      rows,
    );

    const alone = ({ topoplan: ours }) => ({ ours });
    const [short, long] = [
      await measure(delayed.slice(0, 1), 10, alone, 3),
      await measure(delayed.slice(0, 1), 40, alone, 3),
    ];
    const each = ((long.ours - short.ours) * 1000) / 90;
    console.log(
      `\nOnce connected, one more operation costs ${each.toFixed(0)} ms: ${(each / ROUND_TRIP_MS).toFixed(2)} round trips.`,
    );
  } finally {
    await Promise.all(proxies.map((proxy) => proxy.close()));
  }
});
