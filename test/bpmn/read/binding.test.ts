import { describe, expect, it } from 'vitest';
import { bound, extend, findings, prepare, task } from './fixtures.js';

const taskOf = async (content, options) => (await bound(content, options)).tasks.get('t');
const reading = (data) => `<dataInputAssociation><sourceRef>${data}</sourceRef></dataInputAssociation>`;
const writing = (data) => `<dataOutputAssociation><targetRef>${data}</targetRef></dataOutputAssociation>`;

describe('naming an operation', () => {
  it.each([
    ['<serviceTask id="t" name="anything" implementation="tosca:db/Probe/work"/>', 'db', 'work'],
    ['<task id="t" implementation="tosca:db/create"/>', 'db', 'install'],
    ['<serviceTask id="t" implementation="tosca:web_to_db/add_target"/>', 'web_to_db', 'add_target'],
    ['<serviceTask id="t" implementation="##WebService" name="Work&#10;DB"/>', 'db', 'work'],
    ['<sendTask id="t" name="start my&#10;shop"/>', 'My Shop', 'start'],
    ['<task id="t" name="org.cache.start"/>', 'org.cache', 'start'],
    ['<task id="t" name="run&#10;time.&#10;start"/>', 'runtime', 'start'],
    ['<task id="t" name="db.Probe.work"/>', 'db', 'work'],
    ['<task id="t" name="heal topology"/>', 'Topology', 'heal'],
    ['<serviceTask id="t" c7:type="external" c7:topic="tosca:db/work"/>', 'db', 'work'],
    ['<serviceTask id="t" c7:type="external" c7:topic="tosca" name="db.work"/>', 'db', 'work'],
    [`<serviceTask id="t">${extend('<zeebe:taskDefinition type="db.work"/>')}</serviceTask>`, 'db', 'work'],
  ])('binds %s', async (xml, target, operation) => {
    expect((await taskOf(xml)).binding.ref).toMatchObject({ target, operation });
  });

  it.each([
    ['<task id="t" name="db.wrok"/>', 'unknown-operation', 'Did you mean "work"?'],
    ['<task id="t" name="start wbe"/>', 'unknown-node', 'no node "wbe"'],
    ['<task id="t"/>', 'unbound-task', 'Node.operation'],
    ['<serviceTask id="t" name="db.work" implementation="tosca:db"/>', 'bad-reference', 'tosca:db'],
    ['<serviceTask id="t" name="db.work" c7:topic="db.wrok"/>', 'unknown-operation', 'wrok'],
    ['<serviceTask id="t" implementation="tosca:db/Prob/work"/>', 'unknown-operation', '"Probe"'],
  ])('refuses %s', async (xml, code, words) => {
    const { plan, diagnostics } = await prepare(xml);
    expect(plan).toBeUndefined();
    expect(diagnostics).toMatchObject([
      { code, file: 'plan.bpmn', line: 4, element: 't', message: expect.stringContaining(words) },
    ]);
  });

  it('selects an instance by attribute, label or input', async () => {
    expect((await taskOf('<serviceTask id="t" implementation="tosca:db[0-1]/work"/>')).binding.ref.instance).toBe(
      '0-1',
    );
    expect((await taskOf('<task id="t" name="work db[2]"/>')).binding.ref.instance).toBe('2');
    const selected = await taskOf(task('t', extend('<tosca:input name="instance" value="=1 + 1"/>')));
    expect(selected).toMatchObject({ binding: { instance: { feel: '1 + 1' } }, inputs: [] });
  });
});

