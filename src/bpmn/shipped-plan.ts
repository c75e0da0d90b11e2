import { buffer } from 'node:stream/consumers';
import type { Entry } from 'yauzl';
import { isLitter } from '../tosca/archive/archive.js';
import { messageOf, Refusal, refusal } from '../tosca/diagnostics.js';
import type { CsarFiles } from '../tosca/files.js';
import type { ShippedPlan } from '../tosca/topology.js';
import type { PlanSource } from './plan.js';
import { MAX_PLAN_BYTES, PLAN_TOO_LARGE } from './read.js';

const BPMN_FILE = /\.(bpmn2?|bpmn20\.xml)$/i;

/** Reads a plan that a CSAR ships, zipped or not. Throws a `Refusal` if there is none that can run. */
export async function planXml(files: CsarFiles, plan: ShippedPlan): Promise<PlanSource> {
  const { name, language, file, at } = plan;
  if (language !== 'bpmn') {
    const message = `The plan "${name}" is written in ${language}, which cannot run here. Draw it in BPMN.`;
    throw refusal('unsupported-plan-language', message, at);
  }
  const found = files.get(file);
  if (!found) throw refusal('missing-plan', `The CSAR lacks "${file}", the file of the plan "${name}". Add it.`, at);
  checkSize(found.size, file);
  const bytes = await buffer(files.stream(file));
  if (bytes.toString('latin1', 0, 2) !== 'PK') return { file, xml: bytes.toString() };
  try {
    return await unzip(bytes, file);
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    const message = `The plan "${name}" is not a readable zip archive. Pack it again. (${messageOf(cause)})`;
    throw refusal('broken-archive', message, { file }, { cause });
  }
}

function checkSize(size: number, file: string): void {
  if (size > MAX_PLAN_BYTES) throw refusal('too-large', PLAN_TOO_LARGE, { file });
}

async function unzip(bytes: Buffer, file: string): Promise<PlanSource> {
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.fromBufferPromise(bytes, { lazyEntries: true });
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) {
    if (BPMN_FILE.test(entry.fileName) && !isLitter(entry.fileName)) entries.push(entry);
  }
  const [entry] = entries;
  if (!entry || entries.length > 1) {
    throw refusal('ambiguous-plan', `This zip holds ${entries.length} .bpmn files. Pack exactly one.`, { file });
  }
  checkSize(entry.uncompressedSize, file);
  const xml = await buffer(await zip.openReadStreamPromise(entry));
  return { file: `${file}/${entry.fileName}`, xml: xml.toString() };
}
