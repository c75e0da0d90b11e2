import type { Command } from 'commander';
import { withBackend } from '../backend.js';
import { withJson } from '../options.js';

export function addLocationCommands(program: Command): void {
  const locations = program.command('locations').description('show and test the locations');

  withJson(locations.command('list').description('list the locations')).action((options: { json?: boolean }) =>
    withBackend(async (backend) => (await import('./location-work.js')).showLocations(backend, options)),
  );

  withJson(
    locations.command('check [names...]').description('log in to their hosts and clouds; exit 1 if one fails'),
  ).action((names: string[], options: { json?: boolean }) =>
    withBackend(async (backend) => (await import('./location-work.js')).showChecks(backend, names, options)),
  );

  withJson(
    locations.command('forget-key <host>').description('forget the remembered key of a host that was reinstalled'),
  ).action(async (host: string, options: { json?: boolean }) =>
    (await import('../installation.js')).forgetKey(host, options),
  );
}
