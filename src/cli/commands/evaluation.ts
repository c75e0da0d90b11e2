import { type Command, Option } from 'commander';
import { withJson } from '../options.js';
import type { CompareOptions, MetricsOptions } from './evaluation-work.js';

export function addEvaluationCommands(program: Command): void {
  withJson(program.command('metrics <path...>').description('count BPMN and BPEL plans in files, folders and CSARs'))
    .addOption(new Option('--csv', 'print one line of CSV for each plan').conflicts('json'))
    .option('--kinds', 'also count the elements by kind')
    .action(async (paths: string[], options: MetricsOptions) =>
      (await import('./evaluation-work.js')).showMetrics(paths, options),
    );

  withJson(program.command('compare <path...>').description('set plans side by side: figures, operations and order'))
    .option('--chart <file>', 'also write an SVG chart')
    .action(async (paths: string[], options: CompareOptions) =>
      (await import('./evaluation-work.js')).showComparison(paths, options),
    );
}
