import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { SshAccess } from '../../../../src/hosts/host.js';
import { quote } from '../../../../src/hosts/shell-text.js';
import type { Values } from '../../../../src/tosca/value.js';
import { inJob, write } from '../steps.js';
import { verbatim } from './playbook.js';

/** OpenSSH asks this program for a secret, with its prompt as the argument. */
const ASKPASS = `#!/bin/sh
case $1 in *passphrase*) exec cat "$TOPOPLAN_JOB/ssh/passphrase";; *) exec cat "$TOPOPLAN_JOB/ssh/password";; esac
`;

/**
 * Has Ansible's OpenSSH log in as topoplan does, and trust only the host keys that topoplan trusts.
 * `job` leads from Ansible's working folder to the job's: ssh's options take neither every character nor every length.
 */
export function sshLogin(
  access: SshAccess,
  knownHostsFile: string | undefined,
  job: string,
): { steps: string[]; connection: Values } {
  const password = access.password ?? (access.passwordEnv && process.env[access.passwordEnv]);
  const passphrase = access.passphrase ?? (access.passphraseEnv && process.env[access.passphraseEnv]);
  const { privateKey, privateKeyFile, agent } = access;
  const hasKey = privateKey !== undefined || privateKeyFile !== undefined;
  const knownHosts = [join(homedir(), '.ssh', 'known_hosts'), knownHostsFile ?? '/dev/null'];
  const defaultKeys = password === undefined ? ['id_ed25519', 'id_ecdsa', 'id_rsa'] : [];
  const keys = hasKey ? ['key'] : defaultKeys;
  const options = [
    'StrictHostKeyChecking=yes',
    `UserKnownHostsFile=${job}/ssh/known_hosts`,
    'GlobalKnownHostsFile=/dev/null',
    'UpdateHostKeys=no',
    'ControlMaster=auto',
    'ControlPersist=30s',
    `ControlPath=${job}/ssh/socket`,
    'ServerAliveInterval=10',
    ...keys.map((name) => `IdentityFile=${job}/ssh/${name}`),
    ...(agent === false ? ['IdentityAgent=none'] : []),
    ...(hasKey && !agent ? ['IdentitiesOnly=yes'] : []),
    ...(password === undefined
      ? []
      : [
          `PreferredAuthentications=${hasKey || agent ? 'publickey,' : ''}password,keyboard-interactive`,
          'PasswordAuthentication=yes',
          'KbdInteractiveAuthentication=yes',
          'NumberOfPasswordPrompts=1',
        ]),
  ];
  const keySteps = (): string[] => {
    if (privateKey !== undefined) return [write('ssh/key', `${privateKey.replaceAll('\r\n', '\n').trim()}\n`)];
    // A copy, since OpenSSH refuses a key that others can read, and topoplan does not.
    if (privateKeyFile !== undefined) return [`cat ${quote(resolve(privateKeyFile))} >${inJob('ssh/key')}`];
    return defaultKeys.map((name) => `ln -s ${quote(join(homedir(), '.ssh', name))} ${inJob('ssh')}`);
  };
  const steps = [
    `trap '(cd "$TOPOPLAN_JOB" && ssh -F /dev/null -S ssh/socket -O exit opera) 2>/dev/null || :; rm -rf "$TOPOPLAN_JOB/ssh"' EXIT`,
    '(umask 077',
    write('ssh/askpass', ASKPASS),
    write('ssh/password', password ?? ''),
    write('ssh/passphrase', passphrase ?? ''),
    ...keySteps(),
    `for file in ${knownHosts.map(quote).join(' ')}; do [ ! -f "$file" ] || cat "$file"; echo; done >${inJob('ssh/known_hosts')}`,
    `chmod +x ${inJob('ssh/askpass')})`,
    ...(password || passphrase ? [`export SSH_ASKPASS=${inJob('ssh/askpass')} SSH_ASKPASS_REQUIRE=force`] : []),
    ...(typeof agent === 'string' ? [`export SSH_AUTH_SOCK=${quote(agent)}`] : []),
  ];
  const connection = {
    ansible_host: verbatim(access.address),
    ansible_port: access.port,
    ansible_user: verbatim(access.user),
    ansible_ssh_args: ['-F /dev/null', ...options.map((option) => `-o ${option}`)].join(' '),
    // A host needs no SFTP, and a module's arguments are not written to its disk.
    ansible_ssh_transfer_method: 'piped',
    ansible_pipelining: true,
    ansible_python_interpreter: 'auto_silent',
  };
  return { steps, connection };
}
