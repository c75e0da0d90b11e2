import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { getPriority } from 'node:os';
import { messageOf } from '../tosca/diagnostics.js';
import type { Channel, Link } from './link.js';
import { OperationError } from './operation-error.js';

export const localLink: Link = { open, close() {} };

async function open(script: string): Promise<Channel> {
  // The orchestrator's own settings include the store's key and the server's token.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('TOPOPLAN_')));
  // Detached, so that Ctrl-C at the terminal reaches the orchestrator alone.
  const child = spawn('/bin/sh', ['-c', script], { cwd: '/', env, detached: true });
  await once(child, 'spawn').catch((cause: unknown) => {
    throw new OperationError('unreachable', `Cannot start /bin/sh: ${messageOf(cause)}.`, { cause });
  });
  void passOnPriority(child.pid!);
  const { stdin, stdout, stderr } = child;
  // A broken pipe shows as the end of the command.
  stdin.on('error', () => {});
  return {
    stdin,
    stdout,
    stderr,
    ended: new Promise((resolve) => child.once('close', (status) => resolve(status ?? undefined))),
    destroy() {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      child.unref();
    },
  };
}

/**
 * With autogroups, Linux shares the CPU between sessions and ignores the nice values within them, so a worker's
 * shells would outrank its server. A kernel may have none, or refuse, which costs nothing but speed.
 */
async function passOnPriority(session: number): Promise<void> {
  const nice = getPriority();
  if (nice > 0) await writeFile(`/proc/${session}/autogroup`, String(nice)).catch(() => undefined);
}
