import { posix } from 'node:path';
import { OperationError } from '../../../../src/hosts/operation-error.js';
import { isSecretName } from '../../../../src/model/secrets.js';
import { asText, own, type Values } from '../../../../src/tosca/value.js';
import type { Invocation, InvocationResult } from '../../../plugin.js';
import { filesFor } from '../../scripts/script-files.js';
import { runScriptJob } from '../../scripts/script-job.js';
import { primaryOf, setting } from '../artifacts.js';
import { checkOut, needsOnHost, steps } from '../steps.js';
import { DEFAULT_PLAYBOOK, LOCAL_CONNECTION, playSteps } from './playbook.js';

const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/g;

/** Unpacks the archive on the host, and runs its playbook there against that host. */
export async function runArchive(invocation: Invocation): Promise<InvocationResult> {
  const name = setting(invocation, 'playbook') ?? DEFAULT_PLAYBOOK;
  const play = {
    playbook: posix.join('archive', posix.join('/', name)),
    connection: LOCAL_CONNECTION,
    ...readCommandLine(setting(invocation, 'variables') ?? '', { ...invocation.properties, ...invocation.inputs }),
  };
  return runScriptJob(invocation, {
    name,
    variables: invocation.context,
    command: steps(
      needsOnHost(invocation, 'ansible-playbook', 'ansible'),
      checkOut(invocation, primaryOf(invocation.implementation.artifact), 'archive', name),
      ...playSteps(invocation, play),
    ),
    files: await filesFor(invocation, []),
  });
}

/**
 * OpenTOSCA fills in `{{Name}}` and appends the text to the command. Here it is taken apart first, so a value
 * stays one value, and extra variables travel in a file.
 */
function readCommandLine(text: string, values: Values): { variables: Values; options: string[] } {
  const fill = (word: string): string => word.replace(PLACEHOLDER, (_, name: string) => asText(own(values, name)));
  const words = wordsOf(text.replace(PLACEHOLDER, '{{$1}}')).flatMap(
    (word) => /^(--extra-vars(?==)|-e(?=.))=?(.*)/s.exec(word)?.slice(1) ?? word,
  );
  const variables: Values = {};
  const options: string[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const extra = /^(-e|--extra-vars)$/.test(word) && !words[0]?.startsWith('@') ? words.shift() : undefined;
    if (extra === undefined) options.push(fill(withoutSecrets(word)));
    else Object.assign(variables, /^\{\s*"/.test(extra) ? fromJson(extra, fill) : fromPairs(extra, fill));
  }
  return { variables, options };
}

/** Every user of the host can read a command line. */
function withoutSecrets(argument: string): string {
  const secret = [...argument.matchAll(PLACEHOLDER)].map(([, name = '']) => name).find(isSecretName);
  if (secret === undefined) return argument;
  const message = `The property Variables would put ${secret} on a command line. Pass it in --extra-vars.`;
  throw new OperationError('bad-artifact', message);
}

function fromPairs(text: string, fill: (text: string) => string): Values {
  return Object.fromEntries(
    wordsOf(text).map((pair) => {
      const [name = '', ...value] = pair.split('=');
      return [name, fill(value.join('='))];
    }),
  );
}

function fromJson(text: string, fill: (text: string) => string): Values {
  try {
    return JSON.parse(text, (_, value: unknown) => (typeof value === 'string' ? fill(value) : value)) as Values;
  } catch (cause) {
    const message = 'The extra variables in the property Variables are not JSON. Put each {{Name}} inside quotes.';
    throw new OperationError('bad-artifact', message, { cause });
  }
}

function wordsOf(text: string): string[] {
  const words = text.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) =>
    word.replace(
      /"((?:\\.|[^"\\])*)"|'([^']*)'/g,
      (_, double?: string, single?: string) => single ?? (double ?? '').replace(/\\(["\\])/g, '$1'),
    ),
  );
}
