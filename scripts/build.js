// Bundles the command line and the library. Loading a few chunks starts several times faster than loading the
// hundreds of modules in them.
import { chmod, cp, readFile, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { build } from 'rolldown';
import { noticesFor } from './notices.js';

const { version } = JSON.parse(await readFile('package.json', 'utf8'));

await rm('dist', { recursive: true, force: true });
const { output } = await build({
  input: { main: 'src/cli/main.ts', index: 'src/index.ts', worker: 'src/api/workers/worker.ts' },
  platform: 'node',
  external: ['better-sqlite3', 'cpu-features', 'pg-native', /\.node$/],
  resolve: { alias: { cosmiconfig: resolve('scripts/no-cosmiconfig.js') } },
  transform: { target: 'node20', define: { TOPOPLAN_VERSION: JSON.stringify(version) } },
  output: {
    // Flat, because bpmn-engine reads ../package.json from its own file.
    dir: 'dist',
    // Node 20 can keep the compiled code of CommonJS only.
    format: 'cjs',
    strict: true,
    entryFileNames: '[name]-[hash].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    // For the profile of bench/.
    sourcemap: process.argv.includes('--source-maps') && 'hidden',
    minify: { mangle: false },
  },
});

const entry = (name) => output.find((chunk) => chunk.isEntry && chunk.name === name);
await writeFile(
  'dist/index.js',
  `export { ${entry('index').exports.join(', ')} } from './${entry('index').fileName}';\n`,
);
await writeFile('dist/worker.js', `import './${entry('worker').fileName}';\n`);
await build({
  input: 'src/cli/launch.ts',
  platform: 'node',
  transform: { define: { MAIN_CHUNK: JSON.stringify(`./${entry('main').fileName}`) } },
  output: { file: 'dist/topoplan.js' },
});
await chmod('dist/topoplan.js', 0o755);
await writeFile('dist/THIRD-PARTY-NOTICES.txt', await noticesFor(output.flatMap((chunk) => chunk.moduleIds ?? [])));

// The API's reference page, which has to work offline.
await cp('src/api/reference', 'dist/reference', { recursive: true });
for (const file of [
  'swagger-ui.css',
  'swagger-ui-bundle.js',
  'swagger-ui-bundle.js.LICENSE.txt',
  'LICENSE',
  'NOTICE',
]) {
  await cp(`node_modules/swagger-ui-dist/${file}`, `dist/reference/${file}`);
}

await import('./build-console.js');
