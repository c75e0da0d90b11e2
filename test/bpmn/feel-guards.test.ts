import { beforeAll, expect, test } from 'vitest';
import { evaluateFeel, loadFeel } from '../../src/bpmn/feel.js';

beforeAll(loadFeel);
const context = { size: 'big', n: 7, unset: null, 'web-1': 3, items: [{ n: 1 }, { n: 9 }] };

test.each([
  ['1e-7', 1e-7],
  ['-2E3 + 1.5e1', -1985],
  ['"1e3"', '1e3'],
  ['n > 5 and size = "big"', true],
  ['web-1 between 1 and 1e1', true],
  ['n in [1..5]', false],
  ['n in (6, 7)', true],
  ['unset != null and unset > 5', false],
  ['items[n > 5].n', [9]],
  ['if (n > 5) = true then "a" else "b"', 'a'],
  ['some item in items satisfies item.n >= 9', true],
  ['date("2030-01-02") > date("2030-01-01")', true],
])('%s is %j', (expression, value) => {
  expect(evaluateFeel(expression, context)).toEqual(value);
});

test.each([
  'size > 5',
  'size = 5',
  'n != "7"',
  'if size <= 5 then 1 else 2',
  'size between 1 and 5',
  'size in [1..5]',
  'n > 5 or size > 5',
])('%s compares unlike types, which is an error', (expression) => {
  expect(() => evaluateFeel(expression, context)).toThrow(/compares a (string|number) with/);
});

test('an unknown name in a comparison is quoted as it was written', () => {
  expect(() => evaluateFeel('sise > 5', context)).toThrow('there is no variable "sise". Did you mean "size"?');
});
