import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import type { HostAccess } from '../../src/hosts/host.js';
import { eventually } from '../support/eventually.js';
import { cancelling, commandLines, file, isRunning, job, lineIn, testHosts, textOf, waitFor } from './jobs.js';

/** What holds on every transport. `makeHost` gives a host with an empty home. */
export function itRunsJobs(makeHost: () => Promise<{ access: HostAccess; home: string }>) {
  async function setUp() {
    const { access, home } = await makeHost();
    const hosts = testHosts();
    const another = () => testHosts().get(access);
    return { hosts, host: hosts.get(access), another, home, at: (path: string) => join(home, path) };
  }

  it('returns the status, outputs and stdout, and logs both streams', async () => {
    const { host, home } = await setUp();
    let log = '';
    const command = 'pwd; echo "$HOME"; cat; echo oops >&2; echo a=1 >>"$TOPOPLAN_OUTPUTS"; exit 7';
    const result = await host.run(job(command, { onOutput: (text) => (log += text) }));
    expect(result).toEqual({ exitStatus: 7, outputs: 'a=1\n', stdout: `${home}\n${home}\n` });
    expect(log).toBe(`${home}\n${home}\noops\n`);
  });

  it('keeps any value text', async () => {
    const { host } = await setUp();
    const piece = fc.oneof(
      fc.constantFrom("'", '"', '\\', '\n', '\r', '$(echo x)', '`echo x`', '\n_TP_JOB\n', '\\\n', '%s', '\x01', 'Áĉ'),
      fc.string({ unit: 'binary' }).filter((text) => !text.includes('\0')),
    );
    const echoes = async (value: string) => {
      expect((await host.run(job('printf %s "$V"', { env: { V: value } }))).stdout).toBe(value);
    };
    await fc.assert(
      fc.asyncProperty(fc.array(piece), (pieces) => echoes(pieces.join(''))),
      { seed: 1, numRuns: 25 },
    );
    await echoes("é'\\".repeat(5000));
  });

  it('is not upset by the names of variables', async () => {
    const { host } = await setUp();
    const env = { PATH: '/nowhere', HOME: '/else', IFS: 'a', OPTIND: 'x', UID: 'x', 'a-b; exit 9': '', _tp_job: '/' };
    expect(await host.run(job('echo "$PATH $HOME"', { env }))).toMatchObject({ stdout: '/nowhere /else\n' });
  });

  it.each(['a\0b', 'x'.repeat(200_000)])('refuses value %# that no environment can hold', async (value) => {
    const { host } = await setUp();
    await expect(host.run(job('true', { env: { V: value } }))).rejects.toMatchObject({ code: 'bad-input' });
  });

  it('streams output, and keeps inputs out of process lists and its private folder', async () => {
    const { host, at } = await setUp();
    const canary = randomUUID();
    let log = '';
    const work = job(`echo one; ${waitFor('go')}; echo two; ${waitFor('end')}; touch plain; mkdir open`, {
      env: { PASSWORD: canary },
      onOutput: (text) => (log += text),
    });
    const running = host.run(work);
    await eventually(() => log).toBe('one\n');
    const folder = at(`.topoplan/jobs/${work.id}`);
    expect(commandLines()).not.toContain(canary);
    expect(readdirSync(folder).map((name) => textOf(join(folder, name)))).not.toContainEqual(
      expect.stringContaining(canary),
    );
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    writeFileSync(at('go'), '');
    await eventually(() => log).toBe('one\ntwo\n');
    writeFileSync(at('end'), '');
    expect((await running).stdout).toBe('one\ntwo\n');
    expect(statSync(at('plain')).mode & 0o777).toBe(statSync(at('go')).mode & 0o777);
  });

  it('delivers moderate output whole, and only both ends of a flood', async () => {
    const { host } = await setUp();
    let log = '';
    const onOutput = (text: string) => (log += text);
    await host.run(job('yes é€ | head -n 150000', { onOutput }));
    expect(log === 'é€\n'.repeat(150_000)).toBe(true);
    log = '';
    const { stdout } = await host.run(job('echo first; yes | head -c 50000000; echo last', { onOutput }));
    expect(log.length).toBeLessThan(3 * 2 ** 20);
    expect(/^first\n.*\[\d+ bytes left out].*last\n$/s.test(log)).toBe(true);
    expect(stdout.slice(-7)).toBe('y\nlast\n');
  });

  it('refuses oversized outputs', async () => {
    const { host } = await setUp();
    const running = host.run(job('yes a=1 | head -c 2000000 >"$TOPOPLAN_OUTPUTS"'));
    await expect(running).rejects.toMatchObject({ code: 'outputs-too-large' });
  });

  it('runs a job once, however many ask for it', async () => {
    const { another, at } = await setUp();
    const work = job('echo ran >>trace; sleep 0.3; echo done', { resumed: true });
    const results = await Promise.all([1, 2, 3, 4].map(() => another().run(work)));
    results.push(await another().run(work));
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(5).fill('done\n'));
    expect(textOf(at('trace'))).toBe('ran\n');
  });

  it('forgets the folder, but not that the job ran', async () => {
    const { hosts, host, another, at } = await setUp();
    const work = job('echo ran >>trace');
    await host.run(work);
    host.forget(work.id);
    await hosts.close();
    await expect(another().run(work)).rejects.toMatchObject({ outcome: 'unknown' });
    expect(readdirSync(at('.topoplan/jobs'))).toEqual([`${work.id}.claim`]);
    expect(textOf(at('trace'))).toBe('ran\n');
  });

  it('does not guess when the runner vanished, even if its process id is in use again', async () => {
    const { host, another, at } = await setUp();
    const work = job('echo $$ >>runner; sleep 60');
    const running = host.run(work);
    process.kill(-Number(await lineIn(at('runner'))), 'SIGKILL');
    await expect(running).rejects.toMatchObject({ outcome: 'unknown' });
    writeFileSync(at(`.topoplan/jobs/${work.id}.claim`), `${process.pid}\n`);
    await expect(another().run({ ...work, resumed: true })).rejects.toMatchObject({ outcome: 'unknown' });
  });

  it('starts a job only in a boot that is on record, since a restart may erase its claim', async () => {
    const { host, at } = await setUp();
    const saved: string[] = [];
    const saveBoot = async (boot: string) => void saved.push(boot + textOf(at('runs')));
    await host.run(job('echo ran >>runs', { boot: 'earlier', saveBoot }));
    expect(saved).toEqual([host.boot()]);
    await host.run(job('echo ran >>runs', { resumed: true, boot: host.boot(), saveBoot }));
    const doubtful = job('echo ran >>runs', { resumed: true, boot: 'earlier', saveBoot });
    await expect(host.run(doubtful)).rejects.toMatchObject({ outcome: 'unknown' });
    expect([saved.length, textOf(at('runs'))]).toEqual([1, 'ran\nran\n']);
  });

  it('reports the status of a script that signals its own group', async () => {
    const { host } = await setUp();
    expect(await host.run(job(`exec sh -c 'trap "exit 5" TERM; kill 0'`))).toMatchObject({ exitStatus: 5 });
  });

  it('ends the whole process group on abort, also what ignores TERM', async () => {
    const { host, at } = await setUp();
    const controller = new AbortController();
    const command = `sh -c 'trap "" TERM; echo $$ >child; exec sleep 60' & trap 'echo bye; exit 0' TERM; wait`;
    let log = '';
    const running = host.run(job(command, { signal: controller.signal, onOutput: (text) => (log += text) }));
    const child = await lineIn(at('child'));
    controller.abort();
    await expect(running).rejects.toMatchObject({ outcome: 'cancelled' });
    expect(isRunning(child)).toBe(false);
    expect(log).toBe('bye\n');
  });

  it('ends a script at its timeout', async () => {
    const { host, at } = await setUp();
    const running = host.run(job('sleep 60 & echo $! >child; wait', { timeoutSeconds: 1 }));
    await expect(running).rejects.toMatchObject({ code: 'timeout', outcome: 'failed' });
    expect(isRunning(await lineIn(at('child')))).toBe(false);
    expect(await host.run(job('true', { timeoutSeconds: 600 }))).toMatchObject({ exitStatus: 0 });
  });

  it('cancels from elsewhere a running job, and one that has yet to begin', async () => {
    const { host, another, at } = await setUp();
    const [begun, late] = [job('echo >begun; exec sleep 60'), job('echo >late')];
    const outcome = host.run(begun).catch((error) => error.outcome);
    await lineIn(at('begun'));
    for (const each of [begun, late]) {
      await expect(another().run(cancelling(each))).rejects.toMatchObject({ outcome: 'cancelled' });
    }
    expect(await outcome).toBe('cancelled');
    await expect(host.run(late)).rejects.toMatchObject({ outcome: 'cancelled' });
    await expect(host.run(job('echo >late', { signal: AbortSignal.abort() }))).rejects.toMatchObject({
      outcome: 'cancelled',
    });
    expect(existsSync(at('late'))).toBe(false);
  });

  it('keeps the result and the daemon of a finished script through cancel, clean-up and disconnect', async () => {
    const { hosts, host, at } = await setUp();
    const work = job(`sh -c '${waitFor('go')}; echo talk; echo alive >daemon; exec sleep 60' & echo $!`);
    const result = await host.run(work);
    onTestFinished(() => void process.kill(Number(result.stdout)));
    expect(await host.run({ ...work, resumed: true, signal: AbortSignal.abort() })).toEqual(result);
    host.forget(work.id);
    await hosts.close();
    writeFileSync(at('go'), '');
    expect(await lineIn(at('daemon'))).toBe('alive');
  });

  it('places files of any size, content and name, and fetches them back', async () => {
    const { host, at } = await setUp();
    const contents = {
      "-a b/it's\n$x%3A": randomBytes(40_000),
      empty: Buffer.alloc(0),
      "big/é'\n": randomBytes(3_000_000),
    };
    const many = Array.from({ length: 110 }, (_, index) => file(`many/${index}`, `${index}`.repeat(900)));
    const files = Object.entries(contents).map(([path, content]) => file(path, content));
    const tool = { ...file(at('bin/tool'), '#!/bin/sh\necho ran'), executable: true };
    expect(await host.run(job('bin/tool', { files: [...files, ...many, tool] }))).toMatchObject({ stdout: 'ran\n' });
    for (const [path, content] of Object.entries(contents)) {
      expect(readFileSync(at(path)).equals(content)).toBe(true);
      expect((await buffer(host.download(path))).equals(content)).toBe(true);
    }
    expect(readdirSync(at('many'))).toHaveLength(110);
    await expect(buffer(host.download('absent'))).rejects.toMatchObject({ code: 'transfer-failed' });
  });

  it('sends a file again only if it changed or is gone', async () => {
    const { host, another, at } = await setUp();
    const [small, large] = [file('small', 'one'), file('large', randomBytes(200_000))];
    const [smallReads, largeReads] = [vi.spyOn(small, 'open'), vi.spyOn(large, 'open')];
    await host.run(job('true', { files: [small] }));
    await host.run(job('echo edited >small', { files: [small, large] }));
    expect(smallReads).toHaveBeenCalledTimes(1);
    expect((await another().run(job('cat small; rm small', { files: [small, large] }))).stdout).toBe('edited\n');
    expect(largeReads).toHaveBeenCalledTimes(1);
    expect((await host.run(job('cat small', { files: [small] }))).stdout).toBe('one');
    await host.run(job('true', { files: [file('small', 'two')] }));
    expect(textOf(at('small'))).toBe('two');
    const pristine = { ...large, pristine: true };
    await host.run(job('true', { files: [pristine] }));
    expect(largeReads).toHaveBeenCalledTimes(1);
    await host.run(job('sleep 1; echo edited >large'));
    await host.run(job('true', { files: [pristine] }));
    expect(statSync(at('large')).size).toBe(large.size);
  });

  it('runs nothing if a file cannot be placed whole', async () => {
    const { host, at } = await setUp();
    writeFileSync(at('blocker'), '');
    const large = file('dir/large', randomBytes(200_000));
    const short = { ...large, open: () => Readable.from([Buffer.alloc(10)]) };
    for (const broken of [file('blocker/small', 'x'), { ...large, path: 'blocker/large' }, short]) {
      const running = host.run(job('echo >ran', { files: [broken] }));
      await expect(running).rejects.toMatchObject({ outcome: 'failed', message: expect.stringContaining(broken.path) });
    }
    expect(readdirSync(at('dir'))).toEqual([]);
    expect(existsSync(at('ran'))).toBe(false);
  });
}
