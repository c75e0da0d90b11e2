// Deploys the Softcare example on this machine, or with "down" removes it.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const NAME = 'softcare-demo';
const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const bin = inPackage('dist/topoplan.js');

function quit(message, status) {
  console.error(message);
  process.exit(status);
}

/** Progress goes to the terminal, and the result comes back. */
function topoplan(...args) {
  const { status, stdout } = spawnSync(process.execPath, [bin, ...args, '--json'], {
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
  });
  if (status !== 0) quit('\nThe demo failed. To remove what is left of it: npm run demo -- down', 1);
  return JSON.parse(stdout);
}

function up(application) {
  if (application?.state === 'deployed') {
    // Its processes may be gone, as after a reboot.
    topoplan('heal', NAME, '--yes');
  } else {
    if (application) topoplan('undeploy', NAME, '--yes');
    const node = `node_path=${process.execPath}`;
    topoplan('deploy', inPackage('csars/softcare'), '--name', NAME, '--location', 'local', '--input', node);
  }
  const { url } = topoplan('outputs', NAME);
  console.log(`
Softcare is running:  ${url}

Look at it with:      node dist/topoplan.js status ${NAME}
Take it down with:    npm run demo -- down`);
}

function down(application) {
  if (application) topoplan('undeploy', NAME, '--yes');
  console.log(application ? 'The demo is removed.' : 'The demo is not deployed.');
}

const command = process.argv.slice(2).join(' ');
if (command !== '' && command !== 'down') quit('Usage: npm run demo [-- down]', 2);
if (!existsSync(bin)) quit('topoplan is not built yet. Run: npm ci', 1);
const application = topoplan('list').find(({ name }) => name === NAME);
if (command === 'down') down(application);
else up(application);
