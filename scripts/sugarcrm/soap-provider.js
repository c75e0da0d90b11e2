import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import soap from 'soap';
import { BadRequest } from './cloud.js';

/** Synchronous `createVM` and `terminateVM` at `/cloud`, described by `/cloud?wsdl`. */
export async function soapProvider(cloud) {
  const faulting = (operation) => (input, _callback, _headers, request) =>
    operation(input ?? {}, request).catch((error) => {
      const faultcode = error instanceof BadRequest ? 'soap:Client' : 'soap:Server';
      throw { Fault: { faultcode, faultstring: error.message, statusCode: 500 } };
    });
  const operations = {
    createVM: faulting(async ({ VMName }, { headers }) => {
      const machine = cloud.create(VMName, headers['idempotency-key']);
      await machine.booted;
      if (machine.error) throw new Error(machine.error);
      const { address, user, privateKey } = machine.login;
      return { VMInstanceID: machine.id, VMIP: address, VMUserName: user, VMPrivateKey: privateKey };
    }),
    terminateVM: faulting(async ({ VMInstanceID }) => ({ Existed: await cloud.remove(VMInstanceID) })),
  };

  const xml = await readFile(join(import.meta.dirname, 'cloud.wsdl'), 'utf8');
  const server = createServer((_request, response) => response.writeHead(404).end());
  const service = await new Promise((resolve, reject) => {
    const callback = (error, ready) => (error ? reject(error) : resolve(ready));
    const services = { CloudService: { CloudPort: operations } };
    soap.listen(server, { path: '/cloud', xml, services, suppressStack: true, callback });
  });
  service.authorizeConnection = (request, response) => {
    const admitted = request.method === 'GET' || cloud.admits(request);
    if (!admitted) response.statusCode = 401;
    return admitted;
  };
  return server;
}
