import { describe, expect, it } from 'vitest';
import { refusal } from '../../../src/tosca/diagnostics.js';
import {
  bound,
  definitions,
  extend,
  findings,
  flow,
  paths,
  prepare,
  prepareFile,
  process,
  summary,
  task,
} from './fixtures.js';

const condition = (expression) => task('a') + task('b') + flow('a', 'b', expression, 'f');
const uses = (id, expression) => task(id, extend(`<tosca:input name="in" value="=${expression}"/>`));
const sets = (id, name) => task(id, extend(`<tosca:output name="${name}" value="=result"/>`));

describe('expressions', () => {
  it.each([
    'size > 2 and max-size > size-1',
    'nodes.web-1.runs > nodes.My Shop.host.num_cpus',
    'count(nodes.org.cache.instances[state = "started"]) > 1',
    'every one in nodes.db.instances satisfies one.index >= 0',
    '{a: 1, "b": a, f: function(x) x + b, c: f(size)}.c = 2',
    'sum(for i in 1..3, j in 1..i return i * j) > string length("nodes.none")',
    'size instance of number and now() > date and time("2020-01-01T00:00:00Z")',
  ])('accepts %s', async (expression) => {
    expect(await findings(condition(expression), { givenInputs: ['size', 'max-size'] })).toEqual([]);
  });

  it.each([
    ['=szie > 2', 'unknown-variable', '"szie". Did you mean "size"?'],
    ['count > 2', 'unknown-variable', '"count"'],
    ['db.port = 1', 'unknown-variable', 'nodes.db'],
    ['result = 1', 'unknown-variable', '"result"'],
    ['nodes.dbb.port = 1', 'unknown-node', 'Did you mean "db"?'],
    ['nodes.db.rnus = 1', 'unknown-attribute', 'Did you mean "runs"?'],
    ['get value(get value(nodes, "db"), "rnus")', 'unknown-attribute', 'Did you mean "runs"?'],
    ['${size == 1}', 'bad-expression', 'compares with ='],
    ['size > 1 && true', 'bad-expression', '"and"'],
    ['size >', 'bad-expression', 'ends too early'],
    ['lenght(size)', 'bad-expression', 'no function "lenght"'],
    ["bpmn:getDataObject('a')", 'bad-expression', 'not valid FEEL'],
    [`${'('.repeat(300)}1${')'.repeat(300)}`, 'bad-expression', 'not valid FEEL'],
  ])('refuses %s', async (expression, code, words) => {
    const { diagnostics } = await prepare(condition(expression), { givenInputs: ['size'] });
    expect(diagnostics).toMatchObject([{ code, element: 'f', message: expect.stringContaining(words) }]);
  });

  it('notes the nodes that an expression reads', async () => {
    const expression = 'nodes.web-1.runs > get value(nodes, "db").runs';
    expect((await bound(condition(expression))).nodesRead).toEqual(new Map([[expression, ['web-1', 'db']]]));
  });
});

describe('variables', () => {
  it('exist only after what sets them', async () => {
    expect(await findings(sets('a', 'x') + uses('b', 'x') + paths('a b'))).toEqual([]);
    expect(await findings(sets('a', 'x') + uses('b', 'x') + paths('b a'))).toEqual(['unset-variable b']);
    const nested = `<subProcess id="s">${sets('a', 'x')}</subProcess><subProcess id="z">${uses('b', 'x')}</subProcess>`;
    expect(await findings(nested + paths('s z'))).toEqual([]);
  });

  it('include approved, error and what an answer is mapped to', async () => {
    const plan = `<userTask id="u">${extend('<tosca:output name="reason"/>')}</userTask>
      <boundaryEvent id="e" attachedToRef="u"><errorEventDefinition c7:errorCodeVariable="code"/></boundaryEvent>
      ${uses('a', '[approved, reason]') + uses('h', '[error.message, code]') + paths('u a', 'e h')}`;
    expect(await findings(plan)).toEqual([]);
    expect(await findings(plan + uses('late', 'error') + paths('a late'))).toEqual(['unset-variable late']);
  });

  it('stay inside their loop or sub-process', async () => {
    const box = `<subProcess id="s">${extend('<tosca:input name="local" value="1"/>')}
      <multiInstanceLoopCharacteristics c7:collection="=[1]" c7:elementVariable="one"/>
      ${uses('a', '[one, loopCounter, local]')}</subProcess>`;
    expect(await findings(box + uses('b', '[one, loopCounter, local]') + paths('s b'))).toEqual(
      Array(3).fill('unknown-variable b'),
    );
  });

  it('reach an event sub-process', async () => {
    const handler = `<subProcess id="s" triggeredByEvent="true"><startEvent id="e"><errorEventDefinition/></startEvent>
      ${uses('h', '[x, error.code]') + paths('e h')}</subProcess>`;
    expect(await findings(sets('a', 'x') + handler)).toEqual([]);
  });

  it('warn of an output that the operation does not declare', async () => {
    const { plan, diagnostics } = await prepare(task('t', extend('<tosca:output name="x" value="=reslt"/>')));
    expect(plan).toBeDefined();
    expect(diagnostics).toMatchObject([{ severity: 'warning', message: expect.stringContaining('"result"') }]);
  });
});

