import { once } from 'node:events';
import { createServer } from 'node:http';
import { listen } from 'soap';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { childAt, childrenAt, parseXml } from '../../../src/tosca/xml/xml-tree.js';
import { freePort } from '../../support/sshd.js';
import { call, envelope, post, replyAddress, SCHEMA, serve, wsdl } from './services.js';

const ODD = '<![CDATA[a]]> & "é" </Name>';
const ANSWER = envelope('<createVMResponse><VMIP>10.0.0.7</VMIP><Empty/></createVMResponse>');
const FAULT = envelope('<s:Fault><faultcode>s:Server</faultcode><faultstring>No room</faultstring></s:Fault>');
const soap = (properties, options) => call('Soap', properties, { name: 'createvm', ...options });
const importing = (location) =>
  wsdl({ types: `<xs:schema><xs:import namespace="urn:provider" schemaLocation="${location}"/></xs:schema>` });

test('calls a server of the soap package from the WSDL that it publishes', async () => {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const received = [];
  const createVM = (request) => {
    received.push(request);
    if (request.Name === 'full') throw { Fault: { faultcode: 'soap:Server', faultstring: 'No room', statusCode: 500 } };
    return { VMIP: '10.0.0.7' };
  };
  await new Promise((ready) => listen(server, '/vms', { Service: { Port: { createVM } } }, wsdl(), ready));
  const endpoint = `http://127.0.0.1:${server.address().port}/vms`;

  const disk = [
    { size: 1, label: 'a' },
    { size: 2, label: 'b' },
  ];
  const { outputs } = await soap({ endpoint }, { inputs: { disk, name: 'a <b> & é', other: 'unsent' } });
  expect(outputs).toEqual({ VMIP: '10.0.0.7' });
  expect(received).toEqual([{ Name: 'a <b> & é', disk }]);
  expect(await soap({ endpoint }, { inputs: { Name: 'full' } })).toMatchObject({
    outcome: 'failed',
    message: 'The service reported a fault: No room (soap:Server)',
  });
});

describe('a WSDL in the CSAR', () => {
  async function sent(options) {
    const service = await serve(() => [200, ANSWER]);
    const files = { 'a.wsdl': wsdl({ address: service.url, ...options }) };
    const inputs = { disk: { size: 1, label: 'a' }, Name: ODD };
    const { outputs } = await soap({ outputs: { ip: 'VMIP' } }, { files, inputs });
    expect(outputs).toEqual({ VMIP: '10.0.0.7', ip: '10.0.0.7' });
    const [{ body, headers }] = service.requests;
    const root = parseXml(body, 'request');
    return { root, headers, request: childAt(root, 'Body', 'createVM') };
  }

  test('gives the order and the namespaces of the request', async () => {
    const { request, headers } = await sent({});
    const names = ({ children }) => children.map(({ namespace, name }) => namespace + name);
    expect([request.namespace, names(request)]).toEqual(['urn:provider', ['Name', 'disk']]);
    expect(names(childAt(request, 'disk'))).toEqual(['label', 'size']);
    expect([childAt(request, 'Name').text, headers.soapaction]).toEqual([ODD, '"urn:create"']);
    const qualified = await sent({ types: SCHEMA.replace('<xs:schema', '$& elementFormDefault="qualified"') });
    expect(childAt(qualified.request, 'disk', 'size').namespace).toBe('urn:provider');
  });

  test('puts a list inside the element that wraps it, and refuses a key that has no element', async () => {
    const service = await serve(() => [200, ANSWER]);
    const wrapper =
      '<xs:element name="disks"><xs:complexType><xs:sequence>$&</xs:sequence></xs:complexType></xs:element>';
    const files = {
      'a.wsdl': wsdl({ address: service.url, types: SCHEMA.replace(/<xs:element name="disk".*/, wrapper) }),
    };
    expect((await soap({}, { files, inputs: { disks: [{ sise: 1 }] } })).message).toContain('Did you mean "size"?');
    await soap({}, { files, inputs: { disks: [{ size: 1 }, { size: 2 }] } });
    expect(service.requests.map(({ body }) => /<disks>.*<\/disks>/.exec(body)[0])).toEqual([
      '<disks><disk><size>1</size></disk><disk><size>2</size></disk></disks>',
    ]);
  });

  test('may use SOAP 1.2 and RPC style', async () => {
    const { root, request, headers } = await sent({ soap: 'soap12', style: 'rpc' });
    expect(root.namespace).toBe('http://www.w3.org/2003/05/soap-envelope');
    expect(headers['content-type']).toContain('action="urn:create"');
    expect(request.children).toMatchObject([{ name: 'Name', namespace: '', text: ODD }]);
  });

  test('imports from the CSAR and from nowhere else', async () => {
    const service = await serve(({ method }) => [200, method === 'GET' ? SCHEMA : ANSWER]);
    const using = (location) =>
      soap({ endpoint: service.url }, { files: { 'api/a.wsdl': importing(location), 'a.xsd': SCHEMA } });
    for (const location of [`${service.url}/a.xsd`, '../../a.xsd', 'file:///a.xsd']) {
      expect((await using(location)).message).toContain(`Not read, being absent or elsewhere: ${location}.`);
    }
    expect(service.requests).toEqual([]);
    expect((await using('../a.xsd')).outputs).toEqual({ VMIP: '10.0.0.7' });
  });

  test('is named with its line when it is broken, and suggests an operation', async () => {
    expect((await soap({}, { files: { 'a.wsdl': '<definitions>\n<a>\n</b>' } })).message).toContain('a.wsdl:3');
    expect((await soap({ operation: 'creatVM' }, { files: { 'a.wsdl': wsdl() } })).message).toContain('"createVM"?');
  });
});

