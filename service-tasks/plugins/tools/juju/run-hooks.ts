import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { OperationError } from '../../../../src/hosts/operation-error.js';
import { quote } from '../../../../src/hosts/shell-text.js';
import { messageOf } from '../../../../src/tosca/diagnostics.js';
import { filesAt } from '../../../../src/tosca/files.js';
import type { Role } from '../../../../src/tosca/topology.js';
import { asText, isMap, type Value, type Values } from '../../../../src/tosca/value.js';
import type { Invocation, InvocationResult } from '../../../plugin.js';
import { filesFor, pathOnHost, readScript } from '../../scripts/script-files.js';
import { pathWord, runScriptJob } from '../../scripts/script-job.js';
import { shellCommand } from '../../scripts/shell-command.js';
import { primaryOf, setting } from '../artifacts.js';
import { inJob, placed, steps, write } from '../steps.js';
import { HOOK_TOOL_SCRIPT, HOOK_TOOLS } from './hook-tools.js';

const JOIN = ['-relation-created', '-relation-joined', '-relation-changed'];
const LEAVE = ['-relation-departed', '-relation-broken'];

/** A name that begins with a dash follows the relation's. */
const HOOKS: Partial<Record<Role, string[]>> = {
  create: ['install'],
  configure: ['config-changed'],
  modify: ['config-changed'],
  start: ['start'],
  stop: ['stop'],
  delete: ['remove'],
  check: ['update-status'],
  pre_configure_source: JOIN,
  pre_configure_target: JOIN,
  post_configure_source: JOIN,
  post_configure_target: JOIN,
  add_source: JOIN,
  add_target: JOIN,
  target_changed: ['-relation-changed'],
  remove_source: LEAVE,
  remove_target: LEAVE,
};

const UNIT = '"$TOPOPLAN_UNIT"';

interface Relation {
  id: string;
  /** The unit at the other end, such as `db/0`. */
  remote: string;
}

