// Bundles the web console into dist/console, with the licences of all that is in it.
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './notices.js';

const { metafile } = await build({
  entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'styles/console.css'].map((file) => `src/console/${file}`),
  outdir: 'dist/console',
  entryNames: '[name]',
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2023',
  minify: true,
  metafile: true,
  loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
  logLevel: 'warning',
});

await writeFile(
  'dist/console/THIRD-PARTY-NOTICES.txt',
  await noticesFor(Object.keys(metafile.inputs).map((file) => resolve(file))),
);
