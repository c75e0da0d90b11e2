import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { definitions } from '../../src/hosts/protocol.js';
import { JobRequests } from '../../src/hosts/requests.js';
import { quote } from '../../src/hosts/shell-text.js';
import { folderWith } from '../support/csar-files.js';
import { eventually } from '../support/eventually.js';
import { itRunsJobs } from './job-behaviour.js';
import { job, testHosts, waitFor } from './jobs.js';

afterEach(() => void vi.unstubAllEnvs());

describe('a local host', () => {
  itRunsJobs(async () => {
    const home = join(folderWith(), "a host's home");
    mkdirSync(home);
    return { access: { transport: 'local', home }, home };
  });

  it('runs scripts of many hosts side by side', async () => {
    const [hosts, folder] = [testHosts(), folderWith()];
    const runs = Array.from({ length: 40 }, (_, index) =>
      hosts
        .get({ transport: 'local', home: join(folder, `host${index}`) })
        .run(job(`: >../up${index}; sleep 1; ${waitFor('../go')}; echo ${index}`)),
    );
    await eventually(() => readdirSync(folder).length).toBe(80);
    writeFileSync(join(folder, 'go'), '');
    expect((await Promise.all(runs)).map(({ stdout }) => Number(stdout))).toEqual([...runs.keys()]);
  });

  it("hides the orchestrator's own settings from scripts", async () => {
    vi.stubEnv('TOPOPLAN_TOKEN', 'secret');
    const host = testHosts().get({ transport: 'local', home: folderWith() });
    expect((await host.run(job('echo "[$TOPOPLAN_TOKEN]"'))).stdout).toBe('[]\n');
  });

  it('does nothing with a request that is cut short anywhere', () => {
    const home = folderWith();
    const request = new JobRequests(quote(home), 'cut').start('0', job('echo >ran', { env: { A: 'b\nc' } }), false, []);
    const send = (text: string) => spawnSync('sh', { input: `${definitions('part', 'end')}\n${text}` });
    for (let length = 1; length < request.lastIndexOf('}'); length += 9) send(request.slice(0, length));
    expect(readdirSync(home)).toEqual([]);
    send(request);
    expect(existsSync(join(home, 'ran'))).toBe(true);
  });
});
