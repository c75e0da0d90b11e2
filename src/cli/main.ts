import { Command, CommanderError } from 'commander';
import { addBackupCommands } from './commands/backup.js';
import { addChangeCommands } from './commands/changes.js';
import { addEvaluationCommands } from './commands/evaluation.js';
import { addFileCommands } from './commands/files.js';
import { addLocationCommands } from './commands/locations.js';
import { addReadingCommands } from './commands/reading.js';
import { addRunCommands } from './commands/runs.js';
import { addServerCommands } from './commands/serve.js';
import { addSplitCommands } from './commands/split.js';
import { EXIT } from './exit-status.js';

declare const TOPOPLAN_VERSION: string;

const program = new Command('topoplan')
  .description('Deploys and manages TOSCA applications through BPMN plans.')
  .version(TOPOPLAN_VERSION)
  .option('--server <url>', 'work on this server, not on the data folder (also $TOPOPLAN_SERVER)')
  .option('--token-file <file>', "read the server's token from this file, not from $TOPOPLAN_TOKEN")
  .on('option:server', (url: string) => (process.env.TOPOPLAN_SERVER = url))
  .on('option:token-file', (file: string) => (process.env.TOPOPLAN_TOKEN_FILE = file))
  .showHelpAfterError('Add --help to see how the command is used.')
  .exitOverride()
  .addHelpText(
    'after',
    `
A CSAR is a zip, a folder or one definitions file. To begin:
  topoplan init my-app
  topoplan deploy my-app --location local
  topoplan status my-app

Data lives in $TOPOPLAN_HOME, by default your data folder; locations.yaml there names your hosts.
Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 waiting for an approval or a message.`,
  );
addChangeCommands(program.commandsGroup('Change an application:'));
addRunCommands(program.commandsGroup('Steer its last run:'));
addReadingCommands(program.commandsGroup('Look at it:'));
addFileCommands(program.commandsGroup('Work with CSARs and plans:'));
addSplitCommands(program);
addEvaluationCommands(program);
addLocationCommands(program.commandsGroup('Set up and serve:'));
addServerCommands(program);
addBackupCommands(program);
program.helpCommand('help [command]', 'show how a command is used');

// A reader such as `head` may leave early. A run must not die of that.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

program.parseAsync().catch(async (error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  else (await import('./report-error.js')).reportError(error, process.argv.includes('--json'));
});
