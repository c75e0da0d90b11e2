import { writeFile } from 'node:fs/promises';
import { FIGURES } from '../../bpmn/metrics/figure-titles.js';
import { type Figures, total } from '../../bpmn/metrics/measure.js';
import type { Comparison } from '../../platform/evaluation/compare.js';
import { type Metrics, metrics, type PlanMetrics } from '../../platform/evaluation/metrics.js';
import { type Diagnostic, Refusal } from '../../tosca/diagnostics.js';
import { own } from '../../tosca/value.js';
import { EXIT } from '../exit-status.js';
import type { JsonOption } from '../options.js';
import { counted, print, printDiagnostics, printJson, printTable, say } from '../output.js';

export interface MetricsOptions extends JsonOption {
  csv?: boolean;
  kinds?: boolean;
}

export interface CompareOptions extends JsonOption {
  chart?: string;
}

const MOST_LINES = 50;

export async function showMetrics(paths: string[], { json, csv, kinds }: MetricsOptions): Promise<void> {
  const rows: (Metrics | { path: string; diagnostics: Diagnostic[] })[] = [];
  for (const path of paths) {
    try {
      rows.push(await metrics(path));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      rows.push({ path, diagnostics: error.diagnostics });
      process.exitCode = EXIT.failed;
    }
  }
  if (json) return printJson(rows);
  printDiagnostics(rows.flatMap(({ diagnostics }) => diagnostics));
  const measured = rows.filter((row) => 'plans' in row);
  const plans = measured.flatMap((row) => row.plans);
  if (csv) return printCsv(plans, kinds ? Object.keys(total(plans).kinds) : []);
  if (plans.length === 0) return;
  const line = (label: string, figures: Figures): string[] => [
    label,
    ...FIGURES.map(({ name }) => shown(figures[name])),
  ];
  printTable(
    ['PLAN', ...FIGURES.map(({ heading }) => heading)],
    measured.flatMap((row) => [
      ...row.plans.map((plan) => line(plan.path, plan)),
      ...(row.plans.length > 1 ? [line(`${row.path} (all ${row.plans.length})`, row)] : []),
    ]),
  );
  for (const plan of kinds ? plans : []) {
    print('');
    printTable(
      ['ELEMENTS', plan.path],
      Object.entries(plan.kinds).map(([kind, count]) => [String(count), kind]),
    );
  }
}

function shown(figure: number | null): string {
  return String(figure ?? '-');
}

async function printCsv(plans: PlanMetrics[], kinds: string[]): Promise<void> {
  const { stringify } = await import('csv-stringify/sync');
  const head = ['path', 'language', ...FIGURES.map(({ name }) => name), ...kinds.map((kind) => `<${kind}>`)];
  const lines = plans.map((plan) => [
    plan.path,
    plan.language,
    ...FIGURES.map(({ name }) => plan[name]),
    ...kinds.map((kind) => own(plan.kinds, kind) ?? 0),
  ]);
  // A spreadsheet would run a file name that starts with "=".
  process.stdout.write(stringify([head, ...lines], { escape_formulas: true }));
}

export async function showComparison(paths: string[], { json, chart }: CompareOptions): Promise<void> {
  const { compare, comparisonChart } = await import('../../platform/evaluation/compare.js');
  const comparison = await compare(paths);
  if (chart !== undefined) await writeFile(chart, comparisonChart(comparison));
  if (json) return printJson(comparison);
  const { plans, diagnostics } = comparison;
  const letters = plans.map((_, index) => String.fromCharCode('A'.charCodeAt(0) + index));
  printDiagnostics(diagnostics);
  printTable(
    ['PLAN', 'FILE'],
    plans.map(({ path }, index) => [letters[index] ?? '', path]),
  );
  print('');
  printTable(
    ['FIGURE', ...letters],
    FIGURES.map(({ name, title }) => [title, ...plans.map((plan) => shown(plan[name]))]),
  );
  printDifferences(comparison, letters);
  if (chart !== undefined) say(`Wrote ${chart}.`);
}

function printDifferences(comparison: Comparison, letters: string[]): void {
  const { sameOperations, sameOrder, shared, differingOperations, differingOrders } = comparison;
  const operations = counted(shared, 'operation');
  print(`\n${sameOperations ? `They call the same ${operations}.` : `They share ${operations}, and differ in these:`}`);
  printSome(
    ['OPERATION', ...letters],
    differingOperations.map(({ operation, counts }) => [operation, ...counts.map(String)]),
  );
  if (shared < 2) return;
  print(`\n${sameOrder ? `They order these ${operations} alike.` : 'They order these pairs differently:'}`);
  printSome(
    ['THIS', 'TO THAT', ...letters],
    differingOrders.map(({ first, second, orders }) => [first, second, ...orders]),
  );
}

function printSome(head: string[], rows: string[][]): void {
  if (rows.length > 0) printTable(head, rows.slice(0, MOST_LINES));
  if (rows.length > MOST_LINES) print('... and more. --json lists them.');
}
