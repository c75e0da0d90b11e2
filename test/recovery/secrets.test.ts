import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { approve, events, history, invocations, type RunEvent, runPlan } from '../../src/index.js';
import { MASK, Secrets } from '../../src/model/secrets.js';
import { approval, extensions, input, output, path, element } from '../engine/drawing.js';
import { commandLines } from '../hosts/jobs.js';
import { application, plan, rig, step } from './rig.js';

const canary = () => `canary-${randomBytes(6).toString('hex')}`;

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));

/** All that the library tells of every run. */
async function told({ platform }: Awaited<ReturnType<typeof rig>>) {
  const all: unknown[] = [];
  for (const { number: run } of await history(platform, application)) {
    all.push(await invocations(platform, { application, run }));
    for await (const event of events(platform, { application, run })) all.push(event);
  }
  return JSON.stringify(all);
}

it('shows a secret nowhere: as an input, a corrected input, a property or an output', async () => {
  const all = await rig();
  const { cli, trace, startDeploy, undeploy } = all;
  const [given, corrected, property, made] = [canary(), canary(), canary(), canary()];
  const script = `echo "using $login and $fixed"; echo "using $login" >&2
    echo "note=db://me:$login@db" >>"$TOPOPLAN_OUTPUTS"
    case $STEP in
      web.create) echo "api_token=$(cat "$TRACE.made")" >>"$TOPOPLAN_OUTPUTS";;
      web.configure) [ "$login" != "$(cat "$TRACE.wrong")" ];;
      web.start) echo "the token is $(cat "$TRACE.made")";;
    esac`;
  const topology = {
    inputs: { db_password: { type: 'string' } },
    outputs: { url: { value: { get_attribute: ['web', 'note'] } }, plain: { value: { get_input: 'db_password' } } },
  };
  const csar = trace.csar(
    'csar',
    { web: { template: { properties: { revision: 1, password: property } } } },
    { script, topology },
  );
  const service = JSON.parse(readFileSync(`${csar}/service.yaml`, 'utf8'));
  service.topology_template.node_templates.web.interfaces.Standard.inputs = {
    login: { get_input: 'db_password' },
    fixed: { get_property: ['SELF', 'password'] },
  };
  cli.write('csar/service.yaml', service);
  cli.write('trace.made', made);
  cli.write('trace.wrong', given);
  const inputs = (db_password: string) => ['--inputs', cli.write('inputs.yaml', { db_password })];

  const seen: unknown[] = [await startDeploy(csar, ...inputs(given), '--save-plan', 'saved.bpmn', '--json').finished];
  seen.push(readFileSync(join(cli.folder, 'saved.bpmn'), 'utf8'));
  trace.hold('web.create');
  const deploying = startDeploy(csar, '--input', `db_password=${given}`, '--verbose', '--json');
  await trace.untilBegun('web.create');
  seen.push(commandLines());
  trace.hold('web.create', false);
  const failed = await deploying.finished;
  expect(failed.stderr).toContain(`  | using ${MASK} and ${MASK}`);
  seen.push(failed, await cli.run('resume', application, ...inputs(corrected), '--verbose', '--json'));
  seen.push(await cli.run('status', application, '--json'), await cli.run('logs', application, '--json'));
  seen.push(await cli.run('update', application, ...inputs(given), '--dry-run', '--json'), filesIn(cli.home));
  expect((await cli.run('outputs', application, 'plain', '--reveal')).stdout.trim()).toBe(corrected);
  seen.push(await undeploy(), await told(all), filesIn(cli.home));

  expect(JSON.stringify(seen).match(/.{0,80}canary-[\da-f]{12}/g)).toBeNull();
});

it('still knows the secret of an answer in a later process, and keeps it out of a bad output', async () => {
  const all = await rig();
  const { cli, trace, platform, deploy, carryOut, resume } = all;
  const script = 'echo "got $word"; echo "count=$word" >>"$TOPOPLAN_OUTPUTS"';
  await deploy(trace.csar('csar', { web: { operations: ['work'] } }, { script }));
  const file = cli.write(
    'plan.bpmn',
    plan(
      element('userTask', 'ask', {}, extensions(output('password', '=password'))),
      approval('again'),
      step('work', 'web.work', extensions(input('word', '=password'))),
      path('ask', 'again', 'work'),
    ),
  );
  await carryOut(runPlan(platform, { application, plan: file }));
  await (await approve(platform, { application, inputs: { password: canary() } })).result;
  const failed = await (await approve(platform, { application })).result;
  expect(failed.failures).toMatchObject([{ code: 'bad-output', message: expect.stringContaining(`got ${MASK}`) }]);
  expect(JSON.stringify([failed, await resume(), await told(all)])).not.toContain('canary');
});

