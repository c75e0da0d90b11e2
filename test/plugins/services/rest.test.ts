import { describe, expect, test } from 'vitest';
import { childAt, parseXml } from '../../../src/tosca/xml/xml-tree.js';
import { freePort } from '../../support/sshd.js';
import { call, serve } from './services.js';

const ODD = 'a"b\\ <c>&d=/?#é {{token}} $&';
const rest = (properties, options) => call('Rest', properties, options);

describe('the request', () => {
  async function sent(properties, inputs) {
    const service = await serve(() => [200]);
    const result = await rest({ url: '{{api}}/vms', ...properties }, { inputs: { api: `${service.url}/`, ...inputs } });
    return { ...result, ...service.requests[0] };
  }

  test('keeps a value inside its place in the address', async () => {
    const { url } = await sent({ url: '{{api}}/vms/{{name}}/x?q={{name}}&n={{TOPOPLAN_NODE}}' }, { name: ODD });
    const { pathname, searchParams } = new URL(url, 'http://host');
    expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'vms', ODD, 'x']);
    expect(Object.fromEntries(searchParams)).toEqual({ q: ODD, n: 'vm' });
  });

  test.each([
    [{ url: '{{api}}/vms/{{name}}' }, '..', /cannot be/],
    [{ url: '{{api}}/vms/{{name}}' }, null, /is empty/],
    [{ url: 'http://{{name}}/vms' }, '127.0.0.1/other', /host or a port/],
    [{ url: '{{name}}/vms' }, 'ftp://127.0.0.1', /http:\/\//],
    [{ headers: { 'X-Name': '{{name}}' } }, 'a\r\nX-Admin: 1', /Invalid character/],
    [{ body: { name: '{{nmae}}' } }, 'a', /Did you mean "name"/],
    [{ body: { size: '{{name:integer}}' } }, 'many', /Expected an integer/],
    [{ body: '{"a": }' }, 'a', /not valid JSON/],
    [{ body: '<a>{{name}}</b>' }, 'a', /close tag/],
    [{ format: 'xml', body: { a: '{{name}}' } }, { '#raw': '<b/>' }, /Invalid character/],
  ])('is not sent for %j with %j', async (properties, name, message) => {
    const result = await sent(properties, { name });
    expect(result).toMatchObject({ outcome: 'failed', message: expect.stringMatching(message) });
    expect(result.method).toBeUndefined();
  });

  const inputs = { name: ODD, size: 2, text: '3', tags: ['a', 'b'] };

  test.each([
    [{ name: '{{name}}', size: '{{size}}', count: '{{text:integer}}', tags: '{{tags}}', label: 'x{{size}}' }],
    ['{"name": "{{name}}", "size": {{size}}, "count": {{text}}, "tags": {{tags}}, "label": "x{{size}}"}'],
  ])('types and escapes JSON from %j', async (body) => {
    const request = await sent({ body }, inputs);
    expect(JSON.parse(request.body)).toEqual({ name: ODD, size: 2, count: 3, tags: ['a', 'b'], label: 'x2' });
    expect(request.headers).toMatchObject({ 'content-type': 'application/json', 'idempotency-key': 'run-1' });
  });

  test.each([['<vm id="{{name}}"><name>{{name}}</name></vm>'], [{ vm: { '@id': '{{name}}', name: '{{name}}' } }]])(
    'escapes XML from %j',
    async (body) => {
      const root = parseXml((await sent({ body, format: 'xml' }, inputs)).body, 'body');
      expect([root.attributes[0].value, childAt(root, 'name').text]).toEqual([ODD, ODD]);
    },
  );

  test.each([['name={{name}}'], [{ name: '{{name}}' }]])('escapes a form from %j', async (body) => {
    expect([...new URLSearchParams((await sent({ body, format: 'form' }, inputs)).body)]).toEqual([['name', ODD]]);
  });

  test('without a body, holds the inputs that nothing else used', async () => {
    expect((await sent({ token: '{{key}}' }, { key: 'sesame', size: 2, none: null })).body).toBe('{"size":2}');
  });

  test.each([
    [{ User: 'ann', Password: 'pw' }, { authorization: 'Basic YW5uOnB3' }],
    [{ token: 'sesame\n' }, { authorization: 'Bearer sesame' }],
    [{ token: 'sesame', AuthHeader: 'X-Api-Key' }, { 'x-api-key': 'sesame' }],
  ])('authenticates with %j', async (properties, headers) => {
    expect((await sent(properties, {})).headers).toMatchObject(headers);
  });

  test('names a misspelt property before anything runs', async () => {
    expect((await rest({ mehtod: 'GET' })).obstacle).toMatch(/needs the property "url".*Did you mean "method"/);
  });
});

