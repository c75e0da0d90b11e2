import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, copyFileSync, readFileSync, existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { attributeOutputs, cliWithSshd, findFile, given, lifecycle, yamlCsar, zipped } from '../plugins/tools/csars.js';
import { scratchCli } from '../support/cli.js';
import { folderWith } from '../support/csar-files.js';
import { makeKey } from '../support/sshd.js';
import { definitions, implementedType, LIFECYCLE, link, node, service } from '../support/tosca-xml.js';

const play = (tasks, hosts = 'all') => JSON.stringify([{ hosts, gather_facts: false, tasks }]);
const stats = (data) => ({ set_stats: { data } });

describe('Ansible', () => {
  it('deploys a template in the style of xOpera over SSH', async () => {
    const { cli, sshd, locate, onHost } = await cliWithSshd();
    const key = await makeKey(cli.write('my keys/readme', '').replace('readme', 'locked'), 'ed25519', 'open sesame');
    copyFileSync(`${key}.pub`, `${sshd.privateKeyFile}.pub`);
    locate({ privateKeyFile: key, passphrase: 'open sesame' });
    const marker = join(cli.folder, 'expanded');
    const fromHost = `{{ lookup('pipe', 'touch ${marker}') }}`;
    const csar = yamlCsar(
      {
        attributes: { said: { type: 'string' }, ports: { type: 'list' }, echoed: { type: 'string' } },
        artifacts: { page: { type: 'File', file: 'content/page.html' } },
        ...lifecycle({
          create: {
            implementation: { primary: 'playbooks/create.yaml', dependencies: ['content/site.conf.j2'] },
            inputs: given({
              site: { name: 'shop', ports: [80, 443] },
              sum: '{{ 1 + 2 }}',
              password: 'p{#w{{0rd',
              page: { get_artifact: ['SELF', 'page'] },
            }),
            outputs: { open: ['SELF', 'ports'] },
          },
          configure: {
            implementation: 'playbooks/configure.yaml',
            inputs: given({ said: { concat: ['<', { get_attribute: ['SELF', 'said'] }, '>'] } }),
          },
        }),
      },
      {
        'content/site.conf.j2':
          '{{ site.name }} {{ site.ports[1] + 1 }} {{ sum }} {{ password }} {{ inventory_hostname }}',
        'content/page.html': 'Hello',
        'playbooks/roles/site/tasks/main.yml': JSON.stringify([
          { copy: { src: '{{ page }}', dest: join(sshd.home, 'page.html') } },
        ]),
        'playbooks/create.yaml': play([
          { template: { src: 'site.conf.j2', dest: join(sshd.home, 'site.conf') } },
          { include_role: { name: 'site' } },
          { shell: 'cat ~/said; ps -eo args >~/processes', register: 'result' },
          stats({ said: '{{ result.stdout }}', open: '{{ site.ports }}' }),
        ]),
        'playbooks/configure.yaml': play([stats({ echoed: '{{ said }}' })], 'opera'),
      },
      { outputs: attributeOutputs('ports', 'echoed') },
    );
    cli.write(join(sshd.home, 'said'), fromHost);

    const refused = await cli.exits(1, 'deploy', csar, '--name', 'shop', '--location', 'lab');
    expect(refused.stderr).toContain('--allow-local');
    await cli.run('deploy', csar, '--name', 'shop', '--location', 'lab', '--allow-local');

    expect(onHost('site.conf')).toBe('shop 444 3 p{#w{{0rd opera');
    expect(onHost('page.html')).toBe('Hello');
    expect(await cli.json('outputs', 'shop')).toEqual({ ports: [80, 443], echoed: `<${fromHost}>` });
    expect(existsSync(marker)).toBe(false);
    expect(onHost('processes')).toContain('ansible-playbook');
    expect(onHost('processes')).not.toMatch(/w\{\{0rd|open sesame/);
    expect(findFile(cli, 'passphrase')).toBeUndefined();
  });

  it('logs in by password, becomes root, runs once though topoplan is killed, and checks the host key', async () => {
    // The account exists only in sshd's own mount namespace.
    const hash = execFileSync('openssl', ['passwd', '-6', '-stdin'], { input: 'a "pass" word' }).toString().trim();
    const etc = folderWith({
      passwd: `${readFileSync('/etc/passwd', 'utf8')}deploy:${hash}:54321:54321::/:/bin/sh\n`,
      sudoers: 'Defaults !pam_acct_mgmt, !fqdn\ndeploy ALL=(ALL) NOPASSWD: ALL\n',
    });
    const mounts = 'mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/sudoers" /etc/sudoers && exec "$@"';
    const { cli, sshd, onHost } = await cliWithSshd(
      { user: 'deploy', privateKeyFile: undefined, password: 'a "pass" word', sudo: true },
      { launcher: ['unshare', '--mount', 'sh', '-c', mounts, etc], settings: ['PasswordAuthentication yes'] },
    );
    chmodSync(sshd.folder, 0o755);
    chownSync(sshd.home, 54_321, 54_321);
    const csar = yamlCsar(lifecycle({ create: 'create.yml', modify: 'modify.yml' }), {
      'ansible.cfg': '[defaults]\nhost_key_checking = False\n',
      'create.yml': play([{ raw: `cd ${sshd.home}; id -u >>ran; until [ -e go ]; do sleep 0.1; done` }]),
      'modify.yml': play([{ shell: ': >"$TOPOPLAN_JOB/ssh/known_hosts"', delegate_to: 'localhost' }, { ping: {} }]),
    });
    const first = cli.start('deploy', csar, '--name', 'shop', '--location', 'lab', '--allow-local');
    await expect.poll(() => existsSync(join(sshd.home, 'ran')), { timeout: 60_000 }).toBe(true);
    first.kill('SIGKILL');
    await first.finished;
    cli.write(join(sshd.home, 'go'), '');
    await cli.run('resume', 'shop');
    expect(onHost('ran')).toBe('0\n');
    expect((await cli.exits(1, 'invoke', 'shop', 'app', 'modify')).stderr).toContain('Host key verification failed');
  });

  it("makes a machine from localhost, in the user's home", async () => {
    const { cli, sshd, onHost } = await cliWithSshd();
    cli.env.HOME = dirname(cli.write('user/cloud-address', '127.0.0.1'));
    cli.write('user/.ssh/config', 'Host *\n  Port 1\n');
    copyFileSync(sshd.privateKeyFile, join(cli.env.HOME, '.ssh/id_ed25519'));
    const csar = yamlCsar(
      lifecycle({ create: 'app.yaml' }),
      {
        'vm.yaml': play([
          { shell: 'cat ~/cloud-address', register: 'vm' },
          stats({ public_address: '{{ vm.stdout }}' }),
        ]),
        'app.yaml': play([{ shell: 'echo "$SSH_CONNECTION" >~/login' }]),
      },
      {
        types: { VM: { derived_from: 'Compute', ...lifecycle({ create: 'vm.yaml' }) } },
        nodes: { box: { type: 'VM', capabilities: { endpoint: { properties: { port: sshd.port } } } } },
      },
    );
    await cli.run('deploy', csar, '--allow-local');
    expect(onHost('login')).toContain(`127.0.0.1 ${sshd.port}`);
  });

  it('leaves a local host its own home, and fails where no play matches or a task fails', async () => {
    const cli = scratchCli();
    const csar = yamlCsar(lifecycle({ create: 'create.yml', modify: 'modify.yml', stop: 'stop.yml' }), {
      'create.yml': play([{ copy: { content: '{{ TOPOPLAN_NODE }}', dest: '~/made-by-ansible' } }]),
      'modify.yml': play([{ debug: {} }], 'webservers'),
      'stop.yml': play([{ fail: { msg: 'still busy' } }]),
    });
    await cli.run('deploy', csar, '--name', 'shop', '--location', 'local');
    expect(readdirSync(dirname(findFile(cli, 'made-by-ansible')))).toEqual(['.topoplan', 'made-by-ansible']);
    expect((await cli.exits(1, 'invoke', 'shop', 'app', 'modify')).stderr).toContain('No play matched a host');
    expect((await cli.exits(1, 'invoke', 'shop', 'app', 'stop', '--yes')).stderr).toContain('still busy');
  });

  it("runs OpenTOSCA's archive on the host, with no permission needed", async () => {
    const { cli, onHost } = await cliWithSshd();
    const values = {
      Playbook: 'base.yml',
      Variables: '--extra-vars "title={{Title}} port={{ Port }}" --skip-tags slow',
    };
    const type = implementedType('App', { [LIFECYCLE]: { install: ['Title', 'Port'] } }, { file: 'app.zip', values });
    const topology = node('Box', 'base:Server') + node('App', 'my:App', { Title: 'a" b={{ c }}', Port: 80 });
    const csar = folderWith({
      'Definitions/shop.tosca': definitions(
        type.replaceAll('my:WAR', 'my:Ansible') + service(topology + link('App', 'base:HostedOn', 'Box')),
      ),
      'app.zip': await zipped({
        'app/base.yml': play(
          [{ copy: { content: '{{ title }}:{{ port }}', dest: '~/installed' } }, { fail: {}, tags: ['slow'] }],
          'localhost',
        ),
      }),
    });
    await cli.run('deploy', csar, '--location', 'lab');
    expect(onHost('installed')).toBe('a" b={{ c }}:80');
  });

  it('puts no secret on the command line of an archive', async () => {
    const values = { Variables: '--tags {{DBPassword}}' };
    const type = implementedType('App', { [LIFECYCLE]: { install: ['DBPassword'] } }, { file: 'app.zip', values });
    const topology = node('Box', 'base:Server') + node('App', 'my:App', { DBPassword: 'hidden' });
    const csar = folderWith({
      'Definitions/shop.tosca': definitions(
        type.replaceAll('my:WAR', 'my:Ansible') + service(topology + link('App', 'base:HostedOn', 'Box')),
      ),
      'app.zip': await zipped({ 'site.yml': play([]) }),
    });
    const { stderr } = await scratchCli().exits(1, 'deploy', csar, '--location', 'local');
    expect(stderr).toContain('would put DBPassword on a command line');
  });
});
