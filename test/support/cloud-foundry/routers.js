import { createServer as createHttpServer, request as httpRequest } from 'node:http';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

/** The HTTP router hears of a running instance only after a while. */
const REGISTRATION_MS = 300;

/** Routes by the Host header. `instanceAt` gives the running instance behind a host name. */
export function httpRouter(instanceAt) {
  return createHttpServer((request, response) => {
    const { method, url: path, headers } = request;
    const fail = (status, reason) => response.writeHead(status, { 'x-cf-routererror': reason }).end();
    const instance = instanceAt(headers.host.split(':')[0]);
    if (!instance || Date.now() < instance.since + REGISTRATION_MS) return void fail(404, 'unknown_route');
    const onward = httpRequest({ host: '127.0.0.1', port: instance.port, method, path, headers, agent: false });
    onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    onward.on('error', () => (response.headersSent ? response.destroy() : fail(502, 'endpoint_failure')));
    request.pipe(onward);
  });
}

/** The port of one TCP route. It accepts whether or not anything runs behind it. */
export function tcpRouter(runningInstance) {
  return createServer({ allowHalfOpen: true }, (client) => {
    const instance = runningInstance();
    if (!instance) return void client.destroy();
    pipeline(client, connect({ host: '127.0.0.1', port: instance.port, allowHalfOpen: true }), client, () => {});
  });
}
