import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildPlan } from '../../src/bpmn/builder/build-plan.js';
import { consoleInChromium } from '../support/console.js';

const openConsole = consoleInChromium();

/** A CSAR of one node whose operations are these scripts. */
function csarOf(
  cli,
  scripts: Record<string, string>,
  { node = 'web', type = 'tosca.nodes.SoftwareComponent', ...more } = {},
) {
  const inputs = { greeting: { type: 'string', default: 'hello' } };
  const operations = Object.keys(scripts).map((name) => [
    name,
    { implementation: `${name}.sh`, inputs: { greeting: { get_input: 'greeting' } } },
  ]);
  for (const [name, script] of Object.entries(scripts)) cli.write(`shop/${name}.sh`, script);
  cli.write('shop/service.yaml', {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    topology_template: {
      inputs,
      node_templates: {
        vm: { type: 'tosca.nodes.Compute', capabilities: { scalable: { properties: { max_instances: 3 } } } },
        [node]: {
          type,
          requirements: [{ host: 'vm' }],
          interfaces: { Standard: { operations: Object.fromEntries(operations) } },
        },
      },
      ...more,
    },
  });
  return join(cli.folder, 'shop');
}

test('a plan is drawn from nothing, outlasts navigation, is saved and runs', async () => {
  const { cli, server, page, named, press, follow, visit, field, expectText, expectStatus, photograph } =
    await openConsole();
  const trace = join(cli.folder, 'trace');
  const scripts = Object.fromEntries(['start', 'stop'].map((name) => [name, `echo "${name} $greeting" >> ${trace}`]));
  await server.deploy(csarOf(cli, scripts));
  await visit('/applications/app?tab=Plans');
  await press('New plan');
  await expectText('the generated build plan has');
  await field('Search operations').fill('web');
  await press('stop web');
  await page.locator('.djs-context-pad [data-action=replace]').waitFor();
  await press('Node management task');
  await page.locator('.finding.bad').waitFor();
  await photograph('modeler-finding');
  await field('Node').selectOption('web');
  await field('Operation').selectOption('start');
  await expectText('From the model: input greeting');
  await field('greeting').pressSequentially('again');
  await expectText('No problems');
  await photograph('modeler');
  await press('Script task');
  await field('Node').selectOption('web');
  await field('Code').fill(`echo script >> ${trace}`);
  await page.locator('.djs-context-pad [data-action="append.intermediate-event"]').click();
  await page.locator('.djs-context-pad [data-action=replace]').click();
  await page.locator('.djs-popup [data-id=replace-with-message-intermediate-catch]').click();
  await field('Message').pressSequentially('all clear');
  await page.locator('.djs-context-pad [data-action="append.end-event"]').click();
  await named('button', 'Data object').hover();
  await page.mouse.down();
  await page.mouse.move(600, 600, { steps: 5 });
  await page.mouse.up();
  await named('heading', 'Data object').waitFor();
  await field('Node').selectOption('vm');

  await follow('Catalogue');
  await page.reload();
  await visit('/applications/app?tab=Plans');
  await named('link', 'termination').waitFor();
  await photograph('plans');
  await follow('untitled');
  await expectStatus('unsaved');
  await press('Save');
  await field('Name').fill('restart');
  await page.keyboard.press('Enter');
  await expectStatus('saved');
  const [picture] = await Promise.all([page.waitForEvent('download'), press('SVG')]);
  expect(readFileSync(await picture.path(), 'utf8')).toMatch(/^(?!.*var\().*start web/s);
  await press('Preview and run');
  await press('Run');
  await expectText('Waiting for the message all clear');
  await photograph('waiting');
  await press('Send it');
  await expectStatus('done');
  expect(readFileSync(trace, 'utf8')).toBe('start hello\nstop hello\nstart again\nscript\n');
});

test('a run fails, its log is read, and a retry ends it; hostile names and logs stay text', async () => {
  const { cli, server, page, named, press, follow, visit, expectText, expectStatus, photograph } = await openConsole();
  const markup = '<img src=x onerror=alert(1)>';
  const start = `echo '${markup}'; test -e ${cli.folder}/mended || { echo 'the disk is full' >&2; exit 3; }`;
  const outputs = { link: { value: 'javascript:alert(1)' } };
  const { id } = await server.upload(csarOf(cli, { start }, { node: markup, outputs }));
  const expectOnlyText = async () => {
    await expectText(markup);
    expect(await page.locator('img[src=x], a[href^=javascript]').count()).toBe(0);
  };
  await visit(`/csars/${id}/plans/generated/build`);
  await expectText('No problems');
  await expectOnlyText();
  await press('Preview and run');
  await named('radio', /^local/).check();
  await press('Run');
  await expectStatus('failed');
  await press('Show the log');
  await page.getByRole('log').getByText(`${markup}\nthe disk is full`).waitFor();
  await expectOnlyText();
  await photograph('failed');

  cli.write('mended', '');
  await press('Retry');
  await expectStatus('done');
  await page.locator('.run-done[data-element-id=end]').waitFor();
  await follow('Open the application');
  await expectText('javascript:alert(1)');
  await press(`${markup}, started`);
  await named('heading', markup).waitFor();
  await expectOnlyText();
});

test('a run of 1,000 tasks can be approved, read and cancelled while it goes on', async () => {
  const { cli, server, page, named, press, visit, field, expectStatus, photograph } = await openConsole();
  await server.deploy(
    csarOf(cli, { start: 'echo up', configure: `test ! -e ${cli.folder}/hold || { echo holding; sleep 200; }` }),
  );
  cli.write('hold', '');
  const xml = buildPlan({ name: 'many' }, (plan) => {
    plan.approval('Go ahead');
    for (let task = 0; task < 999; task++) plan.operation('web', 'create');
    plan.operation('web', 'configure');
  });
  const { id } = await server.run({ kind: 'run', application: 'app', plan: { xml } }, 'waiting');
  await visit(`/runs/${id}`);
  await page.locator('.run-waiting').waitFor();
  await photograph('approval');
  await press('Approve');
  await field('Filter operations').fill('configure');
  await named('button', /^configure web/).click();
  await page.getByRole('log').getByText('holding').waitFor();
  await page.locator('.djs-shape.run-active', { hasText: 'configure' }).waitFor();
  expect(await page.locator('.djs-shape.run-done').count()).toBeGreaterThan(1000);
  await photograph('thousand');
  await press('Cancel run');
  await expectStatus('cancelled');
});

test('an application is updated, scaled, invoked, rolled back and undeployed', async () => {
  const { cli, server, page, named, press, follow, visit, field, expectText, expectStatus } = await openConsole();
  await server.deploy(csarOf(cli, { start: 'echo "said $greeting"', stop: `test ! -e ${cli.folder}/stuck` }));
  const change = async (title: string, fill: () => Promise<unknown>, status = 'done') => {
    await visit('/applications/app');
    await follow(title);
    await fill();
    await press('Run');
    await expectStatus(status);
  };
  const instances = async () => (await server.get('/applications/app')).nodes.length;

  await change('Update', () => field('greeting').fill('goodbye'));
  await press(/^start web/);
  await expectText('said goodbye');
  await change('Scale', () =>
    field('Node')
      .selectOption('vm')
      .then(() => field('Instances').fill('2')),
  );
  expect(await instances()).toBe(4);
  await change('Invoke', async () => {
    await field('Node').selectOption('web');
    await field('Instance').selectOption({ index: 2 });
    await field('Operation').selectOption('Standard/start');
  });
  await expectText(/^1 done/);

  await visit('/applications/app?tab=History');
  await named('link', 'scale vm 2').waitFor();
  await visit('/applications/app/rollback');
  await expectText('This deletes');
  await press('Run');
  await expectStatus('done');
  expect(await instances()).toBe(2);

  cli.write('stuck', '');
  await change('Undeploy', () => expectText('This deletes'), 'failed');
  await press('Skip');
  await expectStatus('done');
  await page.locator('.crumb').first().click();
  await expectText('Nothing is deployed yet');
});

test('a run is followed into a called plan and a topology task', async () => {
  const { cli, server, page, press, visit, field } = await openConsole();
  await server.deploy(csarOf(cli, { start: 'true' }));
  const inner = buildPlan({ name: 'inner' }, (plan) => plan.operation('web', 'start'));
  await server.expectReply(200, 'PUT /applications/app/plans/inner', { xml: inner });
  const xml = buildPlan({ name: 'outer' }, (plan) =>
    plan.call('inner').operation('Topology', 'scale', { inputs: { node: 'vm', count: 2 } }),
  );
  const { id } = await server.run({ kind: 'run', application: 'app', plan: { xml } });
  const done = (label: string) => page.locator('.djs-shape.run-done', { hasText: label }).first();
  await visit(`/runs/${id}`);
  await done('inner').click();
  await press('Open the called plan');
  await done('start web').waitFor();
  await field('Plan shown').selectOption({ index: 2 });
  await done('create vm').waitFor();
  expect(await field('Plan shown').locator('option').count()).toBe(3);
  await page.locator('.djs-shape:not(.run-done)').first().waitFor({ state: 'detached' });
});

test("an opened file keeps its loop's collection, and data is lost only at the user's word", async () => {
  const { cli, server, page, named, press, visit, field, expectText, expectStatus } = await openConsole();
  await server.deploy(csarOf(cli, { start: 'true' }, { type: 'tosca.nodes.DBMS' }));
  const loop = `<multiInstanceLoopCharacteristics><loopDataInputRef>nodes.web.instances</loopDataInputRef></multiInstanceLoopCharacteristics>`;
  const xml = buildPlan({ name: 'each' }, (plan) => plan.operation('web', 'start'));
  const file = cli.write('each.bpmn', xml.replace(/(<serviceTask [^>]*)\/>/, `$1>${loop}</serviceTask>`));
  await visit('/applications/app?tab=Plans');
  await page.locator('input[type=file]').setInputFiles(file);
  await expectText('No problems');
  await page.locator('.djs-shape', { hasText: 'start web' }).click();
  expect(await field('Collection').inputValue()).toBe('nodes.web.instances');
  await field('Collection').fill('nodes.vm.instances');
  await field('Item').fill('one');
  const [saved] = await Promise.all([page.waitForEvent('download'), press('BPMN')]);
  expect(readFileSync(await saved.path(), 'utf8')).toMatch(/<loopDataInputRef>nodes.vm.instances<.*name="one"/s);

  await visit('/applications/app/migrate?node=web');
  await named('radio', /^east/).check();
  await expectText('lose its data');
  expect(await named('button', 'Run').isDisabled()).toBe(true);
  for (const box of await named('checkbox', /^Discard the data/).all()) await box.check();
  await press('Run');
  await expectStatus('done');
});

test('signing in takes a known token, and a lost server shows', async () => {
  const { server, page, press, field, expectText, photograph } = await openConsole();
  await press('Sign out');
  await field('Token').fill('tp_wrong');
  await press('Sign in');
  await expectText('does not know that token');
  await photograph('sign-in');
  await field('Token').fill(server.token);
  await page.keyboard.press('Enter');
  await expectText('Nothing is deployed yet');
  server.child.kill();
  await expectText('The server cannot be reached');
});

test('a plan with no diagram is drawn in a run and in the modeler', async () => {
  const { cli, server, page, visit, shape, expectText, photograph } = await openConsole();
  await server.deploy(csarOf(cli, { start: 'true', stop: 'true' }));
  const flow = (from: string, to: string) => `<sequenceFlow id="${from}_${to}" sourceRef="${from}" targetRef="${to}"/>`;
  const xml = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="test"><process id="plan">
    <endEvent id="end"/><startEvent id="begin"/><task id="stop" name="stop web"/><endEvent id="gaveUp"/>
    <boundaryEvent id="failed" attachedToRef="stop"><errorEventDefinition/></boundaryEvent>
    <subProcess id="again"><startEvent id="inner"/><task id="start" name="start web"/>${flow('inner', 'start')}</subProcess>
    ${flow('begin', 'stop')}${flow('stop', 'again')}${flow('again', 'end')}${flow('failed', 'gaveUp')}
  </process></definitions>`;
  await server.expectReply(200, 'PUT /applications/app/plans/bare', { xml });
  const { id } = await server.run({ kind: 'run', application: 'app', plan: 'bare' });
  await visit(`/runs/${id}`);
  await shape('start').and(page.locator('.run-done')).waitFor();
  const lefts = [];
  for (const name of ['begin', 'stop', 'again', 'start', 'end']) lefts.push((await shape(name).boundingBox()).x);
  expect(lefts).toEqual(lefts.toSorted((one, other) => one - other));
  expect(await page.locator('.djs-connection').count()).toBe(5);
  await photograph('laid-out');
  await visit('/applications/app/plans/saved/bare');
  await expectText(/^\d+ elements/);
  await shape('failed').waitFor();
});

test('a CSAR is deployed and its log is read with the keyboard alone', async () => {
  const { cli, server, page, named, visit, expectStatus } = await openConsole();
  await server.upload(csarOf(cli, { start: 'echo "said $greeting"' }));
  const use = async (control, key = 'Enter') => {
    await control.and(page.locator(':not(:disabled)')).waitFor();
    for (let presses = 0; !(await control.evaluate((element) => element.matches(':focus'))); presses++) {
      expect(presses, `Tab does not reach ${control}`).toBeLessThan(40);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press(key);
  };
  await visit('/csars');
  await use(named('link', 'shop'));
  await use(named('button', 'web'), 'ArrowDown');
  await page.keyboard.press('Space');
  await named('heading', 'vm').waitFor();
  await use(named('link', 'Deploy'));
  await use(page.getByRole('radio').first(), 'Space');
  await page.locator('.work[aria-busy=false] .zoom').waitFor();
  await use(named('button', 'Run'));
  await expectStatus('done');
  await use(named('button', /^start web/));
  await page.getByRole('log').getByText('said hello').waitFor();
  await use(named('button', 'Close'));
  await use(named('button', 'Timeline'));
  await use(page.locator('.lane .bar').first());
  await page.getByRole('log').waitFor();
});
