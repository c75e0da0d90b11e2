import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  approval,
  catchEvent,
  definitions,
  element,
  end,
  extensions,
  flow,
  forEach,
  gateway,
  input,
  message,
  output,
  path,
  process,
  start,
} from '../engine/drawing.js';
import { scratchCli } from '../support/cli.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';

const LOCAL = ['--name', 'app', '--location', 'local'];
const box = (id: string, name: string, ...content: string[]) => element('task', id, { name }, ...content);
const drawing = (...content: string[]) => definitions(process('plan', ...content));

/** One box after another, labelled as a modeler would. */
function inRow(...labels: string[]): string {
  const ids = labels.map((_, index) => `t${index}`);
  return drawing(start(), end(), ...labels.map((label, index) => box(ids[index], label)), path('start', ...ids, 'end'));
}

async function deployed(script = '') {
  const cli = scratchCli();
  const app = probe(cli);
  const operations = [...UP, ...DOWN, 'work'];
  await cli.run('deploy', app.csar('shop', { db: { operations }, web: { operations } }, { script }), ...LOCAL);
  app.clear();
  return { cli, app };
}

test('plan inputs have types and defaults, and plan outputs are printed', async () => {
  const { cli, app } = await deployed('echo "count=$((PAUSE + ${SIZE:-0}))" >> "$TOPOPLAN_OUTPUTS"');
  const parameters = extensions(
    input('size', undefined, { type: 'integer' }),
    input('extra', undefined, { type: 'integer', default: 1 }),
    output('total', '=nodes.db.count'),
  );
  cli.write(
    'sum.bpmn',
    drawing(
      parameters,
      start(),
      box('t', 'work db', extensions(input('SIZE', '=size + extra'))),
      end(),
      path('start', 't', 'end'),
    ),
  );

  expect((await cli.exits(1, 'run', 'app', 'sum.bpmn')).stderr).toContain('--input size=');
  expect((await cli.exits(1, 'run', 'app', 'sum.bpmn', '-i', 'size=big')).stderr).toContain('an integer');
  app.expectRan([]);
  expect((await cli.run('run', 'app', 'sum.bpmn', '-i', 'size=4')).stdout).toBe('total: 5\n');
});

test("a script task runs on its node's host, and a data object writes the model", async () => {
  const { cli } = await deployed();
  const script =
    '<script>echo "note=$TOPOPLAN_NODE in $(basename "$HOME" | cut -d- -f2,3)" >> "$TOPOPLAN_OUTPUTS"</script>';
  const writes = element('dataOutputAssociation', 'out', {}, '<targetRef>reference</targetRef>');
  cli.write(
    'script.bpmn',
    drawing(
      start(),
      element('scriptTask', 't', { name: 'db', scriptFormat: 'sh' }, writes, script),
      element('dataObject', 'object'),
      element('dataObjectReference', 'reference', { name: 'web.note', dataObjectRef: 'object' }),
      end(),
      path('start', 't', 'end'),
    ),
  );
  await cli.run('run', 'app', 'script.bpmn');
  const { nodes } = await cli.json('status', 'app');
  expect(nodes.find(({ node }) => node === 'web').attributes.note).toBe('db in vm-db');
});

test('a Python script task may be indented with the XML around it', async () => {
  const { cli } = await deployed();
  const script = '<script>\n    for word in ["a", "b"]:\n      print(word)\n    print("c")\n  </script>';
  const task = element('scriptTask', 't', { name: 'db', scriptFormat: 'python' }, script);
  cli.write('python.bpmn', drawing(start(), task, end(), path('start', 't', 'end')));
  await cli.run('run', 'app', 'python.bpmn');
  expect((await cli.json('logs', 'app')).invocations).toMatchObject([{ log: 'a\nb\nc\n' }]);
});

test('a topology task that may delete nodes asks first', async () => {
  const { cli } = await deployed();
  const tasks = [
    box('less', 'Topology.scale', extensions(input('node', 'web'), input('count', '=1'))),
    box('move', 'Topology.migrate', extensions(input('node', 'web'), input('location', 'local'))),
    box('mend', 'Topology.heal'),
  ];
  cli.write('change.bpmn', drawing(start(), ...tasks, end(), path('start', 'less', 'move', 'mend', 'end')));
  const { stderr } = await cli.exits(1, 'run', 'app', 'change.bpmn');
  expect(stderr).toContain('any surplus instances of web, the old copy of web, any machine that is found dead');
  expect(stderr).toContain('Give --yes');
});

test('a topology task scales, and later tasks see the new instances one by one', async () => {
  const { cli, app } = await deployed();
  const scale = box('more', 'Topology.scale', extensions(input('node', 'web'), input('count', '3')));
  const each = box(
    'each',
    'work web',
    extensions(input('instance', '=one')),
    forEach('=nodes.web.instances', 'one', true),
  );
  cli.write(
    'grow.bpmn',
    drawing(
      start(),
      scale,
      each,
      box('all', 'web.work'),
      box('second', 'work web[1]'),
      end(),
      path('start', 'more', 'each', 'all', 'second', 'end'),
    ),
  );
  await cli.run('run', 'app', 'grow.bpmn');
  const worked = app
    .events()
    .filter(({ phase, step }) => phase === 'begin' && step === 'web.work')
    .map(({ instance }) => instance);
  expect([worked.slice(0, 3), worked.slice(3, 6).toSorted(), worked.slice(6)]).toEqual([
    ['web_0', 'web_1', 'web_2'],
    ['web_0', 'web_1', 'web_2'],
    ['web_1'],
  ]);

  app.clear();
  await cli.run('update', 'app');
  await cli.run('scale', 'app', 'web', 2, '--yes');
  app.expectRan(stepsOf(['web'], DOWN));
});

