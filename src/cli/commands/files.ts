import { type Command, Option } from 'commander';
import { assignment, type JsonOption, withJson } from '../options.js';

type Work = typeof import('../file-work.js');

function work<Args extends unknown[]>(pick: (module: Work) => (...args: Args) => Promise<void>) {
  return async (...args: Args): Promise<void> => pick(await import('../file-work.js'))(...args);
}

function writing(command: Command): Command {
  return withJson(command.option('-o, --output <file>', 'write to this file instead of stdout'));
}

export function addFileCommands(program: Command): void {
  withJson(program.command('init <folder>').description('write a small working CSAR to start from')).action(
    work(({ initCsar }) => initCsar),
  );

  withJson(program.command('examples <folder>').description('copy the examples, their plans and the manual')).action(
    async (folder: string, options: JsonOption) => (await import('../copy-examples.js')).copyExamples(folder, options),
  );

  withJson(program.command('pack <csar>').description('make a zip of a folder'))
    .option('-o, --output <file>', "the archive (default: the folder's name, with .csar)")
    .action(work(({ packFolder }) => packFolder));

  withJson(program.command('validate <csar...>').description('check CSARs, and a plan against them'))
    .option('--plan <file>', 'a BPMN plan to check')
    .option('-i, --input <name=value>', 'an input that the plan will be given', assignment)
    .action(work(({ validateAll }) => validateAll));

  writing(program.command('plan <csar>').description('write the generated build plan as BPMN'))
    .option('--terminate', 'the termination plan instead')
    .action(work(({ writeGenerated }) => writeGenerated));

  writing(program.command('templates <csar>').description('write element templates for Camunda Modeler'))
    .addOption(new Option('--camunda <version>', 'the kind of diagram').choices(['7', '8']).default('8'))
    .action(work(({ writeTemplates }) => writeTemplates));

  writing(program.command('convert <file>').description("turn a JSON plan of Winery's into BPMN")).action(
    work(({ convertPlan }) => convertPlan),
  );
}
