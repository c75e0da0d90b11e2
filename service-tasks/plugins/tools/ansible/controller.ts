import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import type { HostFile } from '../../../../src/hosts/host.js';
import { quote } from '../../../../src/hosts/shell-text.js';
import { filesAt } from '../../../../src/tosca/files.js';
import type { Invocation, InvocationResult } from '../../../plugin.js';
import { atDeployPaths, inLayout, renewedOnCreate } from '../../scripts/script-files.js';
import { runScriptJob } from '../../scripts/script-job.js';
import { present, primaryOf, setting } from '../artifacts.js';
import { inJob, needs, placed, steps } from '../steps.js';
import { DEFAULT_PLAYBOOK, LOCAL_CONNECTION, playSteps } from './playbook.js';
import { sshLogin } from './ssh.js';

/** What Ansible looks for beside a playbook. */
const BESIDE_PLAYBOOK = `ansible.cfg roles collections tasks handlers files templates vars group_vars host_vars library
  module_utils action_plugins filter_plugins lookup_plugins test_plugins`.split(/\s+/);

const WORK = 'csar';

/** Runs `ansible-playbook` on this machine, as one job, against the operation's host. */
export async function runFromController(invocation: Invocation): Promise<InvocationResult> {
  const { access, isOrchestrator, knownHostsFile } = invocation.target();
  const source = playbookOf(invocation);
  const workspace = workspaceFor(invocation, source);
  const playbook = posix.join(WORK, source);
  const job = { name: posix.basename(source), variables: invocation.context };
  const begin = [
    needs('ansible-playbook', 'Install ansible-core on the machine that runs topoplan.'),
    ...workspace.steps,
  ];
  // Collections, cloud credentials and keys are in the user's home.
  const asUser = `export HOME=${quote(homedir())}`;

  if (access.transport === 'local') {
    const connection = { ...LOCAL_CONNECTION, ansible_remote_tmp: '$TOPOPLAN_JOB/tmp' };
    return runScriptJob(invocation, {
      ...job,
      command: steps(
        isOrchestrator ? asUser : findUsersAnsible(),
        ...begin,
        ...playSteps(invocation, { playbook, connection }),
      ),
      files: [...workspace.files, ...invocation.attachments, ...renewedOnCreate(invocation, atDeployPaths(invocation))],
    });
  }

  const isHere = ({ path }: HostFile): boolean => path.includes(`/${invocation.csar.folder}/`);
  const becomes = await prepareHost(
    invocation,
    invocation.attachments.filter((file) => !isHere(file)),
  );
  const login = sshLogin(access, knownHostsFile, posix.relative(`/${posix.dirname(playbook)}`, '/'));
  const connection = { ...login.connection, ...(becomes && { ansible_become: true }) };
  return runScriptJob(invocation, {
    ...job,
    onOrchestrator: true,
    command: steps(asUser, ...begin, ...login.steps, ...playSteps(invocation, { playbook, connection })),
    files: [...workspace.files, ...invocation.attachments.filter(isHere)],
  });
}

function playbookOf(invocation: Invocation): string {
  const { artifact } = invocation.implementation;
  const primary = primaryOf(artifact);
  const named = setting(invocation, 'playbook');
  if (!invocation.csar.files.get(primary)) return posix.join(primary, posix.join('/', named ?? DEFAULT_PLAYBOOK));
  const isIt = (path: string): boolean => (named ? `/${path}`.endsWith(`/${named}`) : /\.ya?ml$/i.test(path));
  return artifact.files.find(isIt) ?? primary;
}

/** A private copy in the CSAR's layout. As in xOpera, dependencies and artifacts are also beside the playbook. */
function workspaceFor(invocation: Invocation, playbook: string): { steps: string[]; files: HostFile[] } {
  const { implementation, deploymentArtifacts, csar } = invocation;
  const folder = posix.dirname(playbook);
  const dependencies = implementation.dependencies.flatMap(({ files }) => files);
  const copied = [...implementation.artifact.files, ...dependencies, ...present(csar.files, folder, BESIDE_PLAYBOOK)];
  const deployed = deploymentArtifacts
    .flatMap(({ files }) => files)
    .filter((path) => filesAt(csar.files, path).length > 0);
  const copy = (path: string, place: string): string => {
    const [from, to] = [placed(invocation, path), posix.join(WORK, place)];
    return csar.files.get(path)
      ? `mkdir -p ${inJob(posix.dirname(to))}; cp ${from} ${inJob(to)}`
      : `mkdir -p ${inJob(to)}; cp -R ${from}/. ${inJob(to)}`;
  };
  const beside = (path: string): string => posix.join(folder, posix.basename(path));
  return {
    steps: [
      ...[...new Set(copied)].map((path) => copy(path, path)),
      ...dependencies
        .filter((path) => ![path, playbook].includes(beside(path)))
        .map((path) => copy(path, beside(path))),
      // These may be large.
      ...deployed.map((path) => {
        const link = inJob(posix.join(WORK, beside(path)));
        return `[ -e ${link} ] || ln -s ${placed(invocation, path)} ${link}`;
      }),
    ],
    files: inLayout(invocation, [{ files: [...copied, ...deployed] }]),
  };
}

/** A local host has a HOME of its own, so Ansible has to be told where the user installed things. */
function findUsersAnsible(): string {
  const folders = { ANSIBLE_HOME: '.ansible', PYTHONUSERBASE: '.local' };
  return Object.entries(folders)
    .map(([name, folder]) => `[ -n "\${${name}-}" ] || export ${name}=${quote(join(homedir(), folder))}`)
    .join('\n');
}

/**
 * Our own login comes first: it waits for a new machine, checks and records the host key, and brings the files
 * that belong on the host. Returns whether a script would have run under sudo.
 */
async function prepareHost(invocation: Invocation, attachments: HostFile[]): Promise<boolean> {
  const isOpenTosca = invocation.implementation.convention === 'opentosca';
  const deployed = [
    ...(isOpenTosca ? inLayout(invocation, invocation.deploymentArtifacts) : []),
    ...atDeployPaths(invocation),
  ];
  const { outputs } = await runScriptJob(invocation, {
    name: 'Preparing the host',
    step: 'host',
    variables: {},
    command: '[ ! -e "$TOPOPLAN_JOB/sudo" ] || echo sudo=yes >>"$TOPOPLAN_OUTPUTS"',
    files: [...attachments, ...renewedOnCreate(invocation, deployed)],
  });
  return outputs.sudo === 'yes';
}
