import type { Command } from 'commander';
import { type JsonOption, withJson } from '../options.js';

export function addSplitCommands(program: Command): void {
  withJson(program.command('split <csar>').description('derive partial plans from target labels and scale-out tags'))
    .option('-o, --output <path>', 'write the CSAR with its plans to this new folder, .zip or .csar')
    .action(async (csar: string, options: JsonOption & { output?: string }) =>
      (await import('../split-work.js')).split(csar, options),
    );
}
