import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** Loads exports of TypeScript files, given as `{ name: path }`, which Node 20 cannot import as they are. */
export async function loadSources(folder, paths) {
  const contents = Object.entries(paths)
    .map(([name, path]) => `export { ${name} } from './${path}';`)
    .join('\n');
  const outfile = join(folder, 'sources.mjs');
  const stdin = { contents, resolveDir: join(import.meta.dirname, '../..') };
  // pg is CommonJS.
  const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', banner });
  return import(pathToFileURL(outfile).href);
}
