import { type Command, InvalidArgumentError } from 'commander';

export interface JsonOption {
  json?: boolean;
}

export interface InputOptions {
  input?: Record<string, string>;
  inputs?: string;
}

export interface RunningOptions extends JsonOption, InputOptions {
  verbose?: boolean;
}

export interface ChangeOptions extends RunningOptions {
  dryRun?: boolean;
  savePlan?: string;
  plan?: string;
  yes?: boolean;
  allowLocal?: boolean;
  discardData?: string[];
  rollbackOnFailure?: boolean;
}

export interface Placement {
  location?: string;
  placements?: Record<string, string>;
}

/** Collects `NAME=VALUE` arguments. */
export function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function withJson(command: Command): Command {
  return command.option('--json', 'print the result as JSON');
}

export function withInputs(command: Command): Command {
  return command
    .option('-i, --input <name=value>', 'set an input; may be repeated', assignment)
    .option('--inputs <file>', 'read inputs from a YAML or JSON file');
}

export function running(command: Command): Command {
  return withJson(withInputs(command).option('-v, --verbose', 'show what scripts print'));
}

export function withAllowLocal(command: Command): Command {
  return command.option('--allow-local', "let the CSAR's code run on this machine");
}

export function changing(command: Command): Command {
  return withAllowLocal(running(command))
    .option('--dry-run', 'show the steps, and run nothing')
    .option('--save-plan <file>', 'write the BPMN plan, and run nothing')
    .option('--plan <file>', 'run this BPMN plan instead')
    .option('-y, --yes', 'do not ask before deleting');
}

/** For a change that can lose data, and that can be undone. */
export function guarded(command: Command): Command {
  const names = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(',')];
  return command.option('--discard-data <node>', "accept the loss of this node's data; may be repeated", names);
}

export function reversible(command: Command): Command {
  return command.option('--rollback-on-failure', 'roll back at once if it fails');
}

export function placing(command: Command): Command {
  const add = (text: string, earlier: Placement = {}): Placement =>
    text.includes('=')
      ? { ...earlier, placements: assignment(text, earlier.placements) }
      : { ...earlier, location: text };
  return command.option(
    '-l, --location <[node=]name>',
    'the location of all hosts, or of one node; may be repeated',
    add,
  );
}