it.each([
  ['succeeds', 'true', 'done'],
  ['fails', 'false', 'failed'],
  ['is cancelled', 'sleep 60', 'cancelled'],
])('hides a secret that a script prints well before it gives it, if the script %s', async (_, ending, status) => {
  const { cli, trace, deploy } = await rig();
  const script = `made=$(cat "$TRACE.made"); echo "made $made"
    until [ -e "$TRACE.fetched" ]; do sleep 0.02; done
    echo "api_token=$made" >>"$TOPOPLAN_OUTPUTS"; echo 'begin given' >>"$TRACE"; ${ending}`;
  cli.write('trace.made', canary());
  const cancel = new AbortController();
  let log = '';
  const onEvent = (event: RunEvent) => {
    if (event.type !== 'log') return;
    log += event.text;
    cli.write('trace.fetched', '');
  };
  const csar = trace.csar('csar', { web: { operations: ['create'] } }, { script });
  const deploying = deploy(csar, {}, { onEvent, signal: cancel.signal });
  await trace.untilBegun('given');
  if (status === 'cancelled') cancel.abort();
  const run = await deploying;
  expect(run.status).toBe(status);
  expect(log).toContain(`has ended.]\nmade ${MASK}\n`);
  expect(JSON.stringify(run)).not.toContain('canary');
});

it('keeps the history of an undeployed application, and none of its secrets, even encrypted', async () => {
  const all = await rig();
  const { cli, trace, platform, deploy, carryOut, undeploy } = all;
  const script = `case $STEP in
    web.create) cat "$TRACE.made";;
    web.start) echo "api_token=$(cat "$TRACE.made")" | tee -a "$TOPOPLAN_OUTPUTS";;
  esac`;
  cli.write('trace.made', canary());
  const web = {
    operations: ['create', 'start', 'work'],
    template: { properties: { revision: 1, password: canary() } },
  };
  await deploy(trace.csar('csar', { web }, { script }));
  const file = cli.write('plan.bpmn', plan(step('work', 'web.work', extensions(input('word', '=password')))));
  await carryOut(runPlan(platform, { application, plan: file, inputs: { password: canary() } }));
  const stored = async () => {
    const { db, vault } = platform.store;
    const tables = (await db.introspection.getTables()).map(({ name }) => name as 'runs');
    const rows = await Promise.all(tables.map((table) => db.selectFrom(table).selectAll().execute()));
    const sealed = rows.flat().flatMap((row) => Object.values(row).filter((value) => Buffer.isBuffer(value)));
    return new Set(sealed.flatMap((value) => String(vault.openBytes(value)).match(/canary-\w+/g) ?? []));
  };
  expect((await stored()).size).toBe(3);

  await undeploy();
  expect(await stored()).toEqual(new Set());
  expect(await told(all)).toContain(`"outputs":{"api_token":"${MASK}"}`);
});

describe('masking', () => {
  const masked = (text: string, ...values: string[]) => {
    const secrets = new Secrets();
    for (const password of values) secrets.learn({ password });
    return secrets.maskText(text);
  };

  it('hides secrets that overlap, repeat or contain each other', () => {
    expect(masked('<abcdefgh>', 'abcde', 'defgh')).toBe(`<${MASK}>`);
    expect(masked('abcd abcdef abcdabcd', 'abcd', 'abcdef')).toBe(`${MASK} ${MASK} ${MASK}${MASK}`);
    expect(masked('abc abcde', 'abcdef', 'abc')).toBe('abc abcde');
  });

  it('hides the JSON and URL forms of one, and each of its lines', () => {
    expect(masked('"pä\\"ss" p%C3%A4%22ss', 'pä"ss')).toBe(`"${MASK}" ${MASK}`);
    expect(masked('second line\n', 'first line\nsecond line')).toBe(`${MASK}\n`);
  });

  it('hides it in XML, and as a shell traces it', () => {
    expect(masked('<p>a&amp;b&lt;c</p>', 'a&b<c')).toBe(`<p>${MASK}</p>`);
    expect(masked(String.raw`+ login 'it'\''s me'`, "it's me")).toBe(`+ login '${MASK}'`);
  });

  it.each(['', 'a:', 'ab:', 'abc:'])('hides it in base64 after "%s"', (user) => {
    for (const encoding of ['base64', 'base64url'] as const) {
      const header = `Basic ${Buffer.from(`${user}s3cr?t>>w?rd~\n`).toString(encoding)}`;
      expect(masked(header, 's3cr?t>>w?rd~')).toMatch(new RegExp(`^Basic .{0,${2 * user.length}}\\*{8}.{0,4}$`));
    }
  });
});
