import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { zipOf as zipFiles } from '../../src/tosca/archive/write-zip.js';
import { readCsar } from '../../src/tosca/read-csar.js';
import type { Cli } from './cli.js';

export async function zipOf(folder: string): Promise<Buffer> {
  const { csar } = await readCsar(folder);
  return buffer(zipFiles(csar.files));
}

/** The events of a server-sent stream, as `{id, event, data}`. */
export async function* sentEvents(response: Response) {
  let text = '';
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (text + piece).split('\n\n');
    text = blocks.pop();
    for (const block of blocks.filter((one) => one !== ':')) {
      const fields = Object.fromEntries(block.split('\n').map((line) => /^(\w+): (.*)$/s.exec(line).slice(1)));
      yield { ...fields, data: JSON.parse(fields.data) };
    }
  }
}

/**
 * `topoplan serve` on a free port, until the test ends. The first start's token is kept in the command line's
 * environment, for later starts and for `--server`.
 */
export async function serve(cli: Cli, ...options: (string | number)[]) {
  const child = cli.start('serve', '--json', '--port', 0, ...options);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child.finished;
  });
  const log = [];
  createInterface(child.stderr).on('line', (line) => log.push(line.startsWith('{') ? JSON.parse(line) : { line }));
  const [line] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    child.finished.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const announced = JSON.parse(line);
  const { url } = announced;
  const token = (cli.env.TOPOPLAN_TOKEN ??= announced.token);

  /** `request` is a method and a path below /api/v1. A body that is no Buffer or form is sent as JSON. */
  function send(request: string, body?: unknown, headers = {}) {
    const [, method, path] = /^(\w+) (.*)$/.exec(request);
    const isRaw = body === undefined || Buffer.isBuffer(body) || body instanceof FormData;
    return fetch(`${url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: isRaw ? body : JSON.stringify(body),
    });
  }

  /** Sends a request that has to be answered with that status, and gives the JSON. */
  async function expectReply(status: number, request: string, body?: unknown, headers?: object) {
    const response = await send(request, body, headers);
    const text = await response.text();
    expect(response.status, `${request}\n${text}`).toBe(status);
    return text === '' ? undefined : JSON.parse(text);
  }

  const get = (path: string) => expectReply(200, `GET ${path}`);
  const upload = async (folder: string, name = 'shop') =>
    expectReply(201, `POST /csars?name=${name}`, await zipOf(folder));

  /** Starts a run and waits until it is at rest, with that status. */
  async function run(body: object, status = 'done') {
    const ended = await expectReply(200, 'POST /runs?wait=50', body);
    expect(ended.status, JSON.stringify(ended.failures)).toBe(status);
    return ended;
  }

  return {
    url,
    token,
    announced,
    child,
    log,
    send,
    expectReply,
    get,
    upload,
    run,
    atRest: (id: string) => get(`/runs/${id}?wait=50`),
    deploy: async (folder: string, name = 'app') =>
      run({ kind: 'deploy', csar: (await upload(folder)).id, name, location: 'local' }),
  };
}
