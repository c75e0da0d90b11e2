import { readFile, stat } from 'node:fs/promises';
import { type PlanDocument, readDocument } from '../../bpmn/metrics/plan-document.js';
import type { PlanSource } from '../../bpmn/plan.js';
import { Diagnostics, messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';

/** The path of a plan, a folder, a zip or a CSAR; or a plan's text. */
export type PlanInput = string | PlanSource;

/** A file that may be a plan, not yet read. */
export interface Candidate {
  file: string;
  size: number;
  /** Its name does not say that it is a plan, so it is no fault if it is none. */
  uncertain?: boolean;
  read(): Promise<Buffer>;
}

const MIB = 1024 ** 2;
const MAX_FILE_MIB = 32;
const MAX_TOTAL_MIB = 256;

export function pathOf(input: PlanInput): string {
  return typeof input === 'string' ? input : input.file;
}

/** Yields the plans one at a time. What cannot be read goes to `problems`, and so does finding no plan. */
export async function* findPlans(input: PlanInput, problems: Diagnostics): AsyncGenerator<PlanDocument> {
  const path = pathOf(input);
  let [found, bytes] = [0, 0];
  try {
    for await (const candidate of candidatesOf(input, problems)) {
      bytes += candidate.size;
      if (bytes > MAX_TOTAL_MIB * MIB && bytes > candidate.size) {
        throw refusal('too-large', `The plans add up to more than ${MAX_TOTAL_MIB} MiB. Give fewer at a time.`);
      }
      const blamed = candidate.uncertain ? new Diagnostics() : problems;
      const document = await read(candidate).catch((error: unknown) => blamed.addRefusal(error));
      if (document || !candidate.uncertain) found += 1;
      if (document) yield document;
    }
    if (found === 0) {
      throw refusal('no-plan', 'This holds no BPMN or BPEL plan. "topoplan plan CSAR -o FILE" writes a generated one.');
    }
  } catch (error) {
    if (error instanceof Refusal)
      for (const diagnostic of error.diagnostics) problems.add({ file: path, ...diagnostic });
    else if (error instanceof Error && 'syscall' in error)
      problems.error('unreadable', unreadable(error), { file: path });
    else throw error;
  }
}

function unreadable(error: Error): string {
  const isAbsent = 'code' in error && error.code === 'ENOENT';
  return isAbsent ? 'There is no such file or folder. Check the path.' : `This cannot be read. (${messageOf(error)})`;
}

async function* candidatesOf(input: PlanInput, problems: Diagnostics): AsyncGenerator<Candidate> {
  if (typeof input !== 'string') {
    const bytes = Buffer.from(input.xml);
    yield { file: input.file, size: bytes.length, read: () => Promise.resolve(bytes) };
    return;
  }
  const stats = await stat(input);
  // A zip under any name is told by its first bytes. One that is larger than any plan need not be looked at.
  const bytes = stats.isFile() && stats.size <= MAX_FILE_MIB * MIB ? await readFile(input) : undefined;
  if (bytes && bytes.toString('latin1', 0, 2) !== 'PK') {
    yield { file: input, size: bytes.length, read: () => Promise.resolve(bytes) };
    return;
  }
  const { plansInArchive } = await import('./archived-plans.js');
  yield* plansInArchive(input, MAX_FILE_MIB * MIB, problems);
}

async function read(candidate: Candidate): Promise<PlanDocument> {
  const { file, size } = candidate;
  if (size > MAX_FILE_MIB * MIB) {
    throw refusal('too-large', `This is larger than ${MAX_FILE_MIB} MiB, the limit for a plan. Split it.`, { file });
  }
  return readDocument({ file, xml: (await candidate.read()).toString() }, size);
}
