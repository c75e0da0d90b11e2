// Rebuilds Table 1 of Wettinger et al. (CLOSER 2014) from the plans in plans/sugarcrm/.
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { barChart, compare } from '../dist/index.js';

const { chart } = parseArgs({ options: { chart: { type: 'string' } } }).values;

const PAPER = [
  { title: 'Paper: original', elements: 563, wrapper: true },
  { title: 'Paper: improved', elements: 161, wrapper: false },
];
const OURS = { original: 'Original style', drawn: 'Drawn', generated: 'Generated' };
const WRAPPER_CALL = /\.(runScript|transferFile)$/;

const files = Object.keys(OURS).map((name) => resolve(import.meta.dirname, `../plans/sugarcrm/${name}.bpmn`));
const { plans, differingOperations } = await compare(files);
const ours = Object.values(OURS).map((title, index) => ({
  ...plans[index],
  title,
  wrapper: differingOperations.some(({ operation, counts }) => WRAPPER_CALL.test(operation) && counts[index] > 0),
}));

const yesNo = (holds) => (holds ? 'yes' : 'no');
const ROWS = {
  '': ({ title }) => title,
  Language: ({ language = 'bpel' }) => language.toUpperCase(),
  'XML elements in the build plan': ({ elements }) => elements,
  'Wrapper IA for scripts': ({ wrapper }) => yesNo(wrapper),
  // A call of the wrapper holds the artifact's file name and command line.
  'IAs exchangeable without changing plans': ({ wrapper }) => yesNo(!wrapper),
  'Elements with the diagram': ({ elementsWithDiagram }) => elementsWithDiagram,
  'Operation calls': ({ operations }) => operations,
  'Elements per call': ({ elementsPerOperation }) => elementsPerOperation,
};
const table = Object.entries(ROWS).map(([title, cell]) => [
  title,
  ...[...PAPER, ...ours].map((column) => String(cell(column) ?? '-')),
]);
const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
table.splice(
  1,
  0,
  widths.map((width) => '-'.repeat(width)),
);
for (const row of table) console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);

const ratio = ([before, after]) => (before.elements / after.elements).toFixed(1);
console.log(`
The paper's figures are quoted: they count BPEL files that we do not have. Ours are counted now, on BPMN.
Compare within one language: the unified interface shrinks the plan ${ratio(PAPER)} times there, and ${ratio(ours)} times here.`);

if (chart) {
  const bars = [
    ...PAPER.map(({ title, elements }) => ({ label: `${title} (BPEL, quoted)`, value: elements, muted: true })),
    ...ours.map(({ title, elements }) => ({ label: `${title} (BPMN)`, value: elements })),
  ];
  await writeFile(chart, barChart([{ title: "XML elements in SugarCRM's build plan, without the diagram", bars }]));
}
