import type { Command } from 'commander';
import { withJson } from '../options.js';

export function addBackupCommands(program: Command): void {
  const work = () => import('../installation.js');
  withJson(program.command('backup <file>').description('copy all data to a new file, also while in use')).action(
    async (file, options) => (await work()).backUp(file, options),
  );
  withJson(program.command('restore <file>').description('fill an empty data folder or database from a backup'))
    .option('--key-file <file>', "the backup's key, if it is not beside it or in $TOPOPLAN_KEY")
    .action(async (file, options) => (await work()).restoreFrom(file, options));
}