describe('call activities', () => {
  const call = (name, content = '') => `<callActivity id="c" calledElement="${name}">${content}</callActivity>`;
  const finder = (plans) => async (name) =>
    plans[name] && { file: `${name}.bpmn`, xml: definitions(process(plans[name])) };

  it('starts the process that no other calls, and passes variables by name', async () => {
    const file = process(uses('t', 'x'), 'inner') + process(call('inner'));
    const { plan } = await prepareFile(file, { givenInputs: ['x', 'unused'] });
    expect(plan.processId).toBe('plan');
    expect(plan.tasks.get('c')).toMatchObject({ binding: { plan: 'inner' }, inputs: [{ name: 'x' }] });
    expect(summary(await prepareFile(file))).toEqual(['unknown-variable t']);
  });

  it("follows Camunda 7's lists of variables", async () => {
    const lists = extend('<c7:in source="x" target="y"/><c7:out source="made" target="got"/>');
    const findPlan = finder({ other: uses('a', 'y') + sets('b', 'made') });
    const plan = await bound(call('other', lists) + uses('t', 'got') + paths('c t'), { givenInputs: ['x'], findPlan });
    expect(plan.tasks.get('c').inputs).toEqual([{ name: 'y', from: { feel: 'x' } }]);
    expect(plan.called.get('other').outputs).toEqual([{ name: 'made', from: { feel: 'made' } }]);
  });

  it("follows Camunda 8's switch, and reports in the called file", async () => {
    const closed = extend('<zeebe:calledElement processId="other" propagateAllParentVariables="false"/>');
    const options = { givenInputs: ['x'], findPlan: finder({ other: uses('a', 'x') }) };
    const { diagnostics } = await prepare(`<callActivity id="c">${closed}</callActivity>`, options);
    expect(diagnostics).toMatchObject([{ code: 'unknown-variable', file: 'other.bpmn', element: 'a' }]);
  });

  it('needs the inputs of the called plan, and brings back its outputs', async () => {
    const findPlan = finder({
      other: extend('<tosca:input name="n"/><tosca:output name="m" value="=n"/>') + task('a'),
    });
    const caller = call('other') + uses('t', 'm') + paths('c t');
    expect(await findings(caller, { findPlan })).toEqual(['missing-input c']);
    expect(await findings(caller, { findPlan, givenInputs: ['n'] })).toEqual([]);
  });

  it('links plans that call each other', async () => {
    const plan = await bound(call('one'), { findPlan: finder({ one: call('two'), two: call('one') }) });
    const one = plan.called.get('one');
    expect(one.called.get('two').called.get('one')).toBe(one);
  });

  it('reports a plan that is absent, unreadable or one too many', async () => {
    expect(await findings(call('none'))).toEqual(['unknown-plan c']);
    expect(await findings(call('x'), { findPlan: () => Promise.reject(refusal('x', 'No.')) })).toEqual([
      'unknown-plan c',
    ]);
    const endless = async (name) => ({ file: name, xml: definitions(process(call(`${name}x`))) });
    expect(await findings(call('x'), { findPlan: endless })).toEqual(['too-many-plans c']);
  });
});