test('a plan calls the file beside it, waits for an approval and a message, and exits 3 meanwhile', async () => {
  const { cli, app } = await deployed();
  cli.write('plans/inner.bpmn', inRow('db.work'));
  const call = element('callActivity', 'call', { calledElement: 'inner' });
  cli.write(
    'plans/outer.bpmn',
    drawing(
      start(),
      approval('ok', 'Go on?'),
      catchEvent('wait', message('ready')),
      call,
      end(),
      path('start', 'ok', 'wait', 'call', 'end'),
    ),
  );

  expect((await cli.exits(3, 'run', 'app', 'plans/outer.bpmn')).stderr).toMatch(/"Go on\?": topoplan approve app/);
  cli.write('plans/inner.bpmn', inRow('web.work'));
  await cli.exits(1, 'send', 'app', 'ready');
  expect((await cli.exits(3, 'approve', 'app')).stderr).toContain('topoplan send app ready');
  await cli.run('send', 'app', 'ready');
  app.expectRan(['db.work']);
});

test('shipped plans run by name, and replace the generated build and termination', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  const workflows = Object.fromEntries(
    ['deploy', 'undeploy', 'tidy'].map((name) => [name, { implementation: `${name}.bpmn` }]),
  );
  const csar = app.csar('shop', { db: { operations: [...UP, ...DOWN, 'work'] } }, { topology: { workflows } });
  cli.write('shop/deploy.bpmn', inRow('create db', 'work db', 'configure db', 'start db'));
  cli.write('shop/undeploy.bpmn', inRow('work db', 'stop db', 'delete db'));
  cli.write('shop/tidy.bpmn', inRow('work db'));

  await cli.run('deploy', csar, ...LOCAL);
  expect((await cli.json('status', 'app')).nodes).toMatchObject([{ state: 'started' }, { state: 'started' }]);
  await cli.run('run', 'app', 'tidy');
  await cli.run('undeploy', 'app', '--yes');
  expect(app.begun()).toEqual(
    ['create', 'work', 'configure', 'start', 'work', 'work', 'stop', 'delete'].map((name) => `db.${name}`),
  );
  expect(await cli.json('list')).toEqual([]);
});

test('a shipped BPEL plan is named as one that cannot run, and the generated plan builds', async () => {
  const cli = scratchCli();
  cli.write('old/build.zip', '');
  cli.write(
    'old/service.tosca',
    `<Definitions xmlns="http://docs.oasis-open.org/tosca/ns/2011/12" xmlns:t="urn:t" id="d" targetNamespace="urn:t">
      <NodeType name="Thing"/>
      <ServiceTemplate id="old">
        <TopologyTemplate><NodeTemplate id="thing" type="t:Thing"/></TopologyTemplate>
        <Plans><Plan id="build" planType="http://docs.oasis-open.org/tosca/ns/2011/12/PlanTypes/BuildPlan"
          planLanguage="http://docs.oasis-open.org/wsbpel/2.0/process/executable"><PlanModelReference reference="build.zip"/></Plan></Plans>
      </ServiceTemplate>
    </Definitions>`,
  );
  expect((await cli.run('deploy', 'old', ...LOCAL)).stderr).toMatch(/BPEL.*generated build plan is used/);
  expect((await cli.exits(1, 'run', 'app', 'build')).stderr).toContain('BPEL');
});

test('a termination plan that leaves a node behind does not pass for an undeploy', async () => {
  const { cli } = await deployed();
  cli.write('half.bpmn', inRow('stop web', 'delete web'));
  expect((await cli.exits(1, 'undeploy', 'app', '--plan', 'half.bpmn', '--yes')).stderr).toMatch(
    /still on record: vm_db, db/,
  );
  await cli.run('undeploy', 'app', '--yes');
});

test('validate --plan points at the line of a fault', async () => {
  const cli = scratchCli();
  const csar = probe(cli).csar('shop', { db: {} });
  const lines = [
    start(),
    gateway('parallel', 'fork'),
    box('a', 'stop db'),
    box('b', 'strat db'),
    '\n',
    box('c', 'delete db'),
    end(),
    path('start', 'fork', 'a', 'c', 'end'),
    flow('fork', 'b'),
    flow('b', 'c'),
  ];
  cli.write('bad.bpmn', drawing(...lines));
  const [{ valid, diagnostics }] = JSON.parse(
    (await cli.exits(1, 'validate', csar, '--plan', 'bad.bpmn', '--json')).stdout,
  );
  expect(valid).toBe(false);
  expect(diagnostics).toMatchObject([
    { file: 'bad.bpmn', line: 1, message: expect.stringContaining('"start"') },
    { file: 'bad.bpmn', line: 2, code: 'implicit-merge' },
  ]);
});

test('templates and convert write files that the tools and the engine take', async () => {
  const { cli, app } = await deployed();
  await cli.run('templates', 'shop', '-o', 'templates.json');
  expect(readFileSync(`${cli.folder}/templates.json`, 'utf8')).toContain('tosca:db/Extra/work');
  cli.write('winery.json', [
    { id: 's', name: 'Begin', type: 'StartEvent', connections: ['t'] },
    {
      id: 't',
      name: 'Work',
      type: 'ToscaNodeManagementTask',
      node_template: 'db',
      interface: 'Extra',
      node_operation: 'work',
      connections: ['e'],
    },
    { id: 'e', name: 'Done', type: 'EndEvent', connections: [] },
  ]);
  await cli.run('convert', 'winery.json', '-o', 'converted.bpmn');
  await cli.run('run', 'app', 'converted.bpmn');
  app.expectRan(['db.work']);
});
