import { createHash, randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../tosca/diagnostics.js';
import type { HostFile } from './host.js';
import { type Channel, ContactLost, type Link, lastWords } from './link.js';
import { OperationError } from './operation-error.js';
import { FILES_FOLDER } from './protocol.js';
import { escapeBytes, quote } from './shell-text.js';

/** `read` takes no more than its line, which leaves the rest of stdin to the script in that line. */
const TRANSFER_SCRIPT = 'IFS= read -r line && eval "$(printf %b "$line")"';
/** Keeps an argument legal where printf is not built in. */
const BYTES_PER_PRINTF = 16 * 1024;

/** Shell text, run in the home, that succeeds if the host has this version of the file. */
export function presenceTest(file: HostFile): string {
  return `_tp_has ${quote(pathOf(file))} ${receiptPath(file)} ${quote(file.digest)}${file.pristine ? ' pristine' : ''}`;
}

/** Shell text that carries a small file and puts it in place. */
export async function inlinePlacement(file: HostFile): Promise<string> {
  const content = await buffer(file.open()).catch((cause: unknown) => {
    throw unreadable(file, cause);
  });
  const prints = ['true'];
  for (let start = 0; start < content.length; start += BYTES_PER_PRINTF) {
    prints.push(`printf %b ${quote(escapeBytes(content.subarray(start, start + BYTES_PER_PRINTF)))}`);
  }
  return `${placement(file, (draft) => `{ ${prints.join(' && ')}; } >${draft}`)} && ${receipt(file)}`;
}

/** Streams a file over a channel of its own. `home` is a shell word. */
export async function upload(
  link: Link,
  file: HostFile,
  options: { home: string; sudo: boolean; signal: AbortSignal },
): Promise<void> {
  // A lost connection looks like the end of the file, so the size decides.
  const place = placement(file, (draft) => `cat >${draft} && [ $(wc -c <${draft}) -eq ${file.size} ]`);
  const script = `cd ${options.home} && ${options.sudo ? asRoot(place) : place} && ${receipt(file)}`;
  const channel = await openTransfer(link, script);
  const complaint = lastWords(channel.stderr);
  channel.stdout.resume();
  const source = file.open();
  const abort = (): void => void source.destroy(new Error('cancelled'));
  const sourceFailure = new Promise<never>((_, reject) =>
    source.on('error', (cause) => reject(unreadable(file, cause))),
  );
  options.signal.addEventListener('abort', abort);
  try {
    source.pipe(channel.stdin);
    const status = await Promise.race([channel.ended, sourceFailure]);
    if (status === undefined) throw new ContactLost(`the connection was lost while sending ${file.path}`);
    if (status !== 0) {
      throw new OperationError('transfer-failed', `Cannot write ${file.path}: ${complaint() || 'it arrived in part'}.`);
    }
  } finally {
    options.signal.removeEventListener('abort', abort);
    source.destroy();
    channel.destroy();
  }
}

/** Leaves `target` open, since only the end of the command tells whether the file is whole. */
export async function download(
  link: Link,
  path: string,
  target: NodeJS.WritableStream,
  options: { home: string; sudo: boolean },
): Promise<void> {
  const mark = randomBytes(12).toString('hex');
  const read = `cat -- ${quote(path)}`;
  const channel = await openTransfer(
    link,
    `cd ${options.home} && printf ${mark} && ${options.sudo ? asRoot(read) : read}`,
  );
  const complaint = lastWords(channel.stderr);
  try {
    await pipeline(after(mark, channel), target, { end: false });
    const status = await channel.ended;
    if (status === undefined) throw new ContactLost('the connection was lost');
    if (status !== 0) throw new Error(complaint());
  } finally {
    channel.destroy();
  }
}

/** Drops whatever the login shell printed. */
async function* after(mark: string, { stdout }: Channel): AsyncGenerator<Buffer> {
  let banner: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of stdout.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if (!banner) {
      yield chunk;
      continue;
    }
    banner = Buffer.concat([banner, chunk]);
    const at: number = banner.indexOf(mark);
    if (at < 0) continue;
    yield banner.subarray(at + mark.length);
    banner = undefined;
  }
}

async function openTransfer(link: Link, script: string): Promise<Channel> {
  const channel = await link.open(TRANSFER_SCRIPT);
  channel.stdin.write(`${escapeBytes(Buffer.from(script))}\n`);
  return channel;
}

function asRoot(script: string): string {
  return `if sudo -n true </dev/null 2>/dev/null; then sudo -n sh -c ${quote(script)}; else ${script}; fi`;
}

/** Writes beside the destination and renames, so that nothing ever sees half a file. */
function placement(file: HostFile, write: (draft: string) => string): string {
  const path = pathOf(file);
  const folder = posix.dirname(path);
  const draft = quote(`${folder}/.topoplan-${randomBytes(8).toString('hex')}`);
  const steps = [
    `{ [ ! -d ${quote(path)} ] || ! echo 'a folder has that name' >&2; }`,
    `{ [ -d ${quote(folder)} ] || mkdir -p ${quote(folder)}; }`,
    write(draft),
    ...(file.executable ? [`chmod +x ${draft}`] : []),
    `mv -f ${draft} ${quote(path)}`,
  ];
  return `{ ${steps.join(' && ')} || { rm -f ${draft} 2>/dev/null; false; }; }`;
}

function receipt(file: HostFile): string {
  return `echo ${quote(file.digest)} >${receiptPath(file)}`;
}

function receiptPath(file: HostFile): string {
  return `${FILES_FOLDER}/${createHash('sha256').update(file.path).digest('hex').slice(0, 32)}`;
}

/** Never begins with a dash. */
function pathOf({ path }: HostFile): string {
  return posix.isAbsolute(path) ? path : `./${path}`;
}

function unreadable(file: HostFile, cause: unknown): OperationError {
  return new OperationError('transfer-failed', `Cannot read the content of ${file.path}: ${messageOf(cause)}`, {
    cause,
  });
}
