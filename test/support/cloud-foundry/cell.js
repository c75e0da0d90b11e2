// Stages and runs pushed code, as a buildpack and a Diego cell would: from a Procfile, or package.json's start script.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import yauzl from 'yauzl';

const GRACE_MS = 10_000;

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** Unpacks the bits, and returns the start command if there is one. */
export async function stage(bits, folder) {
  const zip = await promisify(yauzl.fromBuffer)(bits, { lazyEntries: true });
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName.endsWith('/')) continue;
    const path = join(folder, entry.fileName);
    await mkdir(dirname(path), { recursive: true });
    const mode = (entry.externalFileAttributes >>> 16) & 0o777 || 0o644;
    await pipeline(await promisify(zip.openReadStream.bind(zip))(entry), createWriteStream(path, { mode }));
  }
  const read = (name) => readFile(join(folder, name), 'utf8').catch(() => '{}');
  return /^web:(.+)/m.exec(await read('Procfile'))?.[1] ?? JSON.parse(await read('package.json')).scripts?.start;
}

/** One instance. It is RUNNING once its port accepts, which is the default health check. */
export async function run({ command, folder }, variables) {
  const placeholder = createServer();
  const port = await listen(placeholder);
  await once(placeholder.close(), 'close');
  const env = { ...variables, PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: folder, PORT: port };
  const child = spawn('sh', ['-c', `exec ${command}`], { cwd: folder, env, stdio: 'ignore' });
  const ended = once(child, 'exit').then(() => (instance.state = instance.state === 'STOPPING' ? 'DOWN' : 'CRASHED'));
  const instance = {
    state: 'STARTING',
    port,
    pid: child.pid,
    async stop(signal = 'SIGTERM') {
      instance.state = 'STOPPING';
      child.kill(signal);
      const timer = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
      await ended;
      clearTimeout(timer);
      instance.state = 'DOWN';
    },
  };
  void watchPort(instance);
  return instance;
}

async function watchPort(instance) {
  while (instance.state === 'STARTING') {
    const socket = connect(instance.port, '127.0.0.1');
    const accepted = await once(socket, 'connect').catch(() => sleep(25));
    socket.destroy();
    if (accepted && instance.state === 'STARTING') Object.assign(instance, { state: 'RUNNING', since: Date.now() });
  }
}
