// Bundles the command line and the library. Loading a few chunks starts several times faster than loading the
// hundreds of modules in them.
import { chmod, cp, readFile, rm } from 'node:fs/promises';
import { build } from 'esbuild';

const { version } = JSON.parse(await readFile('package.json', 'utf8'));

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: { topoplan: 'src/cli/main.ts', index: 'src/index.ts', worker: 'src/api/workers/worker.ts' },
  // Flat, because bpmn-engine reads ../package.json from its own file.
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['better-sqlite3', 'cpu-features', '*.node'],
  define: { TOPOPLAN_VERSION: JSON.stringify(version), __dirname: 'import.meta.dirname' },
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
await chmod('dist/topoplan.js', 0o755);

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
