import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import busboy from 'busboy';
import type { Request } from 'express';
import { messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';
import type { Context } from '../context.js';
import { MAX_UPLOADS_AT_ONCE, MIB } from '../limits.js';
import type { TaskResult } from '../workers/tasks.js';

const FILE_NAME = /^([\p{L}\p{N}][^\p{C}/\\]{0,149}?)(\.(?:csar|zip|(ya?ml|tosca|xml)))?$/iu;
const LEFTOVER_AGE_MS = 3_600_000;

let underWay = 0;

export interface Upload {
  /** The CSAR is named after it. */
  name: string;
  content: Readable;
}

function tooLarge({ limits }: Context): Refusal {
  return refusal('too-large', `The upload is larger than ${limits.maxUploadMib} MiB, the limit of this server.`);
}

/** The form's field `file`, or else the body itself. `name` overrides the form's file name. */
export function uploadIn(context: Context, request: Request, name?: string): Promise<Upload> {
  if (Number(request.headers['content-length']) > context.limits.maxUploadMib * MIB) throw tooLarge(context);
  if (!request.is('multipart/form-data')) {
    if (name !== undefined) return Promise.resolve({ name, content: request });
    throw refusal('bad-request', 'Send the CSAR as the form field "file", or as the body with ?name=FILE.');
  }
  return new Promise<Upload>((resolve, reject) => {
    const form = busboy({ headers: request.headers, defParamCharset: 'utf8', limits: { files: 1, parts: 20 } });
    form.on('file', (_field, content, { filename = '' }) => {
      // An error before anyone reads is met again by the reader.
      resolve({ name: name ?? filename, content: content.on('error', () => undefined) });
    });
    form.on('error', reject).on('close', () => reject(new Error('It has no file')));
    request.on('error', (error) => form.destroy(error)).pipe(form);
  }).catch((cause: unknown) => {
    throw refusal('bad-request', `The form cannot be read. ${messageOf(cause)}.`);
  });
}

/** Puts an upload on disk, from where a worker reads it into the catalogue. */
export async function addToCatalogue(
  context: Context,
  user: string,
  { name, content }: Upload,
): Promise<TaskResult<'addUpload'>> {
  const [, base, , isDefinitions] = FILE_NAME.exec(name) ?? [];
  if (base === undefined || Buffer.byteLength(name) > 200) {
    throw refusal('bad-name', `"${name}" cannot name a CSAR. Give a plain file name, such as shop.csar.`);
  }
  if (underWay >= MAX_UPLOADS_AT_ONCE) {
    throw refusal('overloaded', `${MAX_UPLOADS_AT_ONCE} uploads are under way already. Try again shortly.`);
  }
  underWay++;
  let folder: string | undefined;
  try {
    folder = await mkdtemp(join(uploadsIn(context), 'upload-'));
    // A definitions file gets a folder of its own. Read as a loose file, it could import those around it.
    const csar = join(folder, isDefinitions ? base : `${base}.csar`);
    await receive(context, content, isDefinitions ? join(csar, name) : csar);
    return await context.helpers.call(user, 'addUpload', csar);
  } finally {
    underWay--;
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}

async function receive(context: Context, content: Readable, file: string): Promise<void> {
  async function* counted(): AsyncGenerator<Buffer> {
    let size = 0;
    try {
      // The connection has to outlive a refusal, to carry it.
      for await (const piece of content.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += piece.length;
        if (size > context.limits.maxUploadMib * MIB) break;
        yield piece;
      }
    } catch (cause) {
      throw refusal('bad-request', `The upload broke off: ${messageOf(cause)}. Send it again.`);
    }
    if (size > context.limits.maxUploadMib * MIB) throw tooLarge(context);
  }
  await mkdir(dirname(file), { recursive: true });
  await pipeline(counted(), createWriteStream(file));
}

function uploadsIn({ platform }: Pick<Context, 'platform'>): string {
  return join(platform.home, 'uploads');
}

/** Makes the folder for uploads, and clears what a crash left in it. */
export async function prepareUploads(context: Pick<Context, 'platform'>): Promise<void> {
  const folder = uploadsIn(context);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const path of (await readdir(folder)).map((name) => join(folder, name))) {
    const stats = await stat(path).catch(() => undefined);
    if (stats && stats.mtimeMs < Date.now() - LEFTOVER_AGE_MS) await rm(path, { recursive: true, force: true });
  }
}
