import type { Command } from 'commander';

export function addSplitCommands(_program: Command): void {}
