import { cp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { packageFile } from '../api/package-files.js';
import { requireFreeFolder } from '../tosca/scaffold.js';
import type { JsonOption } from './options.js';
import { plain, print, printJson, say, typed } from './output.js';

/** The copy has the layout of a checkout, so the manual's paths and the examples' links hold in it. */
export async function copyExamples(folder: string, { json }: JsonOption): Promise<void> {
  await requireFreeFolder(folder);
  for (const part of ['csars', 'plans', 'docs']) await cp(packageFile(part), join(folder, part), { recursive: true });
  const csars = (await readdir(join(folder, 'csars'))).map((name) => join(folder, 'csars', name));
  if (json) return printJson({ csars });
  print(csars.map(plain).join('\n'));
  say(`To try one on this machine: topoplan deploy ${typed(join(folder, 'csars/softcare'))} --location local`);
}