test('a fetched WSDL leads to no other origin', async () => {
  const other = await serve(() => [200, SCHEMA]);
  for (const text of [importing(`${other.url}/a.xsd`), wsdl({ address: other.url })]) {
    const { url } = await serve(() => [200, text]);
    expect(await soap({ token: 'sesame' }, { file: `${url}/vms?wsdl` })).toMatchObject({ code: 'bad-wsdl' });
  }
  expect(other.requests).toEqual([]);
});

test('a broken call is unknown, and stays so while the WSDL is out of reach', async () => {
  const service = await serve(({ method }) => (method === 'GET' ? [200, wsdl()] : 'drop'));
  const { outcome, checkpoint } = await soap({ endpoint: service.url });
  expect([outcome, service.sent('POST').length]).toEqual(['unknown', 1]);
  await service.close();
  expect((await soap({ endpoint: service.url }, { checkpoint })).outcome).toBe('unknown');
});

describe('a callback', () => {
  const options = { files: { 'a.wsdl': wsdl({ oneWay: true }) }, outputs: ['vmip'], convention: 'opentosca' };

  test('is taken only at its own address, as an envelope of bounded size', async () => {
    const statuses = [];
    const service = await serve(async (request) => {
      const address = replyAddress(request);
      statuses.push(await post(`${address}0`, ANSWER), await post(address, 'hello'));
      statuses.push(await post(address, envelope('x'.repeat(9 << 20))).catch(() => 413), await post(address, ANSWER));
      return [202];
    });
    expect((await soap({ endpoint: service.url }, options)).outputs).toEqual({ vmip: '10.0.0.7' });
    expect(statuses).toEqual([404, 400, 413, 200]);

    const address = replyAddress(service.requests[0]);
    expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/callback\/[\da-f]{48}$/);
    await expect(post(address, ANSWER)).rejects.toThrow('fetch failed');
    const header = childAt(parseXml(service.requests[0].body, 'request'), 'Header');
    for (const name of ['MessageID', 'ReplyTo']) {
      expect(childrenAt(header, name).map(({ namespace }) => namespace)).toEqual([
        '',
        'http://www.w3.org/2005/08/addressing',
      ]);
    }
    expect(childAt(header, 'NODETEMPLATEID_STRING').text).toBe('vm');
  });

  test.each([[FAULT], [envelope('<invokeResponse><Error>No room</Error></invokeResponse>')]])(
    'fails the operation with %s',
    async (answer) => {
      const { url } = await serve(async (request) => (await post(replyAddress(request), answer), [202]));
      const result = await soap({ endpoint: url }, options);
      expect(result).toMatchObject({ outcome: 'failed', message: expect.stringContaining('No room') });
    },
  );

  test('counts for more than an error that follows it', async () => {
    const { url } = await serve(async (request) => (await post(replyAddress(request), ANSWER), [500, FAULT]));
    expect((await soap({ endpoint: url }, options)).outputs).toEqual({ vmip: '10.0.0.7' });
  });

  test('settles a call whose connection broke', async () => {
    const { url } = await serve((request) => (setTimeout(() => void post(replyAddress(request), ANSWER), 50), 'drop'));
    expect((await soap({ endpoint: url }, options)).outputs).toEqual({ vmip: '10.0.0.7' });
  });

  test('that does not come leaves the outcome unknown; a one-way call expects none', async () => {
    const { url } = await serve(() => [202]);
    expect(await soap({ endpoint: url, timeout: 0.5 }, options)).toMatchObject({
      outcome: 'unknown',
      code: 'no-callback',
    });
    expect((await soap({ endpoint: url }, { ...options, outputs: [] })).outputs).toEqual({});
  });

  test('is awaited by another machine behind a public address, and is unknown to it otherwise', async () => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const service = await serve(() => [202]);
    const { checkpoint } = await soap({ endpoint: service.url, timeout: 0.3 }, options);
    const waiting = { host: '192.0.2.1', port, token: 'abc', url: `${url}/callback/abc` };
    const resumed = { ...options, checkpoint: { ...checkpoint, waiting } };
    expect(await soap({ endpoint: service.url }, resumed)).toMatchObject({ outcome: 'unknown', code: 'no-callback' });

    const settings = { callback: { host: '127.0.0.1', port, url } };
    const result = soap({ endpoint: service.url }, { ...resumed, settings });
    await vi.waitFor(() => post(waiting.url, ANSWER), 10_000);
    expect((await result).outputs).toEqual({ vmip: '10.0.0.7' });
    expect(service.requests).toHaveLength(1);
  });

  test('reaches the right one of several calls on a configured port', async () => {
    const port = await freePort();
    const settings = { callback: { host: '127.0.0.1', port, url: `http://127.0.0.1:${port}/deploy/` } };
    const service = await serve((_, count) => {
      for (const request of count === 3 ? service.requests : []) {
        void post(replyAddress(request), envelope(`<r><vmip>${/<Name>(\w+)/.exec(request.body)[1]}</vmip></r>`));
      }
      return [202];
    });
    const calls = ['a', 'b', 'c'].map((Name) =>
      soap({ endpoint: service.url }, { ...options, settings, inputs: { Name } }),
    );
    expect((await Promise.all(calls)).map(({ outputs }) => outputs.vmip)).toEqual(['a', 'b', 'c']);
    expect(replyAddress(service.requests[0])).toContain(`:${port}/deploy/callback/`);
  });
});

describe('a WAR', () => {
  test('says how to name a Tomcat', async () => {
    expect((await call('War', { endpoint: '/a' }, { files: { 'a.war': 'zip' } })).obstacle).toContain('config.yaml');
  });

  test('that runs in the topology is called there, with nothing deployed', async () => {
    const service = await serve(({ method }) => [200, method === 'GET' ? wsdl() : ANSWER]);
    const ServiceEndpoint = `http://PLACEHOLDER_IP_VMIP_PLACEHOLDER:${new URL(service.url).port}/shop/api`;
    const result = await call('War', { ServiceEndpoint }, { name: 'createVM', inputs: { IP: '', VMIP: '127.0.0.1' } });
    expect(result.outputs).toEqual({ VMIP: '10.0.0.7' });
    expect(service.requests.map(({ url }) => url)).toEqual(['/shop/api?wsdl', '/shop/api']);
  });
});