describe('the answer', () => {
  const outputs = { ip: 'vm.ips.1', place: 'header:Location' };

  test.each([
    ['{"id": 12345678901234567890, "vm": {"ips": ["a", "b"]}}'],
    ['<r xmlns="urn:x"><id>12345678901234567890</id><vm><ips>a</ips><ips>b</ips></vm></r>'],
  ])('gives outputs from %s', async (body) => {
    const { url } = await serve(() => [201, body, { location: '/vms/1' }]);
    const result = await rest({ url, outputs }, { outputs: ['id', 'absent'] });
    expect(result.outputs).toEqual({ id: '12345678901234567890', ip: 'b', place: '/vms/1' });
  });

  test('that lacks an output, or is too large, does not invite a second POST', async () => {
    const { url } = await serve((request) => [200, request.url === '/big' ? 'x'.repeat(9 << 20) : {}]);
    expect(await rest({ url, outputs })).toMatchObject({
      outcome: 'unknown',
      message: expect.stringContaining('vm.ips.1'),
    });
    expect(await rest({ url: `${url}/big` })).toMatchObject({ outcome: 'unknown', code: 'answer-too-large' });
  });

  test('with an error status is quoted without the credentials', async () => {
    const { url } = await serve(({ headers }) => [403, `no ${headers.authorization} or hunter22`]);
    const result = await rest({ url: `${url.replace('//', '//ann:hunter22@')}/vms?sig=abcdef` });
    expect(result).toMatchObject({
      outcome: 'failed',
      message: `${url}/vms answered 403: no Basic ******** or ********`,
    });
    expect(result.log).toBe(`POST ${url}/vms: 403\n`);
  });

  test('may have a status that the artifact accepts', async () => {
    const { url } = await serve(() => [404]);
    expect((await rest({ url, method: 'delete', accept_status: [404] })).outputs).toEqual({});
  });
});

describe('polling', () => {
  test('outlasts a hiccup, and keeps the outputs of the first answer', async () => {
    const answers = [[202, { id: 7 }, { location: '/jobs/7' }], [202], 'drop', [503], [200, { ip: 'a' }]];
    const service = await serve((_, count) => answers[count - 1]);
    const result = await rest({ url: service.url, poll_interval: 0.01 }, { outputs: ['id', 'ip'] });
    expect(result.outputs).toEqual({ id: 7, ip: 'a' });
    expect(service.sent('POST')).toHaveLength(1);
  });

  test.each([
    [[200, { state: 'Ready', ip: 'a' }], { outputs: { ip: 'a' } }],
    [[303, '', { location: '/result' }], { outputs: { ip: 'b' } }],
    [[200, { state: 'broken' }], { outcome: 'failed', code: 'job-failed' }],
    [[404], { outcome: 'unknown' }],
  ])('by state ends with %j', async (last, expected) => {
    const answers = [[201, { state: 'new', self: '/jobs/7' }], [200, { state: 'busy' }], last, [200, { ip: 'b' }]];
    const { url } = await serve((_, count) => answers[count - 1]);
    const polling = { poll_url: 'self', poll_status: 'state', poll_done: 'ready, on', poll_failed: ['broken'] };
    expect(await rest({ url, ...polling, poll_interval: 0.01 }, { outputs: ['ip'] })).toMatchObject(expected);
  });

  test('obeys Retry-After, and goes on from the checkpoint after a timeout', async () => {
    const accepted = [202, '', { location: '/jobs/7', 'retry-after': '3600' }];
    const service = await serve(({ method }) => (method === 'POST' ? accepted : [200, { ip: 'a' }]));
    const { outcome, checkpoint } = await rest({ url: service.url, timeout: 1 });
    expect([outcome, service.requests.length]).toEqual(['pending', 1]);
    expect((await rest({ url: service.url }, { checkpoint, outputs: ['ip'] })).outputs).toEqual({ ip: 'a' });
    expect(service.requests.map(({ url }) => url)).toEqual(['/', '/jobs/7']);
  });
});

describe('another origin', () => {
  const credentials = { token: 'sesame', headers: { 'X-Own': 'private' } };

  test.each([
    ['POST', 202],
    ['GET', 302],
  ])('gets no credentials after %s and %i', async (method, status) => {
    const other = await serve(() => [200]);
    const { url } = await serve(() => [status, '', { location: other.url }]);
    expect((await rest({ url, method, ...credentials })).outputs).toEqual({});
    expect(JSON.stringify(other.requests[0])).not.toMatch(/sesame|private/);
  });

  test('gets no body', async () => {
    const other = await serve(() => [200]);
    const { url } = await serve((request) => [307, '', { location: request.url === '/' ? '/next' : other.url }]);
    expect((await rest({ url, ...credentials })).message).toMatch(/\/next answered 307: a redirect/);
    expect(other.requests).toEqual([]);
  });
});

describe('a call that breaks off', () => {
  test('has failed if the connection was refused', async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    expect(await rest({ url })).toMatchObject({ outcome: 'failed', code: 'unreachable' });
    expect((await rest({ url, idempotent: true, timeout: 0.3 }, { checkpoint: {} })).outcome).toBe('pending');
  });

  test.each([['drop'], ['hang'], [[504]]])('is unknown after %j, and a POST is not repeated', async (answer) => {
    const { url, requests } = await serve(() => answer);
    const { outcome, checkpoint } = await rest({ url, timeout: 1 });
    expect([outcome, (await rest({ url }, { checkpoint })).outcome]).toEqual(['unknown', 'unknown']);
    expect(requests).toHaveLength(1);
  });

  test.each([[{ method: 'PUT' }], [{ idempotent: 'true' }]])(
    'is sent again with its key for %j',
    async (properties) => {
      const { url, requests } = await serve((_, count) => ['drop', [503], [200]][count - 1]);
      expect((await rest({ url, ...properties })).outputs).toEqual({});
      expect(requests.map(({ headers }) => headers['idempotency-key'])).toEqual(['run-1', 'run-1', 'run-1']);
    },
  );

  test.each([
    ['GET', 'cancelled'],
    ['POST', 'unknown'],
  ])('by cancel leaves a %s %s', async (method, outcome) => {
    const cancel = new AbortController();
    const { url } = await serve(() => (cancel.abort(), 'hang'));
    expect((await rest({ url, method }, { signal: cancel.signal })).outcome).toBe(outcome);
  });
});
