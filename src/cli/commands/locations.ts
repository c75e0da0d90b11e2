import type { Command } from 'commander';

export function addLocationCommands(_program: Command): void {}
