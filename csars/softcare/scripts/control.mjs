// Starts, stops and checks the service whose folder is the working directory.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';

const PATIENCE_MS = 15_000;
const read = (file) => readFileSync(file, 'utf8');

/** A connection that lasts as long as the service's process. A process id alone may be another's after a reboot. */
async function lifeline() {
  const socket = connect('lifeline.sock');
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}

async function stop() {
  const socket = await lifeline();
  if (socket) {
    const pid = Number(read('pid'));
    process.kill(pid, 'SIGTERM');
    const timer = setTimeout(() => process.kill(pid, 'SIGKILL'), PATIENCE_MS);
    await new Promise((resolve) => socket.on('error', resolve).on('close', resolve));
    clearTimeout(timer);
  }
  rmSync('pid', { force: true });
  for (const call of readdirSync('calls')) rmSync(`calls/${call}`);
}

async function start() {
  await stop();
  const log = openSync('service.log', 'w');
  const service = fork(new URL('serve.mjs', import.meta.url), { detached: true, stdio: ['ignore', log, log, 'ipc'] });
  const { port, url } = await new Promise((resolve, reject) => {
    service.on('message', resolve);
    service.on('exit', () => reject(new Error(`The service did not start.\n${read('service.log')}`)));
  });
  service.disconnect();
  service.unref();
  console.log(`port=${port}\nurl=${url}`);
}

async function expectAnswer(path) {
  const socket = await lifeline();
  if (!socket) throw new Error('The service is not running.');
  socket.destroy();
  const response = await fetch(new URL(path, read('url')), { signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw new Error(`${response.url} answers ${response.status} ${response.statusText}.`);
}

const commands = { start, stop, check: () => expectAnswer('/health'), test: () => expectAnswer('/') };
await commands[process.argv[2]]().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
