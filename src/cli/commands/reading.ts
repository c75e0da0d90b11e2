import type { Command } from 'commander';
import { type Backend, withBackend } from '../backend.js';
import { wholeNumber, withJson } from '../options.js';
import type { LogOptions, StatusOptions } from '../show.js';

type Show = typeof import('../show.js');

function show<Args extends unknown[]>(pick: (module: Show) => (backend: Backend, ...args: Args) => Promise<void>) {
  return (...args: Args): Promise<void> =>
    withBackend(async (backend) => pick(await import('../show.js'))(backend, ...args));
}

export function addReadingCommands(program: Command): void {
  withJson(program.command('list').description('list the applications')).action(show(({ showList }) => showList));

  withJson(program.command('status <app>').description('show its nodes and its last run'))
    .option('--refresh', 'check every node first; exit 1 if one has drifted')
    .action(show<[string, StatusOptions]>(({ showStatus }) => showStatus));

  withJson(program.command('outputs <app> [name]').description('print its outputs, or the bare value of one'))
    .option('--reveal', 'do not mask secrets')
    .action(show(({ showOutputs }) => showOutputs));

  withJson(program.command('logs <app>').description('print what the last run did'))
    .option('-f, --follow', 'go on printing while it runs')
    .option('--run <number>', 'an earlier run', wholeNumber)
    .option('--node <name>', 'only this node or relationship')
    .option('--operation <name>', 'only this operation')
    .option('--failed', 'only operations that did not succeed')
    .action(show<[string, LogOptions]>(({ showLogs }) => showLogs));

  withJson(program.command('history <app>').description('list its runs'))
    .option('--limit <count>', 'how many', wholeNumber, 20)
    .action(show(({ showHistory }) => showHistory));
}
