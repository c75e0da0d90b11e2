import type { Command } from 'commander';
import { withJson } from '../options.js';
import { withPlatform } from '../with-platform.js';

export function addLocationCommands(program: Command): void {
  const locations = program.command('locations').description('show and test the locations');

  withJson(locations.command('list').description('list the locations')).action((options: { json?: boolean }) =>
    withPlatform(async (platform) => (await import('./location-work.js')).showLocations(platform, options)),
  );

  withJson(
    locations.command('check [names...]').description('log in to their hosts and clouds; exit 1 if one fails'),
  ).action((names: string[], options: { json?: boolean }) =>
    withPlatform(async (platform) => (await import('./location-work.js')).showChecks(platform, names, options)),
  );
}
