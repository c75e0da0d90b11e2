// Runs the named benchmarks, or all, one after another: npm run bench -- peers scale
import { execFileSync } from 'node:child_process';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';

const ALL = ['peers', 'scale', 'commands', 'migration', 'server', 'routes', 'console', 'cluster'];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ALL;
// The profile only runs when it is named.
const known = [...ALL, 'profile'];
const unknown = chosen.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of chosen)
  execFileSync(process.execPath, [join(import.meta.dirname, `${name}.js`)], { stdio: 'inherit' });
