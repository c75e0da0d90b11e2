// Deploys the SugarCRM example on two throw-away machines, and takes everything down again at Ctrl-C.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { startProviders } from './sugarcrm/providers.js';

const NAME = 'sugarcrm';
const inPackage = (path) => resolve(import.meta.dirname, '..', path);
const bin = inPackage('dist/topoplan.js');

const interrupt = new AbortController();
const interrupted = once(interrupt.signal, 'abort');
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort());

/** Progress goes to the terminal, and the result comes back. */
async function topoplan(home, args, signal) {
  signal?.throwIfAborted();
  // Detached, so that it gets one interrupt from here and not a second from the terminal.
  const child = spawn(process.execPath, [bin, ...args], {
    env: { ...process.env, TOPOPLAN_HOME: home },
    stdio: ['ignore', 'pipe', 'inherit'],
    detached: true,
  });
  signal?.addEventListener('abort', () => child.kill('SIGINT'));
  const [result, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (status !== 0) throw new Error(`topoplan ${args[0]} did not finish. The machines are removed.`);
  return result.trim();
}

async function show(home, inputs, plan) {
  const file = join(home, 'inputs.json');
  await writeFile(file, JSON.stringify({ ...inputs, DBPassword: randomBytes(16).toString('hex') }));
  // The providers and Ansible's controller run on this machine, which has to be allowed.
  const deploy = ['deploy', inPackage('csars/sugarcrm'), '--name', NAME, '--inputs', file, '--allow-local'];
  await topoplan(home, [...deploy, ...(plan ? ['--plan', plan] : [])], interrupt.signal);
  console.log(`
The contact list that stands in for SugarCRM is running:  ${await topoplan(home, ['outputs', NAME, 'Url'])}

Look at it with:    TOPOPLAN_HOME=${home} node dist/topoplan.js status ${NAME}
Take it down with:  Ctrl-C`);
  await interrupted;
  await topoplan(home, ['undeploy', NAME, '--yes']);
}

async function main(plan) {
  if (!existsSync(bin)) throw new Error('topoplan is not built yet. Run: npm ci');
  console.error('Starting the SOAP provider and the REST provider. The first time, this downloads Debian packages.');
  const providers = await startProviders();
  // The machines end with this process, so their record must not outlive it among the user's applications.
  const home = await mkdtemp(join(tmpdir(), 'topoplan-sugarcrm-'));
  try {
    await show(home, providers.inputs, plan);
  } finally {
    await providers.close();
    await rm(home, { recursive: true });
  }
  console.log('The demo is removed.');
}

const args = process.argv.slice(2);
if (args.length > 1 || args[0]?.startsWith('-')) {
  console.error('Usage: npm run demo:sugarcrm [-- PLAN.bpmn]');
  process.exit(2);
}
await main(args[0]).catch(({ message }) => {
  console.error(message);
  process.exitCode = 1;
});
