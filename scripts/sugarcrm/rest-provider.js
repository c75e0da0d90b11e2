import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { BadRequest } from './cloud.js';

/** `POST /machines` answers 202, and the machine is polled until its state is `running` or `failed`. */
export function restProvider(cloud) {
  return createServer((request, response) => {
    answer(cloud, request)
      .catch((error) => ({ status: error instanceof BadRequest ? 400 : 500, body: { error: error.message } }))
      .then(({ status, headers, body }) => {
        response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
      })
      .catch((error) => response.destroy(error));
  });
}

async function answer(cloud, request) {
  if (!cloud.admits(request)) return { status: 401, body: { error: 'The token is wrong or missing.' } };
  const call = `${request.method} ${request.url}`;
  if (call === 'POST /machines') {
    const body = await json(request).catch(() => Promise.reject(new BadRequest('The body is not JSON.')));
    const machine = cloud.create(body?.name, request.headers['idempotency-key']);
    return { status: 202, headers: { location: `/machines/${machine.id}` }, body: described(machine) };
  }
  const [, method, id] = /^(GET|DELETE) \/machines\/([\w-]+)$/.exec(call) ?? [];
  if (method === 'GET' && cloud.get(id)) return { status: 200, body: described(cloud.get(id)) };
  if (method === 'DELETE' && (await cloud.remove(id))) return { status: 204 };
  return { status: 404, body: { error: 'There is no such machine or call.' } };
}

function described({ id, name, login, error }) {
  return { id, name, state: login ? 'running' : error ? 'failed' : 'booting', login, error };
}
