import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

const env = { PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' };

/** Runs `ip`, here or in the network namespace of a process. */
export async function ip(words, pid) {
  const command = [...(pid === undefined ? [] : ['nsenter', '--net', '--target', pid]), 'ip', ...words.split(' ')];
  return (await promisify(execFile)(command[0], command.slice(1), { env })).stdout;
}

/**
 * Starts a command in new namespaces. It has to print a line once it is ready, and end when its input closes.
 * The namespaces have no names, so the kernel removes them with the command, even if this process is killed.
 */
export async function unshare(flags, command) {
  // In a session of its own, so that Ctrl-C leaves time for an orderly undeploy.
  const child = spawn('unshare', [...flags, ...command], { env, detached: true });
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  const ended = once(child, 'close');
  const ready = await Promise.race([once(child.stdout, 'data').then(() => true), ended.then(() => false)]);
  if (!ready) throw new Error(`The namespaces could not be set up: ${said.trim()}`);
  return {
    pid: child.pid,
    end: async () => {
      child.stdin.destroy();
      await ended;
    },
  };
}
