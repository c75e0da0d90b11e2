// A process for tests to kill: runs the same jobs in order every time it starts, and prints a line after each.
import { Readable } from 'node:stream';
import { openHosts } from '../../src/hosts/open-hosts.js';

const [access = '', count] = process.argv.slice(2);
const hosts = openHosts({ knownHosts: { read: async () => '', add: async () => {} } });
for (let step = 0; step < Number(count); step++) {
  const content = Buffer.alloc(step % 3 === 0 ? 1_000_000 : 50_000, step + 1);
  const { stdout } = await hosts.get(JSON.parse(access)).run({
    id: `step-${step}`,
    resumed: true,
    command: `echo ${step} >>trace; sleep 0.0${step % 4}; [ $(wc -c <file${step}) -eq ${content.length} ] && echo ${step}`,
    env: {},
    files: [{ path: `file${step}`, digest: `${step}`, size: content.length, open: () => Readable.from([content]) }],
    signal: new AbortController().signal,
    onOutput() {},
  });
  process.stdout.write(stdout);
}
await hosts.close();
