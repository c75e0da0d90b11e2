import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { launchBrowser, openInModeler } from '../../scripts/browser.js';
import { buildPlan } from '../../src/bpmn/builder/build-plan.js';
import { basisOf, writePlan } from '../../src/bpmn/write/write-plan.js';
import { runOnShop } from '../support/shop.js';
import { step } from '../support/step-graphs.js';

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function edited(xml, change) {
  const { page, warnings } = await openInModeler(browser, xml);
  expect(warnings).toEqual([]);
  await page.evaluate(change);
  return page.evaluate(async () => (await globalThis.modeler.saveXML({ format: true })).xml);
}

describe('bpmn-js', () => {
  it('changes a generated plan, which then runs in the new order', async () => {
    const steps = [
      step('db.create', [], 'a'),
      step('web.create', [], 'b'),
      step('web.configure', ['db.create', 'web.create'], 'b'),
      step('web.start', ['web.configure'], 'b'),
    ];
    const generated = await writePlan({ name: 'build', steps }, { basis: 'v1' });
    expect((await runOnShop(generated)).trace).toBe('db.create web.create web.configure web.start');

    const saved = await edited(generated, () => {
      const [modeling, registry] = ['modeling', 'elementRegistry'].map((name) => globalThis.modeler.get(name));
      const [configure, start, end] = ['configure_web', 'start_web', 'end'].map((id) => registry.get(id));
      const [intoConfigure, intoStart, intoEnd] = [configure, start, end].map(({ incoming }) => incoming[0]);
      const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

      modeling.updateLabel(start, 'Open the shop');
      const added = modeling.appendShape(configure, { type: 'bpmn:Task' }, { x: configure.x, y: configure.y + 200 });
      modeling.updateLabel(added, 'Test\nweb');
      modeling.removeConnection(intoStart);
      modeling.reconnectEnd(intoConfigure, start, middle(start));
      modeling.reconnectStart(intoEnd, added, middle(added));
      modeling.connect(start, configure);
    });

    const { plan, trace, outcome } = await runOnShop(saved);
    expect(saved).toContain('name="Open the shop"');
    expect([trace, outcome.status]).toEqual(['db.create web.create web.start web.configure web.test', 'done']);
    expect(basisOf(plan)).toBe('v1');
  });

  it('keeps the loops, handlers and data of a built plan', async () => {
    const built = buildPlan({ name: 'restart', inputs: { level: { default: 'full' } } }, (plan) =>
      plan
        .forEachInstance('web', (each, instance) =>
          each.operation('web', 'stop', { instance }).undoWith('web', 'start', { instance }),
        )
        .operation('db', 'backup', { inputs: { level: 2 }, writes: ['db.file'] })
        .onAnyError((handler) => handler.compensate()),
    );
    const saved = await edited(built, () => {
      const { modeler } = globalThis;
      modeler.get('modeling').moveElements([modeler.get('elementRegistry').get('each_web')], { x: 0, y: -10 });
    });
    const { trace, calls } = await runOnShop(saved, { failing: ['db.backup'] });
    expect(trace).toBe('web[1].stop web[2].stop db.backup web[2].start web[1].start');
    expect(calls[2]).toMatchObject({ inputs: { level: 2 }, writes: [{ node: 'db', attribute: 'file' }] });
  });
});
