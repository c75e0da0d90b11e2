import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startProviders } from '../../scripts/sugarcrm/providers.js';
import { inPackage } from '../examples/examples.js';
import { type Cli, scratchCli } from '../support/cli.js';

const CSAR = inPackage('csars/sugarcrm');
const planFile = (name: string) => inPackage(`plans/sugarcrm/${name}.bpmn`);

/** Writes a contact through the page, and looks for it with the database's own client on the other machine. */
async function expectWorking(cli: Cli) {
  const { Url } = await cli.json('outputs', 'sugarcrm');
  const contact = { name: "Zoë <b>O'Test</b>", email: 'zoe@example.org' };
  const page = await (await fetch(Url, { method: 'POST', body: new URLSearchParams(contact) })).text();
  expect(page).toContain('<td>Zoë &lt;b&gt;O&#039;Test&lt;/b&gt;</td>');
  expect(page).toContain('This is not SugarCRM');

  const query = 'hostname; mariadb --default-character-set=utf8mb4 -N -e "SELECT name, email FROM sugarcrm.contacts"';
  const { stdout } = await cli.run('invoke', 'sugarcrm', 'DbVM', 'runScript', '--input', `Script=${query}`);
  expect(stdout).toContain(`sugarcrm-db\n${contact.name}\t${contact.email}`);
  return Url;
}

async function pluginsUsed(cli: Cli): Promise<Record<string, string>> {
  const { invocations } = await cli.json('logs', 'sugarcrm', '--run', 1);
  return Object.fromEntries(invocations.map(({ label, operation, plugin }) => [`${label}.${operation}`, plugin]));
}

function isRouted(url: string): boolean {
  const gateway = new URL(url).hostname.replace(/\d+$/, '1');
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ address }) => address === gateway));
}

/** Runs a script until it prints something that matches. */
async function startUntil(pattern: RegExp, ...args: string[]) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  let said = '';
  const match = await new Promise<RegExpExecArray>((resolve, reject) => {
    child.on('close', () => reject(new Error(said)));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        const found = pattern.exec((said += text));
        if (found) resolve(found);
      });
    }
  });
  return { child, match, ended: async () => ({ status: (await closed)[0], said }) };
}

test('the demo deploys with the generated plan, and leaves nothing after Ctrl-C', async () => {
  const demo = await startUntil(/TOPOPLAN_HOME=(\S+) /, inPackage('scripts/sugarcrm.js'), planFile('generated'));
  const home = demo.match[1] ?? '';
  const cli = scratchCli();
  cli.env.TOPOPLAN_HOME = home;
  const url = await expectWorking(cli);
  expect(isRouted(url)).toBe(true);
  expect(await pluginsUsed(cli)).toMatchObject({
    'WebVM.createVM': 'soap',
    'DbVM.createVM': 'rest',
    'Apache.configure': 'ansible',
    'MySQL.configure': 'puppet',
    'PhpModule.install': 'shell',
    'AppToDB.connect': 'shell',
  });

  demo.child.kill('SIGINT');
  expect(await demo.ended()).toMatchObject({ status: 0, said: expect.stringContaining('The demo is removed.') });
  expect([isRouted(url), existsSync(home), existsSync('/etc/sugarcrm')]).toEqual([false, false, false]);
});

