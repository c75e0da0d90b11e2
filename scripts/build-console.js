// Bundles the web console into dist/console, with the licences of all that is in it.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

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

const packageOf = (path) => /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path) ?? [];
const packages = new Map(Object.keys(metafile.inputs).map((path) => [packageOf(path)[1], packageOf(path)[0]]));
const notices = [];
for (const [name, folder] of packages) {
  const file = folder && (await readdir(folder)).find((one) => /^licen[cs]e/i.test(one));
  if (file) notices.push(`== ${name} ==\n\n${await readFile(`${folder}/${file}`, 'utf8')}`);
}
await writeFile('dist/console/licences.txt', notices.sort().join('\n\n'));
