import { expect, test } from 'vitest';
import { consoleInChromium } from '../support/console.js';
import { zipOf } from '../support/server.js';

const openConsole = consoleInChromium();

test('Softcare is uploaded, deployed and watched, and its forum migrates', async () => {
  const { page, server, named, press, follow, field, shape, expectText, expectStatus, photograph } =
    await openConsole('softcare');
  await named('button', /^storm/).waitFor();
  expect(page.url()).not.toContain('token');
  await photograph('welcome');

  const buffer = await zipOf('csars/softcare');
  await page.locator('input[type=file]').setInputFiles({ name: 'softcare.csar', mimeType: 'application/zip', buffer });
  await named('button', 'vm_forum').waitFor();
  await photograph('csar');
  await follow('Deploy');
  await field('title').fill('Care at home');
  await field('node_path').fill(process.execPath);
  expect(await named('button', 'Run').isDisabled()).toBe(true);
  await named('radio', /^local/).check();
  await shape('start_forum').waitFor();
  await photograph('deploy');
  await press('Run');

  await page.locator('.run-done[data-element-id=start_forum_db]').waitFor();
  await photograph('running');
  await expectStatus('done');
  await page.locator('.run-done[data-element-id=end]').waitFor();
  await page.locator('.djs-connection:not(.run-done)').first().waitFor({ state: 'detached' });
  const logo = await page.locator('.bjs-powered-by').boundingBox();
  const onTop = ({ x, y, width, height }) =>
    document.elementFromPoint(x + width / 2, y + height / 2).closest('a')?.href;
  expect(await page.evaluate(onTop, logo)).toContain('bpmn.io');
  await shape('start_dashboard').click();
  await expectText('Care at home');
  await press('Timeline');
  await page.locator('button.critical[title^="start dashboard"]').waitFor();
  expect(await page.locator('button.critical[title^="create vm_dashboard"]').count()).toBe(0);
  expect(await page.locator('.lane:not(.axis)').count()).toBe(7);
  await photograph('timeline');

  await follow('Open the application');
  const url = await named('link', /^http/).getAttribute('href');
  expect(await (await fetch(url)).text()).toContain('Care at home');

  await named('button', 'forum, started').click();
  await page.locator('.panel').getByRole('link', { name: 'Migrate' }).click();
  await named('radio', /^east/).check();
  await expectText('moves from local to east');
  await page.locator('.djs-shape').first().waitFor();
  await photograph('migrate');
  await press('Run');
  await expectStatus('done');
  await follow('Open the application');
  await page.locator('.location', { hasText: 'east' }).waitFor();
  await photograph('application');
  const { nodes } = await server.get('/applications/softcare');
  expect(nodes.filter(({ location }) => location === 'east').map(({ node }) => node)).toContain('vm_forum');
  expect(await (await fetch(url)).text()).toContain('Welcome to the forum');
});

test("Storm's plan is reordered, runs, and is compared with the generated one", async () => {
  const { page, server, named, press, follow, field, shape, expectText, expectStatus, photograph } =
    await openConsole('storm');
  await press(/^storm/);
  await follow('Deploy');
  await named('radio', /^local/).check();
  await press('Edit plan');
  await expectText('No problems');
  await press('Show the whole plan');
  const moves = { configure_nimbus: 1, configure_supervisor_0: 2, configure_supervisor_1: 2 };
  for (const [task, places] of Object.entries(moves)) {
    await shape(task).click();
    for (let moved = 0; moved < places; moved++) await press('← Earlier');
    await page.locator('.canvas').click({ position: { x: 300, y: 8 } });
  }
  await press('Undo');
  await press('Redo');
  await shape('configure_nimbus').click();
  expect(await field('Node').inputValue()).toBe('nimbus');
  await photograph('modeler-storm');
  await press('Preview and run');
  await press('Run');
  await expectStatus('done');
  const { outputs } = await server.get('/applications/storm');
  expect(await (await fetch(outputs.url)).text()).toContain('supervisor');

  await follow('Catalogue');
  await named('link', 'storm').waitFor();
  await photograph('catalogue');
  await follow('Evaluation');
  await named('checkbox', 'build (saved)').check();
  await named('checkbox', 'build (generated)').check();
  await expectText('the same operations, but in different orders');
  await photograph('evaluation');
});