test('machines and their network go with a provider that is killed', async () => {
  const program = `
    const { startProviders } = await import(${JSON.stringify(inPackage('scripts/sugarcrm/providers.js'))});
    const machine = (await startProviders()).clouds.rest.create('doomed-' + process.pid);
    await machine.booted;
    console.log('http://' + machine.login.address + '/');`;
  const { child, match } = await startUntil(/http:\S+\//, '--input-type=module', '-e', program);
  const running = async () => (await once(spawn('pgrep', ['-f', `boot.sh doomed-${child.pid} `]), 'close'))[0] === 0;
  expect([isRouted(match[0]), await running()]).toEqual([true, true]);
  child.kill('SIGKILL');
  await expect.poll(async () => [isRouted(match[0]), await running()], { timeout: 30_000 }).toEqual([false, false]);
});

describe('with the providers running', () => {
  let providers: Awaited<ReturnType<typeof startProviders>>;
  beforeAll(async () => {
    providers = await startProviders();
  });
  afterEach(() => Promise.all([providers.clouds.soap.close(), providers.clouds.rest.close()]));
  afterAll(() => providers.close());
  const machines = () =>
    [providers.clouds.soap, providers.clouds.rest].map((cloud) => cloud.list().map(({ name }) => name));

  async function expectDeploys(cli: Cli, csar: string, plan: string, DBPassword: string) {
    const inputs = cli.write('inputs.json', { ...providers.inputs, DBPassword });
    await cli.run('deploy', csar, '--name', 'sugarcrm', '--plan', planFile(plan), '--inputs', inputs, '--allow-local');
    expect(machines()).toEqual([['sugarcrm-web'], ['sugarcrm-db']]);
    await expectWorking(cli);
    const plugins = await pluginsUsed(cli);
    expect((await cli.run('logs', 'sugarcrm', '--run', 1, '--json')).stdout).not.toMatch(/s3cret|PRIVATE KEY/);
    await cli.run('undeploy', 'sugarcrm', '--yes');
    expect(machines()).toEqual([[], []]);
    return plugins;
  }

  test('the plan in the original style deploys through the wrapper', async () => {
    const plugins = await expectDeploys(scratchCli(), CSAR, 'original', 'plain-s3cret');
    expect(new Set(Object.values(plugins))).toEqual(new Set(['soap', 'rest', 'native']));
  });

  test('the drawn plan deploys, and the same file does after a script is exchanged for a playbook', async () => {
    const password = `s3cret '"\\ $HOME é`;
    const before = await expectDeploys(scratchCli(), CSAR, 'drawn', password);
    expect(before['PhpModule.install']).toBe('shell');

    const cli = scratchCli();
    const exchanged = join(cli.folder, 'sugarcrm');
    cpSync(CSAR, exchanged, { recursive: true });
    const file = join(exchanged, 'Definitions/Implementations.tosca');
    const script = 'artifactType="base:ScriptArtifact" artifactRef="sugar:PhpInstall"';
    const playbook = 'artifactType="sugar:Ansible" artifactRef="sugar:PhpInstallPlaybook"';
    cli.write(file, readFileSync(file, 'utf8').replace(script, playbook));

    expect((await cli.run('plan', exchanged)).stdout).toBe(readFileSync(planFile('generated'), 'utf8'));
    const after = await expectDeploys(cli, exchanged, 'drawn', password);
    expect(after).toEqual({ ...before, 'PhpModule.install': 'ansible' });
  }, 600_000);

  test('neither provider makes a machine without its token, or with a bad name', async () => {
    const { SoapEndpoint, SoapToken, RestEndpoint, RestToken } = providers.inputs;
    const post = (url: string, token: string, body: string) =>
      fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
    const rest = (token: string, name: string) => post(`${RestEndpoint}/machines`, token, JSON.stringify({ name }));
    const soap = (token: string, name: string) =>
      post(
        SoapEndpoint,
        token,
        `<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>
          <createVM xmlns="urn:topoplan:sugarcrm:cloud"><VMName>${name}</VMName></createVM></Body></Envelope>`,
      );
    expect([(await rest(SoapToken, 'vm')).status, (await soap(RestToken, 'vm')).status]).toEqual([401, 401]);
    for (const answer of [await rest(RestToken, 'a b'), await soap(SoapToken, 'a b')]) {
      expect([answer.ok, await answer.text()]).toEqual([false, expect.stringContaining('A name has')]);
    }
    expect(machines()).toEqual([[], []]);
  });
});
