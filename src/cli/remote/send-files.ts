/** A server takes no paths, so what a command names is read here and sent. */
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import type { PlanSource } from '../../bpmn/plan.js';
import { readPlanFile, type SuppliedPlan } from '../../platform/plans.js';
import { zipOf } from '../../tosca/archive/write-zip.js';
import { type Diagnostic, hasErrors, Refusal, refusal } from '../../tosca/diagnostics.js';
import { type CsarFiles, leavesRoot } from '../../tosca/files.js';
import { type Csar, readCsar } from '../../tosca/read-csar.js';
import type { Client } from './client.js';

export interface SentCsar {
  id: string;
  /** Turns the server's paths into the user's. */
  locate(diagnostics: Diagnostic[]): Diagnostic[];
}

export async function sendCsar(client: Client, path: string): Promise<SentCsar> {
  const { csar, diagnostics } = await readCsar(path);
  try {
    if (!csar || hasErrors(diagnostics)) throw new Refusal(diagnostics);
    const isLoose = (await stat(path)).isFile() && csar.definitions.has(basename(path));
    const files = isLoose ? withDefinitions(csar, path) : csar.files;
    const name = `${csar.name}.csar`;
    const { id } = await client.json<{ id: string }>('POST', ['csars'], { query: { name }, body: zipOf(files) });
    const paths = new Set(files.list.map((file) => file.path));
    const locate = (one: Diagnostic): Diagnostic[] => {
      const file = one.file?.startsWith(`${name}/`) ? one.file.slice(name.length + 1) : one.file;
      return file !== undefined && paths.has(file) ? csar.locate([{ ...one, file }]) : [one];
    };
    return { id, locate: (list) => list.flatMap(locate) };
  } finally {
    csar?.close();
  }
}

/** A loose file becomes a CSAR of itself, its imports and its artifacts. */
function withDefinitions({ files, definitions }: Csar, path: string): Pick<CsarFiles, 'list' | 'stream'> {
  const outside = [...definitions.keys()].find(leavesRoot);
  if (outside !== undefined) {
    const message = `"${outside}" lies outside this file's folder, so it cannot be sent. Give a folder that holds both.`;
    throw refusal('outside-archive', message, { file: path });
  }
  const texts = new Map(definitions).set('TOSCA-Metadata/TOSCA.meta', `Entry-Definitions: ${basename(path)}\n`);
  return {
    list: [
      ...files.list.filter((file) => !texts.has(file.path)),
      ...[...texts].map(([inner, text]) => ({ path: inner, size: Buffer.byteLength(text) })),
    ],
    stream: (inner) => (texts.has(inner) ? Readable.from([Buffer.from(texts.get(inner)!)]) : files.stream(inner)),
  };
}

/** With the plans beside it that it mentions, and so may call. */
export async function planWithCalled(path: SuppliedPlan): Promise<Exclude<SuppliedPlan, string>> {
  if (typeof path !== 'string') return path;
  const plan = await readPlanFile(path);
  const beside = (await readdir(dirname(path))).filter((file) => file.endsWith('.bpmn'));
  const called = new Map<string, PlanSource>();
  const plans = [plan];
  for (const { xml } of plans) {
    for (const name of beside.map((file) => basename(file, '.bpmn'))) {
      if (called.has(name) || ![name, `${name}.bpmn`].some((form) => xml.includes(`"${form}"`))) continue;
      const source = await readPlanFile(join(dirname(path), `${name}.bpmn`));
      called.set(name, source);
      plans.push(source);
    }
  }
  return { ...plan, called: Object.fromEntries(called) };
}
