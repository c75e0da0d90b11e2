import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_LIMITS } from '../../api/limits.js';
import { wholeNumber, withJson } from '../options.js';
import type { ServeOptions } from '../serve.js';

function within(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const number = wholeNumber(text);
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(number < least ? `Give at least ${least}.` : `Give at most ${most}.`);
  };
}

function each(read: (text: string) => string): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => [...earlier, read(text)];
}

function webAddress(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new InvalidArgumentError('Give an address that begins with http:// or https://.');
}

const origins = each((text) => webAddress(text).origin);
const addresses = each((text) => webAddress(text).href);
const port = within(0, 65_535);

export function addServerCommands(program: Command): void {
  withJson(program.command('serve').description('start the REST API and the console'))
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('-p, --port <number>', 'the port; 0 picks a free one', port, 7420)
    .option('--allow-local', "let CSARs run code on this machine, as the location 'local' does")
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate')
    .option('--tls-key <file>', 'and this key')
    .option('--behind-proxy', 'allow plain HTTP beyond loopback, since a proxy encrypts')
    .option('--allow-host <name>', 'a name by which clients reach it; may be repeated', each(String))
    .option('--allow-origin <url>', 'another site whose pages may call it; may be repeated', origins)
    .option('--max-runs <count>', 'runs at once', within(1), DEFAULT_LIMITS.maxRuns)
    .option('--max-queued <count>', 'runs that may wait for their turn', wholeNumber, DEFAULT_LIMITS.maxQueued)
    .option('--max-upload-mib <size>', 'the largest upload', within(1), DEFAULT_LIMITS.maxUploadMib)
    .addOption(new Option('--log-level <level>').choices(['debug', 'info', 'warn', 'error']).default('info'))
    .optionsGroup("For OpenTOSCA's clients, which send no token:")
    .option('--opentosca-port <number>', "serve the container's routes on this loopback port, such as 1337", port)
    .option('--opentosca-origin <url>', 'a site whose pages may call them; may be repeated', origins)
    .option('--opentosca-upload-url <url>', 'CSARs may be fetched from below it; may be repeated', addresses)
    .option('--opentosca-location <name>', 'where their build plans place hosts')
    .action(async (options: ServeOptions, command: Command) => {
      if (!options.tlsCert !== !options.tlsKey) command.error('error: --tls-cert and --tls-key go together');
      await (await import('../serve.js')).serve(options);
    });

  const token = program.command('token').description("manage the server's tokens");
  const tokens = () => import('../tokens.js');
  withJson(token.command('create <name>').description('make a token, and print it this once'))
    .addOption(new Option('--role <role>').choices(['viewer', 'operator', 'admin']).default('operator'))
    .action(async (name, options) => (await tokens()).create(name, options));
  withJson(token.command('list').description('list the tokens')).action(async (options) =>
    (await tokens()).list(options),
  );
  withJson(token.command('revoke <name>').description('end a token at once')).action(async (name, options) =>
    (await tokens()).revoke(name, options),
  );
}
