import type { Readable, Writable } from 'node:stream';

/** A running command. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit status, or nothing if contact was lost first. */
  ended: Promise<number | undefined>;
  destroy(): void;
}

/** All that a transport has to do. */
export interface Link {
  /** Counts as part of the host's boot id. */
  readonly bootScope?: string;
  /** `script` holds no single quote, backslash, `!` or line break, so that every login shell passes it on. */
  open(script: string): Promise<Channel>;
  close(): void;
}

/** Contact with the host broke off. Whatever was sent may or may not have arrived. */
export class ContactLost extends Error {
  override readonly name = 'ContactLost';
}

/** Drains a stream. The returned function gives the last of its text, for an error message. */
export function lastWords(stream: Readable): () => string {
  let text = '';
  stream.on('data', (chunk: Buffer) => {
    text = (text + chunk.toString()).slice(-500);
  });
  return () => text.trim();
}
