import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { servicePluginsFor } from '../../../service-tasks/plugins/services/index.js';
import { literal } from '../../../src/tosca/expression.js';
import { indexFiles } from '../../../src/tosca/files.js';
import { Readable } from 'node:stream';

/** A loopback service. `answer` gives `[status, body, headers]`, `'hang'` or `'drop'`. */
export async function serve(answer) {
  const requests = [];
  const server = createServer((request, response) => void respond(request, response));
  async function respond(request, response) {
    const seen = { method: request.method, url: request.url, headers: request.headers, body: await text(request) };
    requests.push(seen);
    const answered = await answer(seen, requests.length);
    if (answered === 'hang') return;
    if (answered === 'drop') return void request.socket.destroy();
    const [status, body = '', headers = {}] = answered;
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  const sent = (method) => requests.filter((request) => request.method === method);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, sent, close };
}

/** Calls a plugin. The result is `{ outputs }` or the error, with the `log` and the last `checkpoint`. */
export async function call(kind, properties, options = {}) {
  const { inputs = {}, outputs = [], files = {}, name = 'create', convention = 'tosca', settings = {} } = options;
  const written = Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, literal(value)]));
  const artifact = {
    name: 'service',
    types: [`topoplan.artifacts.${kind}`],
    files: options.file ? [options.file] : Object.keys(files).slice(0, 1),
    properties: written,
  };
  const entries = Object.entries(files).map(([path, content]) => ({ path, size: content.length }));
  const csar = { name: 'shop', files: indexFiles(entries, ({ path }) => Readable.from([Buffer.from(files[path])])) };
  const implementation = { artifact, dependencies: [], convention };
  const plugin = servicePluginsFor(settings).find((candidate) => candidate.accepts(artifact));
  const obstacle = plugin.obstacle(implementation, csar.files);
  if (obstacle) return { obstacle };
  const state = { log: '', checkpoint: options.checkpoint };
  const result = await plugin
    .invoke({
      id: 'run-1',
      operation: { name, outputs: outputs.map((output) => ({ name: output })) },
      implementation,
      properties,
      inputs,
      context: { TOPOPLAN_NODE: 'vm' },
      csar,
      checkpoint: options.checkpoint,
      mayUseLocal: true,
      saveCheckpoint: async (value) => void (state.checkpoint = value),
      log: (line) => (state.log += line),
      signal: options.signal ?? new AbortController().signal,
    })
    .catch(({ code, outcome, message }) => ({ code, outcome, message }));
  return { ...result, ...state };
}

export function envelope(body) {
  return `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>${body}</s:Body></s:Envelope>`;
}

export function replyAddress({ body }) {
  return /<wsa:Address>([^<]+)/.exec(body)[1];
}

export async function post(url, body) {
  return (await fetch(url, { method: 'POST', body })).status;
}

export const SCHEMA = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:p="urn:provider" targetNamespace="urn:provider">
  <xs:complexType name="Disk"><xs:sequence>
    <xs:element name="label" type="xs:string"/><xs:element name="size" type="xs:int"/>
  </xs:sequence></xs:complexType>
  <xs:element name="createVM"><xs:complexType><xs:sequence>
    <xs:element name="Name" type="xs:string"/>
    <xs:element name="disk" type="p:Disk" minOccurs="0" maxOccurs="unbounded"/>
  </xs:sequence></xs:complexType></xs:element>
  <xs:element name="createVMResponse"><xs:complexType><xs:sequence>
    <xs:element name="VMIP" type="xs:string"/>
  </xs:sequence></xs:complexType></xs:element>
</xs:schema>`;

export function wsdl({ address = 'http://127.0.0.1:1/', oneWay = false, types = SCHEMA, soap = 'soap', style } = {}) {
  const part = style === 'rpc' ? '<part name="Name" type="xs:string"/>' : '<part name="in" element="p:createVM"/>';
  return `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/${soap}/"
    xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:p="urn:provider" targetNamespace="urn:provider">
  <types>${types}</types>
  <message name="In">${part}</message>
  <message name="Out"><part name="out" element="p:createVMResponse"/></message>
  <portType name="Provider"><operation name="createVM">
    <input message="p:In"/>${oneWay ? '' : '<output message="p:Out"/>'}
  </operation></portType>
  <binding name="Binding" type="p:Provider">
    <soap:binding style="${style ?? 'document'}" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="createVM"><soap:operation soapAction="urn:create"/>
      <input><soap:body use="literal"/></input>${oneWay ? '' : '<output><soap:body use="literal"/></output>'}
    </operation>
  </binding>
  <service name="Service"><port name="Port" binding="p:Binding"><soap:address location="${address}"/></port></service>
</definitions>`;
}

/** One node whose `create` is that artifact, and whose `address` is the application's output. */
export function yamlCsar(primary, extra = {}) {
  const create = { inputs: { Name: 'web' }, outputs: { VMIP: ['SELF', 'address'] }, implementation: { primary } };
  return {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    node_types: { Thing: { derived_from: 'tosca.nodes.Root', attributes: { address: { type: 'string' } } } },
    topology_template: {
      node_templates: { vm: { type: 'Thing', interfaces: { Standard: { operations: { create } } } } },
      outputs: { address: { value: { get_attribute: ['vm', 'address'] } } },
      ...extra,
    },
  };
}