describe('mappings', () => {
  it.each([
    '<tosca:input name="a" value="x"/><tosca:input name="b" value="=1"/><tosca:output name="c" value="=result"/>',
    `<c7:inputOutput><c7:inputParameter name="a">x</c7:inputParameter><c7:inputParameter name="b">\${1}</c7:inputParameter>
      <c7:outputParameter name="c">\${result}</c7:outputParameter></c7:inputOutput>`,
    `<zeebe:ioMapping><zeebe:input target="a" source="x"/><zeebe:input target="b" source="=1"/>
      <zeebe:output target="c" source="=result"/></zeebe:ioMapping>`,
  ])('reads %s', async (mappings) => {
    expect(await taskOf(task('t', extend(mappings)))).toMatchObject({
      inputs: [
        { name: 'a', from: { value: 'x' } },
        { name: 'b', from: { feel: '1' } },
      ],
      outputs: [{ name: 'c', from: { feel: 'result' } }],
    });
  });

  it("turns Camunda 7's lists, maps and embedded expressions into FEEL", async () => {
    const map = `<c7:map><c7:entry key="k"><c7:list><c7:value>a"\${1}</c7:value></c7:list></c7:entry></c7:map>`;
    const mapping = `<c7:inputOutput><c7:inputParameter name="a">${map}</c7:inputParameter></c7:inputOutput>`;
    const { inputs } = await taskOf(task('t', extend(mapping)));
    expect(inputs[0].from.feel).toBe('{"k": ([("a\\"" + string(1) + "")])}');
  });

  it('gives fixed text the declared type, and finds a source for a required input', async () => {
    const resize = (content) => `<task id="t" name="db.resize">${content}</task>`;
    const size = (value) => resize(extend(`<tosca:input name="size" value="${value}"/>`));
    expect((await taskOf(size('3'))).inputs).toEqual([{ name: 'size', from: { value: 3 } }]);
    expect(await findings(size('big'))).toEqual(['bad-value t']);
    expect(await findings(resize(''))).toEqual(['missing-input t']);
    expect((await taskOf(resize(''), { givenInputs: ['size'] })).inputs[0].from).toEqual({ feel: 'size' });
  });

  it('checks the inputs of a topology management task', async () => {
    const inputs = '<tosca:input name="node" value="dbb"/><tosca:input name="cuont" value="2"/>';
    expect(await findings(`<task id="t" name="Topology.scale">${extend(inputs)}</task>`)).toEqual([
      'unknown-node t',
      'unknown-input t',
      'missing-input t',
    ]);
  });

  it("reads the plan's inputs and outputs", async () => {
    const declared = `<tosca:input name="n" type="integer" default="3"/><tosca:input name="who"/>
      <tosca:output name="twice" value="=n * 2"/>`;
    expect(await bound(extend(declared) + task('t'))).toMatchObject({
      inputs: [
        { name: 'n', type: { base: 'integer' }, default: 3, required: false },
        { name: 'who', type: { base: 'any' }, required: true },
      ],
      outputs: [{ name: 'twice', from: { feel: 'n * 2' } }],
    });
    expect(await findings(extend('<tosca:input name="n" type="integr"/>') + task('t'))).toEqual(['bad-input plan']);
    expect(await findings(task('t', extend('<tosca:input name="n" value="" vaule="1"/>')))).toEqual([
      'unknown-extension t',
    ]);
  });
});

