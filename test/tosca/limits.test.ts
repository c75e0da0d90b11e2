import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Budget } from '../../src/tosca/archive/limits.js';
import { parseInputsFile } from '../../src/cli/inputs-file.js';
import { scratchCli } from '../support/cli.js';

const HEAD = 'tosca_definitions_version: tosca_simple_yaml_1_3\n';
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
const tenOf = (item) => Array.from({ length: 10 }, (_, index) => item(index)).join(', ');
const main = (text) => ({ 'main.yaml': HEAD + text });
const LAUGHS = `a0: &a0 x\n${lines(12, (i) => `a${i + 1}: &a${i + 1} [${tenOf(() => `*a${i}`)}]`)}`;
const substituting = (i) => `${HEAD}topology_template:
  substitution_mappings: { node_type: T${i} }
  node_templates: { ${tenOf((n) => `n${n}: { type: T${i + 1} }`)} }`;

const HOSTILE = {
  nesting: [main(`metadata: ${'['.repeat(100_000)}`), /nest|depth/i],
  aliases: [main(LAUGHS), /aliases expand/],
  'one file': [main(`#${' '.repeat(17 * 1024 ** 2)}`), /larger than 16 MiB/],
  'all files': [
    {
      ...main('imports: [t/0, t/1, t/2, t/3, t/4]'),
      ...Object.fromEntries([0, 1, 2, 3, 4].map((i) => [`t/${i}`, `${HEAD}#${' '.repeat(14 * 1024 ** 2)}`])),
    },
    /more than 64 MiB/,
  ],
  imports: [
    {
      ...main('imports: [t/0]'),
      ...Object.fromEntries(Array.from({ length: 2001 }, (_, i) => [`t/${i}`, `${HEAD}imports: ['${i + 1}']`])),
    },
    /More than 2000 files/,
  ],
  ancestors: [
    main(`node_types:\n  T5000: {}\n${lines(5000, (i) => `  T${i}: { derived_from: T${i + 1} }`)}`),
    /100 ancestors/,
  ],
  defaults: [
    main(`data_types:\n  D12: { derived_from: map }\n${lines(12, (i) => `  D${i}: { properties: { ${tenOf((n) => `p${n}: { type: D${i + 1}, default: {} }`)} } }`)}
topology_template: { inputs: { it: { type: D0, default: {} } } }`),
    /expand to more than/,
  ],
  substitution: [
    {
      ...main(
        `imports: [t/0, t/1, t/2, t/3, t/4, t/5]\nnode_types:\n${lines(7, (i) => `  T${i}: {}`)}\ntopology_template: { node_templates: { top: { type: T0 } } }`,
      ),
      ...Object.fromEntries([0, 1, 2, 3, 4, 5].map((i) => [`t/${i}`, substituting(i)])),
    },
    /Substitution adds more than/,
  ],
  pattern: [
    main(
      `topology_template: { inputs: { it: { type: string, default: ${'a'.repeat(60)}b, constraints: [pattern: '(a+)+'] } } }`,
    ),
    /takes more than 2 seconds/,
  ],
};

// The test's own timeout is the cap on time.
test('input past a limit is refused within 512 MiB of memory', { timeout: 120_000 }, async () => {
  const cli = scratchCli();
  cli.env.NODE_OPTIONS = '--max-old-space-size=512';
  for (const [name, [files]] of Object.entries(HOSTILE)) {
    for (const [path, text] of Object.entries(files)) cli.write(join(name, path), text);
  }
  const rows = JSON.parse((await cli.exits(1, 'validate', '--json', ...Object.keys(HOSTILE))).stdout);
  expect(Object.fromEntries(rows.map(({ path, diagnostics }) => [path, diagnostics[0]?.message]))).toEqual(
    Object.fromEntries(
      Object.entries(HOSTILE).map(([name, [, message]]) => [name, expect.stringMatching(message as RegExp)]),
    ),
  );
});

test('an archive has limits on its entries and its unpacked size', () => {
  const budget = new Budget();
  for (let entry = 0; entry < 50_000; entry++) budget.addEntry(1);
  expect(() => budget.addEntry(1)).toThrow('more than 50000 files');
  expect(() => new Budget().addEntry(4 * 1024 ** 3 + 1)).toThrow('more than 4 GiB');
});

test.each([
  [LAUGHS, 'aliases expand'],
  ['```yaml\nport: 1\n```', 'Markdown'],
  ['name: a\nport:\u00A01\n', 'no-break space'],
  ['limits:\n  cpu:\u00A01\n', 'no-break space'],
  ['name: Cr\uFFFDme', 'not UTF-8'],
  ['password: *hunter2', 'quotes'],
  ['password: !hunter2', 'quotes'],
  ['password: &hunter2', 'quotes'],
])('an inputs file %# is refused with its cause, and without its values', (text, cause) => {
  expect(() => parseInputsFile(text, 'inputs.yaml')).toThrow(cause);
  expect(() => parseInputsFile(text, 'inputs.yaml')).not.toThrow('hunter2');
});
