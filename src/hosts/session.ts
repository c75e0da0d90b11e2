import { randomBytes } from 'node:crypto';
import { Inbox } from './inbox.js';
import { type Channel, type Link, lastWords } from './link.js';
import { OperationError } from './operation-error.js';
import { definitions, READ_BOOT, SESSION_SCRIPT } from './protocol.js';

const GREETING_MS = 30_000;
const REQUESTS_PER_TIDY = 100;

/** One open shell that speaks the job protocol, for any number of requests at once. */
export class Session {
  readonly link: Link;
  /** Absent on a host that has no id for its boot. */
  boot: string | undefined;
  readonly #channel: Channel;
  readonly #part = randomBytes(12).toString('hex');
  readonly #end = randomBytes(12).toString('hex');
  readonly #inboxes = new Map<string, Inbox>();
  #unread = '';
  #tokens = 0;
  #requests = 0;
  #closed = false;
  #onClose: (() => void) | undefined;

  private constructor(link: Link, channel: Channel) {
    this.link = link;
    this.#channel = channel;
    channel.stdout.on('data', (chunk: Buffer) => this.#receive(chunk));
    void channel.ended.then(() => this.close());
  }

  /** Takes the link over. `onClose` is only for a session that did open. */
  static async open(link: Link, hostName: string, onClose: () => void): Promise<Session> {
    const channel = await link.open(SESSION_SCRIPT).catch((error: unknown) => {
      link.close();
      throw error;
    });
    const session = new Session(link, channel);
    const complaint = lastWords(channel.stderr);
    session.send(definitions(session.#part, session.#end));
    const greeting = await session.finish(READ_BOOT, GREETING_MS).catch(async (error: unknown) => {
      if ((await channel.ended) === undefined) throw error;
      return undefined;
    });
    if (greeting !== undefined && !session.#closed) {
      session.boot = greeting + (link.bootScope ?? '') || undefined;
      session.#onClose = onClose;
      return session;
    }
    session.close();
    const said = `${session.#unread.slice(-500)} ${complaint()}`.trim();
    throw new OperationError(
      'unreachable',
      `${hostName} accepted the login but did not start sh${said && ` (${said})`}. Give the account a working shell.`,
    );
  }

  /** How many conversations are under way. */
  get load(): number {
    return this.#inboxes.size;
  }

  send(request: string): void {
    // A shell remembers every background command, and slows down, until it is asked about them.
    const tidy = ++this.#requests % REQUESTS_PER_TIDY === 0 ? 'jobs\n' : '';
    if (!this.#closed) this.#channel.stdin.write(`${request}\n${tidy}`);
  }

  async converse<T>(talk: (inbox: Inbox) => Promise<T>): Promise<T> {
    const inbox = new Inbox(String(this.#tokens++));
    this.#inboxes.set(inbox.token, inbox);
    if (this.#closed) inbox.lose();
    try {
      return await talk(inbox);
    } finally {
      this.#inboxes.delete(inbox.token);
    }
  }

  /** Runs a command beside the other requests, and gives its `$_tp_said` if it ends in time. */
  finish(command: string, milliseconds: number): Promise<string | undefined> {
    return this.converse(async (inbox) => {
      this.send(`{ ${command}; _tp_tell _tp_say ${inbox.token} done $_tp_said; } &`);
      return (await inbox.next(milliseconds))?.detail;
    });
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#channel.destroy();
    this.link.close();
    this.#onClose?.();
    for (const inbox of this.#inboxes.values()) inbox.lose();
  }

  #receive(chunk: Buffer): void {
    const answers = (this.#unread + chunk.toString('latin1')).split(this.#end);
    this.#unread = answers.pop() ?? '';
    for (const answer of answers) {
      // What comes before the first part is the login shell's own talk.
      const [, heading = '', ...parts] = answer.split(this.#part);
      const [token = '', kind = '', ...detail] = heading.split(' ');
      this.#inboxes
        .get(token)
        ?.deliver({ kind, detail: detail.join(' '), parts: parts.map((part) => Buffer.from(part, 'latin1')) });
    }
  }
}