describe('scripts and data objects', () => {
  const script = (attributes, content = '') =>
    `<scriptTask id="t" ${attributes}>${content}<script>echo a\r\necho b</script></scriptTask>`;

  it.each([
    [script('scriptFormat="sh" tosca:node="db[1]"'), { node: 'db', language: 'sh', instance: { value: '1' } }],
    [script('scriptFormat="Python" name="tidy up on my shop"'), { node: 'My Shop', language: 'python' }],
    [script('scriptFormat="sh" name="web: tidy up"'), { node: 'web', source: 'echo a\necho b' }],
    [`<dataObject id="o" name="db"/>${script('scriptFormat="sh"', reading('o'))}`, { node: 'db' }],
    ['<scriptTask id="t" c7:resultVariable="x"><script>=1</script></scriptTask>', { expression: '1', variable: 'x' }],
    [
      `<scriptTask id="t">${extend('<zeebe:script expression="=1" resultVariable="x"/>')}</scriptTask>`,
      { kind: 'feel', expression: '1', variable: 'x' },
    ],
  ])('binds %s', async (xml, binding) => expect((await taskOf(xml)).binding).toMatchObject(binding));

  it.each([
    [script('scriptFormat="javascript" name="db"'), 'unsupported-script t'],
    [script('scriptFormat="sh" name="tidy up"'), 'unbound-task t'],
    [script('scriptFormat="sh" tosca:node="dbb"'), 'unknown-node t'],
    [script('scriptFormat="feel"'), 'no-result-variable t'],
    ['<scriptTask id="t" scriptFormat="sh" name="db"/>', 'empty-script t'],
    [`<dataObject id="o" name="db.prot"/>${task('t', reading('o'))}`, 'unknown-attribute o'],
    [`<dataObject id="o" name="db"/><userTask id="t">${reading('o')}</userTask>`, 'unsupported-element t'],
  ])('refuses %s', async (xml, finding) => expect(await findings(xml)).toEqual([finding]));

  it('links data objects to the model', async () => {
    const objects = `<dataObject id="o"/><dataObjectReference id="r" dataObjectRef="o" name="org.cache.host.num_cpus"/>
      <dataObject id="w" name="web"/><dataObject id="note" name="only a picture"/>`;
    expect(await taskOf(objects + task('t', reading('r') + writing('w')))).toMatchObject({
      reads: [{ node: 'org.cache', attribute: 'host.num_cpus' }],
      writes: [{ node: 'web' }],
    });
  });
});

describe('loops and timers', () => {
  const select = extend('<tosca:input name="instance" value="=one"/>');
  const each = (attributes, content = '') =>
    `<multiInstanceLoopCharacteristics isSequential="true" ${attributes}>${content}</multiInstanceLoopCharacteristics>`;

  it.each([
    each('c7:collection="${nodes.db.instances}" c7:elementVariable="one"'),
    each('', extend('<zeebe:loopCharacteristics inputCollection="=nodes.db.instances" inputElement="one"/>')),
    each('', '<loopDataInputRef>o</loopDataInputRef><inputDataItem name="one"/>'),
    each('', '<loopDataInputRef>nodes.db.instances</loopDataInputRef><inputDataItem name="one"/>'),
    `<ioSpecification><dataInput id="in"/></ioSpecification>
      <dataInputAssociation><sourceRef>o</sourceRef><targetRef>in</targetRef></dataInputAssociation>
      ${each('', '<loopDataInputRef>in</loopDataInputRef><inputDataItem id="one"/>')}`,
  ])('reads %s', async (loop) => {
    const plan = await bound(`<dataObject id="o" name="db"/>${task('t', select + loop)}`);
    expect(plan.loops.get('t')).toMatchObject({
      sequential: true,
      collection: 'nodes.db.instances',
      elementVariable: 'one',
    });
    expect(plan.tasks.get('t').reads).toEqual([]);
  });

  it.each(['<standardLoopCharacteristics/>', each('')])('refuses the bare marker %s', async (loop) => {
    expect(await findings(task('t', loop))).toEqual(['bad-loop t']);
  });

  it.each([
    ['timeDuration', 'PT0.5S', []],
    ['timeDuration', '=duration("PT1S")', []],
    ['timeDate', '2030-01-31T22:00:00+01:00', []],
    ['timeCycle', 'R3/P1DT2H', []],
    ['timeDuration', '5 minutes', ['bad-timer t']],
    ['timeDuration', 'PT', ['bad-timer t']],
    ['timeCycle', '0 0 * * *', ['bad-timer t']],
  ])('checks the %s %s', async (tag, text, expected) => {
    const timer = `<timerEventDefinition><${tag}>${text}</${tag}></timerEventDefinition>`;
    expect(await findings(`<startEvent id="t">${timer}</startEvent>`)).toEqual(expected);
  });
});