export async function runHooks(original: Invocation): Promise<InvocationResult> {
  const primary = primaryOf(original.implementation.artifact);
  const isFile = original.csar.files.get(primary) !== undefined;
  const charm = isFile ? posix.join(primary, '../..') : primary;
  const invocation = withWholeCharm(original, charm);
  const { context, csar, inputs, operation } = invocation;
  const named = isFile ? [posix.basename(primary)] : setting(invocation, 'hook')?.split(/[\s,]+/);
  const relationName = setting(invocation, 'relation') ?? /^(.+)-relation-/.exec(named?.[0] ?? '')?.[1];
  const relation = context.TOPOPLAN_RELATIONSHIP === undefined ? undefined : relationOf(context, relationName);
  const usual = named ? undefined : operation.role && HOOKS[operation.role];
  const hooks = usual?.map((hook) => (hook.startsWith('-') ? `${relationName}${hook}` : hook)) ??
    named ?? [operation.name];

  const calls: string[] = [];
  for (const hook of hooks) {
    const call = await hookCall(invocation, charm, hook);
    // As in Juju, a charm has only the hooks that it needs.
    if (call === undefined && !usual) throw badCharm(`The charm ${charm} has no hook or action "${hook}".`);
    if (call !== undefined)
      calls.push(hook.endsWith('-relation-broken') && relation ? onceAlone(relation, call) : call);
  }
  const isAction = !usual && hooks.some((hook) => csar.files.get(posix.join(charm, 'actions', hook)));
  const { access } = invocation.target();
  const variables = {
    JUJU_UNIT_NAME: unitName(context.TOPOPLAN_NODE, context.TOPOPLAN_INSTANCE),
    JUJU_MODEL_NAME: context.TOPOPLAN_APPLICATION ?? '',
    TOPOPLAN_ADDRESS: access.transport === 'ssh' ? access.address : '127.0.0.1',
    ...(relation && {
      JUJU_RELATION: relationName,
      JUJU_RELATION_ID: relation.id,
      JUJU_REMOTE_UNIT: relation.remote,
      JUJU_REMOTE_APP: posix.dirname(relation.remote),
    }),
  };
  const unitFolder = posix.join(posix.dirname(csar.folder), 'juju', digestOf(context.TOPOPLAN_INSTANCE ?? ''));
  const executables = ['hooks', 'actions', 'dispatch'].flatMap((name) => filesAt(csar.files, posix.join(charm, name)));
  const leaves = relation && hooks.some((hook) => LEAVE.some((ending) => hook.endsWith(ending)));
  return runScriptJob(invocation, {
    name: `The hook ${hooks.join(' or ')}`,
    sudo: 'if-possible',
    command: steps(
      ...Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}`),
      `export TOPOPLAN_UNIT=${pathWord(unitFolder)}`,
      operation.role === 'create' ? `rm -rf ${UNIT}` : '',
      `mkdir -p ${UNIT}; chmod 700 ${UNIT}`,
      ...store(`${UNIT}/config`, await defaultsOf(invocation, charm), { keep: true }),
      ...(relation
        ? store(
            remoteFolder(relation),
            Object.fromEntries(
              Object.entries(inputs).map(([key, value]) => [key, value === null ? null : asText(value)]),
            ),
          )
        : store(isAction ? inJob('action') : `${UNIT}/config`, inputs)),
      write('tools/tool', HOOK_TOOL_SCRIPT),
      `(cd ${inJob('tools')}; chmod +x tool; for name in ${HOOK_TOOLS.join(' ')}; do ln -s tool $name; done)`,
      `cd ${placed(invocation, charm)}`,
      `export CHARM_DIR="$PWD" JUJU_CHARM_DIR="$PWD" PATH=${inJob('tools')}:"$PATH"`,
      ...calls,
      `if [ -e ${inJob('failed')} ]; then cat ${inJob('failed')} >&2; exit 1; fi`,
      leaves ? `rm -rf ${remoteFolder(relation)}\n${onceAlone(relation, `rm -rf ${relationFolder(relation)}`)}` : '',
      operation.role === 'delete' ? `rm -rf ${UNIT}` : '',
    ),
    files: await filesFor(
      invocation,
      executables.map(({ path }) => path),
    ),
  });
}

/** A hook needs the rest of its charm. */
function withWholeCharm(invocation: Invocation, charm: string): Invocation {
  const { implementation } = invocation;
  const artifact = { ...implementation.artifact, files: [charm === '.' ? '' : charm] };
  return { ...invocation, implementation: { ...implementation, artifact } };
}

async function hookCall(invocation: Invocation, charm: string, hook: string): Promise<string | undefined> {
  const { files } = invocation.csar;
  const has = (path: string): boolean => files.get(posix.join(charm, path)) !== undefined;
  const own = has(`actions/${hook}`) ? `actions/${hook}` : `hooks/${hook}`;
  const found = ['dispatch', own].find(has);
  if (found === undefined) return undefined;
  const path = posix.join(charm, found);
  const command = shellCommand(pathOnHost(invocation, path), await readScript(files, path), []);
  const variable = own.startsWith('actions/') ? 'JUJU_ACTION_NAME' : 'JUJU_HOOK_NAME';
  return `(set +e; export ${variable}=${quote(hook)} JUJU_DISPATCH_PATH=${quote(own)}\n${command})`;
}

/** All instances of the node at the other end share one relation, as the units of an application do. */
function relationOf(context: Invocation['context'], name: string | undefined): Relation {
  if (name === undefined || !/^\w[\w-]*$/.test(name)) {
    throw badCharm('On a relationship, a charm needs the property Relation, with a name such as "db".');
  }
  const end = context.TOPOPLAN_SOURCE === context.TOPOPLAN_INSTANCE ? 'TARGET' : 'SOURCE';
  const node = context[`${end}_NODE`];
  const number = Number.parseInt(digestOf(`${name}\0${node}`).slice(0, 7), 16);
  return { id: `${name}:${number}`, remote: unitName(node, context[`TOPOPLAN_${end}`]) };
}

/** An instance's id is its node's name, an underscore and its index. */
function unitName(node = '', instance = ''): string {
  return `${node.replace(/[^\w-]/g, '-')}/${Number.parseInt(instance.slice(node.length + 1), 10)}`;
}

function relationFolder({ id }: Relation): string {
  return `${UNIT}/relations/${quote(id)}`;
}

function remoteFolder(relation: Relation): string {
  return `${relationFolder(relation)}/${quote(relation.remote.replace('/', '-'))}`;
}

/** A relation is broken only when the last unit at its other end has left. */
function onceAlone(relation: Relation, command: string): string {
  return `if ! relation-list | grep -Fvxq ${quote(relation.remote)}; then\n${command}\nfi`;
}

/** Writes settings as the hook tools read them. `folder` is a shell word. */
function store(folder: string, values: Values, { keep = false } = {}): string[] {
  const settings = Object.entries(values).filter(([key, value]) => value !== null && /^[^./][^/]*$/.test(key));
  return [
    `mkdir -p ${folder}`,
    ...settings.map(([key, value]) => {
      const [file, mark] = [key, `.${key}`].map((name) => `${folder}/${quote(name)}`);
      const step = `printf %s ${quote(asText(value))} >${file}; ${typeof value === 'string' ? 'rm -f ' : ': >'}${mark}`;
      return keep ? `[ -e ${file} ] || { ${step}; }` : step;
    }),
  ];
}

async function defaultsOf({ csar: { files } }: Invocation, charm: string): Promise<Values> {
  const path = posix.join(charm, 'config.yaml');
  if (!files.get(path)) return {};
  const source = await text(files.stream(path));
  try {
    const config = load(source) as Value;
    const options = isMap(config) && isMap(config.options) ? Object.entries(config.options) : [];
    return Object.fromEntries(options.map(([name, option]) => [name, isMap(option) ? (option.default ?? null) : null]));
  } catch (error) {
    throw badCharm(`${path} is not YAML: ${messageOf(error)}`);
  }
}

function digestOf(name: string): string {
  return createHash('sha256').update(name).digest('hex').slice(0, 16);
}

function badCharm(message: string): OperationError {
  return new OperationError('bad-artifact', message);
}
