import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, sep } from 'node:path';
import { addCsar } from '../../platform/catalogue.js';
import { listPlans, savePlan } from '../../platform/plan-library.js';
import type { Platform } from '../../platform/platform.js';
import { type Diagnostic, Refusal } from '../../tosca/diagnostics.js';
import { packageFile } from '../package-files.js';

/** `path` is one that the server made. Clients see it from its last part onwards. */
export function addUpload(platform: Platform, path: string): ReturnType<typeof addCsar> {
  const hide = (text: string): string => text.replaceAll(dirname(path) + sep, '');
  const shown = (list: Diagnostic[]): Diagnostic[] =>
    list.map((one) => ({ ...one, message: hide(one.message), file: one.file && hide(one.file) }));
  return addCsar(platform, path, shown).catch((error: unknown) => {
    throw error instanceof Refusal ? new Refusal(shown(error.diagnostics)) : error;
  });
}

/** The plans that were drawn for the example come with it, unless their names are taken. */
export async function addExample(platform: Platform, name: string): ReturnType<typeof addCsar> {
  const added = await addUpload(platform, packageFile('csars', name));
  const subject = { csar: added.entry.id };
  const kept = (await listPlans(platform, subject)).filter(({ origin }) => origin !== 'generated');
  for (const file of await readdir(packageFile('plans', name)).catch(() => [])) {
    const plan = basename(file, '.bpmn');
    if (plan === file || kept.some((one) => one.name === plan)) continue;
    await savePlan(platform, subject, plan, await readFile(packageFile('plans', name, file), 'utf8'));
  }
  return added;
}
