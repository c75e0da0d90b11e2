import { posix } from 'node:path';
import { quote } from '../../../../src/hosts/shell-text.js';
import { isMap, own, type Value, type Values } from '../../../../src/tosca/value.js';
import type { Invocation } from '../../../plugin.js';
import { conventionVariables, variableName } from '../../scripts/script-job.js';
import { fail, inJob, USE_UTF8, write } from '../steps.js';

export const DEFAULT_PLAYBOOK = 'site.yml';

export const LOCAL_CONNECTION: Values = {
  ansible_host: 'localhost',
  ansible_connection: 'local',
  ansible_python_interpreter: '{{ ansible_playbook_python }}',
};

/** Keeps `set_stats` data as outputs, and notes whether any play found a host, which Ansible's status does not tell. */
const CALLBACK = String.raw`
import json, os
from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase

# Ansible looks up ~ in the user database, but a local host has a HOME of its own.
expand_user = ActionBase._remote_expand_user
def expand_home(self, path, *rest, **options):
    if self._connection.transport == 'local' and not self._connection.become and (path + '/').startswith('~/'):
        return os.path.expanduser(path)
    return expand_user(self, path, *rest, **options)
ActionBase._remote_expand_user = expand_home

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = 'aggregate'
    CALLBACK_NAME = 'topoplan_outputs'
    plays = 0

    def v2_playbook_on_play_start(self, play):
        self.plays += 1

    def v2_playbook_on_no_hosts_matched(self):
        self.plays -= 1

    def v2_playbook_on_stats(self, stats):
        outputs = dict(stats.custom.get('opera', {}))
        outputs.update(stats.custom.get('_run', {}))
        with open(os.environ['TOPOPLAN_OUTPUTS'], 'a') as file:
            file.write('\0=' + json.dumps(outputs, default=str) + '\0')
        if self.plays == 0:
            open(os.path.join(os.environ['TOPOPLAN_JOB'], 'no-hosts'), 'w').close()
`;

/** Ansible never expands this as a template. */
export function verbatim(text: string): Value {
  return { __ansible_unsafe: text };
}

/** Only text that the CSAR's author or the user wrote may be a template, for a template can run any command. */
function guarded(value: Value, authored: Value | undefined): Value {
  if (Array.isArray(value))
    return value.map((item, at) => guarded(item, Array.isArray(authored) ? authored[at] : null));
  if (isMap(value)) {
    const written = isMap(authored) ? authored : {};
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, guarded(item, own(written, key))]));
  }
  if (typeof value !== 'string') return value;
  // A stray brace, as in a generated password, is not meant as a template.
  const wellFormed = !value.includes('{') || (value.includes('{{') && value.lastIndexOf('}}') > value.indexOf('{{'));
  return value === authored && wellFormed ? value : verbatim(value);
}

function extraVariables(invocation: Invocation, more: Values): Values {
  const authored = invocation.authoredInputs?.();
  const inputs = Object.entries(invocation.inputs).map(
    ([name, value]) => [name, guarded(value, own(authored, name))] as const,
  );
  const given = [...conventionVariables(invocation), ...Object.entries(invocation.context), ...Object.entries(more)];
  return Object.fromEntries([
    ...inputs.map(([name, value]) => [variableName(name), value] as const),
    ...inputs,
    ...given.map(([name, value]) => [name, guarded(value, null)] as const),
  ]);
}

export interface Play {
  /** From the job's folder. */
  playbook: string;
  /** The inventory's variables for the one host. */
  connection: Values;
  variables?: Values;
  options?: string[];
}

/** Steps that run a playbook from its own folder, on the host that xOpera's playbooks know as `opera`. */
export function playSteps(
  invocation: Invocation,
  { playbook, connection, variables = {}, options = [] }: Play,
): string[] {
  const folder = posix.dirname(playbook);
  const name = posix.basename(playbook);
  return [
    `[ -f ${inJob(playbook)} ] || ${fail(`The artifact has no playbook ${name}. Name one in its property Playbook.`)}`,
    write('inventory.json', JSON.stringify({ all: { hosts: { opera: connection } } })),
    write('inputs.json', JSON.stringify(extraVariables(invocation, variables))),
    write(`${folder}/callback_plugins/topoplan_outputs.py`, CALLBACK),
    `cd ${inJob(folder)}`,
    USE_UTF8,
    `export ANSIBLE_NOCOLOR=1 ANSIBLE_NOCOWS=1 ANSIBLE_LOCAL_TEMP=${inJob('tmp')}`,
    `ansible-playbook -i ${inJob('inventory.json')} -e @${inJob('inputs.json')} ${[...options, `./${name}`].map(quote).join(' ')}`,
    `[ ! -e ${inJob('no-hosts')} ] || ${fail('No play matched a host. Write "hosts: all" or "hosts: opera".')}`,
  ];
}
