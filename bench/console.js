// Each view of the console in Chromium, at a usual size and at ten times that.
// With TOPOPLAN_SCREENSHOTS set to a folder, it saves a picture of each.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchBrowser } from '../scripts/browser.js';
import { atBothScales } from './support/estate.js';
import { demand } from './support/server.js';

const SCREENSHOTS = process.env.TOPOPLAN_SCREENSHOTS;
const PATIENCE_MS = 280_000;

const [ROW, NODE, DRAWN, CHECKED] = ['tbody tr', '.topology .node', '.zoom', '.status-bar .badge'];

/** Each view's address, and what shows that it can be used. */
async function viewsOf({ server, runs, lastLine }) {
  const [{ element: task }] = (await server.call(`runs/${runs.chatty}/invocations?node=n0`)).items;
  const { id: wide } = await server.call('csars/wide');
  const { id: chain } = await server.call('csars/chain');
  const buildPlan = (csar) => `/csars/${csar}/plans/generated/build`;
  return {
    Applications: ['/applications', ROW],
    Catalogue: ['/csars', ROW],
    'CSAR (wide)': ['/csars/wide', NODE],
    'CSAR (dense)': ['/csars/dense', NODE],
    'CSAR, plans (wide)': ['/csars/wide?tab=Plans', 'a[href$="/build"]'],
    ...Object.fromEntries(
      ['wide', 'chain', 'copies'].map((shape) => [`Application (${shape})`, [`/applications/${shape}`, NODE]]),
    ),
    'Instances (wide)': ['/applications/wide?tab=Instances', ROW],
    'History (veteran)': ['/applications/veteran?tab=History', ROW],
    'Scale form (wide)': ['/applications/wide/scale', 'select'],
    'Undeploy preview (wide)': ['/applications/wide/undeploy', DRAWN],
    ...Object.fromEntries(['wide', 'chain'].map((shape) => [`Run (${shape})`, [`/runs/${runs[shape]}`, '.run-done']])),
    'Timeline (wide)': [`/runs/${runs.wide}?tab=Timeline`, '.lane .bar'],
    'Log (chatty)': [`/runs/${runs.chatty}?task=${task}`, `.log:has-text("line ${lastLine} ")`],
    'Modeler (wide)': [buildPlan(wide), CHECKED],
    Evaluation: ['/evaluation', 'aside summary'],
    'Comparison (wide, chain)': [`/evaluation?plans=${buildPlan(wide)}+${buildPlan(chain)}`, ROW],
  };
}

/** Resolves once the browser has drawn what it has. */
const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

async function withPage(browser, { server, scale }, name, work) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript((token) => {
    localStorage.setItem('topoplan.token', token);
    globalThis.longTasks = [];
    new PerformanceObserver((list) => longTasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
      type: 'longtask',
    });
  }, server.token);
  const visit = async (address, usable) => {
    await page.goto(`${server.url}/#${address}`, { waitUntil: 'commit' });
    await page.locator(usable).first().waitFor({ state: 'attached' });
    await painted(page);
  };
  await work(page, visit);
  if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name.replaceAll(/\W+/g, '-')}-${scale}.png`) });
  await page.close();
  demand(faults.length === 0, `${name}: ${faults.join('; ')}`);
}

async function untilUsable(browser, estate) {
  for (const [name, [address, usable]] of Object.entries(await viewsOf(estate))) {
    await withPage(browser, estate, name, async (_page, visit) => {
      const began = performance.now();
      await visit(address, usable);
      estate.note('From opening the address until the view can be used', name, performance.now() - began);
    });
  }
}

/** Tasks of over 50 ms, during which the page does not answer. They are counted from when the view is there. */
async function whileStreaming(browser, estate) {
  const { server, gate, note } = estate;
  const watched = [
    ['Diagram (wide)', 'wide', '', DRAWN],
    ['Timeline (copies)', 'copies', '?tab=Timeline', '.tabs'],
  ];
  for (const [name, csar, query, usable] of watched) {
    await withPage(browser, estate, `Live ${name}`, async (page, visit) => {
      rmSync(gate);
      const { id } = await server.deploy(csar, `live-${csar}`);
      await visit(`/runs/${id}${query}`, usable);
      await page.evaluate(() => void (longTasks.length = 0));
      writeFileSync(gate, '');
      await page.locator('.page-header .badge', { hasText: 'done' }).waitFor();
      await painted(page);
      const tasks = await page.evaluate(() => longTasks);
      const title = 'Long tasks while a run streams';
      note(title, `${name}, the longest`, Math.max(0, ...tasks));
      note(
        title,
        `${name}, all together`,
        tasks.reduce((sum, one) => sum + one, 0),
      );
    });
  }
}

const browser = await launchBrowser();
try {
  await atBothScales(async (estate) => {
    await untilUsable(browser, estate);
    await whileStreaming(browser, estate);
  });
} finally {
  await browser.close();
}
