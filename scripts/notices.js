import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The licence texts of the packages that these module files belong to, which a bundle has to carry. */
export async function noticesFor(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const notices = await Promise.all(
    [...folders].map(async (folder) => {
      const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
      const names = (await readdir(folder)).filter((entry) => /^(licen[cs]e|notice)/i.test(entry));
      const texts = await Promise.all(names.map((entry) => readFile(join(folder, entry), 'utf8')));
      return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
    }),
  );
  return notices.toSorted().join(`\n\n${'-'.repeat(80)}\n`);
}
