import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { compare } from '../../src/platform/evaluation/compare.js';
import { metrics } from '../../src/platform/evaluation/metrics.js';
import { validate } from '../../src/platform/reading/validate.js';
import { inPackage } from '../examples/examples.js';
import { scratchCli } from '../support/cli.js';

const CSAR = inPackage('csars/sugarcrm');
const PLANS = ['original', 'drawn', 'generated'];
const planFile = (name) => inPackage(`plans/sugarcrm/${name}.bpmn`);

test("the generated plan is what the planner writes, with at most a third of the paper's 161 elements", async () => {
  const { run, folder } = scratchCli();
  await run('plan', CSAR, '-o', 'plan.bpmn');
  expect(
    readFileSync(planFile('generated'), 'utf8'),
    'Run: topoplan plan csars/sugarcrm -o plans/sugarcrm/generated.bpmn',
  ).toBe(readFileSync(join(folder, 'plan.bpmn'), 'utf8'));
  expect((await metrics(planFile('generated'))).elements).toBeLessThanOrEqual(54);
});

test.each(PLANS)('the %s plan is valid, without a warning', async (name) => {
  expect(await validate(CSAR, { plan: planFile(name) })).toMatchObject({ valid: true, diagnostics: [] });
});

test('the drawn and the generated plan do the same in the same order', async () => {
  const comparison = await compare([planFile('drawn'), planFile('generated')]);
  expect(comparison).toMatchObject({ sameOperations: true, sameOrder: true, shared: 12 });
});

test('the evaluation counts the three plans, and the manual shows its table', async () => {
  const chart = join(scratchCli().folder, 'chart.svg');
  const { stdout } = await promisify(execFile)(process.execPath, [inPackage('scripts/evaluate.js'), '--chart', chart]);
  const counts = await Promise.all(PLANS.map(async (name) => (await metrics(planFile(name))).elements));
  expect(/XML elements.*/.exec(stdout)?.[0].match(/\d+/g)?.map(Number)).toEqual([563, 161, ...counts]);
  expect(stdout).toContain('BPEL files that we do not have');
  expect(readFileSync(inPackage('docs/evaluation.md'), 'utf8')).toContain(stdout.split('\n\n')[0]);
  expect(readFileSync(inPackage('docs/evaluation.svg'), 'utf8')).toBe(readFileSync(chart, 'utf8'));
});
