import type { Command } from 'commander';
import { type JsonOption, type RunningOptions, running, withAllowLocal, withJson } from '../options.js';
import type { Continuing } from '../run-change.js';
import { addRollbackCommand } from './changes.js';

async function goOn(application: string, options: RunningOptions, continuing: Continuing): Promise<void> {
  await (await import('../run-change.js')).continueRun(application, options, continuing);
}

interface ResumeOptions extends RunningOptions {
  csar?: string;
  skip?: true | string[];
  retry?: boolean;
  allowLocal?: boolean;
}

export function addRunCommands(program: Command): void {
  withAllowLocal(
    running(program.command('resume <app> [csar]').description('go on after a crash, a failure or a cancel')),
  )
    .option('--skip [node.operation...]', 'count the failed steps, or these, as done')
    .option('--retry', 'run a step again whose outcome is unknown')
    .option('-y, --yes', 'accepted for scripts; resuming never asks')
    .addHelpText('after', '\nA CSAR, or inputs, correct those of the run. Finished operations are not repeated.')
    .action((application: string, csar: string | undefined, options: ResumeOptions) => {
      const { skip, retry, allowLocal } = options;
      return goOn(application, options, (backend, given, live) =>
        backend.resume({ ...given, application, csar, skip, retry, allowLocal }, live),
      );
    });

  addRollbackCommand(program);

  withJson(program.command('cancel <app>').description('stop the run and its scripts; it can be resumed')).action(
    async (application: string, options: JsonOption) =>
      (await import('../run-change.js')).cancelRun(application, options),
  );

  running(program.command('approve <app> [task]').description('answer an approval, and go on'))
    .option('--reject', 'refuse it instead')
    .action((application: string, task: string | undefined, options: RunningOptions & { reject?: boolean }) =>
      goOn(application, options, (backend, given, live) =>
        backend.approve({ ...given, application, task, reject: options.reject }, live),
      ),
    );

  running(program.command('send <app> <message>').description('deliver a message or a signal, and go on')).action(
    (application: string, message: string, options: RunningOptions) =>
      goOn(application, options, (backend, given, live) => backend.send({ ...given, application, message }, live)),
  );
}
