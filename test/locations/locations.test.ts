import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Driver, Leases, Tenant } from '../../src/locations/driver.js';
import { loadLocations } from '../../src/locations/locations.js';
import { type Diagnostic, refusal } from '../../src/tosca/diagnostics.js';
import { folderWith } from '../support/csar-files.js';

function memoryLeases(): Leases {
  const held = new Map<string, string>();
  const taken = () => new Set(held.values());
  return {
    async acquire(candidates, holder) {
      const host = held.get(holder) ?? candidates.find((candidate) => !taken().has(candidate));
      if (host) held.set(holder, host);
      return host;
    },
    release: async (holder) => void held.delete(holder),
    taken: async () => taken(),
  };
}

function load(text?: string | Buffer, drivers?: Driver[], home = folderWith()) {
  if (text !== undefined) writeFileSync(join(home, 'locations.yaml'), text);
  return loadLocations({ home, leases: memoryLeases(), drivers });
}

const problemsIn = (text: string | Buffer, drivers?: Driver[]): Promise<Diagnostic[]> =>
  load(text, drivers).then(
    () => [],
    (error) => error.diagnostics,
  );
const tenant = (token: string) => ({ token, instance: token }) as Tenant;

describe('the locations file', () => {
  it.each([undefined, '', '# nothing yet\n'])('leaves `local` when it is %j', async (text) => {
    expect((await load(text)).names()).toEqual(['local']);
  });

  it('reads a file saved on Windows, with shared settings', async () => {
    const locations = await load('\uFEFFa: &a { driver: ssh, hosts: [a] }\r\nb:\r\n  <<: *a\r\n  hosts: b\r\n');
    expect([locations.names(), locations.driverOf('b'), locations.has('c')]).toEqual([
      ['local', 'a', 'b'],
      'ssh',
      false,
    ]);
  });

  it('suggests the nearest name', async () => {
    await expect((await load('east: { driver: local }')).get('eats')).rejects.toThrow('Did you mean "east"?');
  });

  it('reports every problem with its line', async () => {
    const problems = await problemsIn(`lab:
  driver: ssh
  password: 1234
  hosts: [me@a, "b:99999", c, "C:22"]
  privatekeyfile: key
east: { driver: locl }
west: {}
local: { driver: ssh }`);
    expect(problems.map(({ line, message }) => `${line} ${message}`).sort()).toEqual(
      [
        /^3.*quotes/,
        /^4.*b:99999/,
        /^4.*goes in "user"/,
        /^4.*twice/,
        /^5.*"privateKeyFile"/,
        /^6.*"local"/,
        /^7.*needs a driver/,
        /^8.*built in/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(problems.every(({ file }) => file?.endsWith('locations.yaml'))).toBe(true);
  });

  it('names broken YAML without quoting it, and a wrong encoding', async () => {
    const problems = await problemsIn('a:\n  password: hunter2: x\n');
    expect(problems).toMatchObject([{ code: 'yaml-syntax', line: 2 }]);
    expect(JSON.stringify(problems)).not.toContain('hunter2');
    expect(await problemsIn(Buffer.from('a: {}', 'utf16le'))).toMatchObject([{ code: 'bad-encoding' }]);
    expect(await problemsIn('- a')).toMatchObject([{ code: 'bad-location' }]);
  });

  it("gives a position to another driver's refusal", async () => {
    const driver = { name: 'cloud', create: () => Promise.reject(refusal('no-region', 'Give a region.')) };
    expect(await problemsIn('\nsky: { driver: cloud }', [driver])).toMatchObject([{ code: 'no-region', line: 2 }]);
  });
});

describe('the local driver', () => {
  it('gives each tenant a folder, until it is released', async () => {
    const home = folderWith();
    const local = await (await load(undefined, [], home)).get('local');
    const folder = join(home, 'hosts', 'one');
    const allocation = await local.obtain(tenant('one'));
    expect(allocation).toEqual({
      access: { transport: 'local', home: folder },
      attributes: { public_address: '127.0.0.1', private_address: '127.0.0.1' },
    });
    expect(await local.obtain(tenant('one'))).toEqual(allocation);
    await local.obtain(tenant('two'));
    mkdirSync(join(folder, 'cache'), { mode: 0o500 });
    await local.release(tenant('one'));
    await local.release(tenant('one'), allocation);
    expect([existsSync(folder), existsSync(join(home, 'hosts', 'two'))]).toEqual([false, true]);
  });
});

describe('the ssh driver', () => {
  it('leases each host to one tenant', async () => {
    const locations = await load(`
lab: { driver: ssh, user: deploy, privateKeyFile: ~/key, passphraseEnv: PHRASE, sudo: true, hosts: ["a:2222", "::1", "[::1]:23"] }
again: { driver: ssh, port: 2222, hosts: [A] }`);
    const [lab, again] = [await locations.get('lab'), await locations.get('again')];
    const first = await lab.obtain(tenant('one'));
    expect(first).toStrictEqual({
      access: {
        transport: 'ssh',
        address: 'a',
        port: 2222,
        user: 'deploy',
        privateKeyFile: join(homedir(), 'key'),
        passphraseEnv: 'PHRASE',
        sudo: true,
      },
      attributes: { public_address: 'a', private_address: 'a' },
    });
    expect(await lab.obtain(tenant('one'))).toEqual(first);
    expect([await lab.vacancies?.(), await again.vacancies?.()]).toEqual([2, 0]);
    expect((await lab.obtain(tenant('two'))).access).toMatchObject({ address: '::1', port: 22 });
    expect((await lab.obtain(tenant('three'))).access).toMatchObject({ address: '::1', port: 23 });
    await expect(lab.obtain(tenant('four'))).rejects.toMatchObject({ code: 'location-full' });
    await lab.release(tenant('one'));
    expect(await lab.obtain(tenant('four'))).toEqual(first);
  });

  it('leases a host that was given back dead last, until it has served again', async () => {
    const lab = await (await load('lab: { driver: ssh, hosts: [a, b] }')).get('lab');
    const hostOf = async (name: string) => (await lab.obtain(tenant(name))).attributes.public_address;
    await hostOf('one');
    await lab.release({ ...tenant('one'), lost: true });
    expect([await lab.vacancies?.(), await hostOf('two'), await hostOf('three')]).toEqual([2, 'b', 'a']);
    for (const name of ['two', 'three']) await lab.release(tenant(name));
    expect(await hostOf('four')).toBe('a');
  });
});
