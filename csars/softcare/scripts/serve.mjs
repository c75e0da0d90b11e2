// The process of one service: serves the handler in code/app.mjs, from the instance's folder.
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSocketServer, isIPv6 } from 'node:net';
import { pathToFileURL } from 'node:url';
import { call } from './targets.mjs';

const { BIND_ADDRESS, PUBLIC_ADDRESS, FIXED_PORT } = process.env;
const { handle } = await import(pathToFileURL('code/app.mjs').href);

let inFlight = 0;
const server = createServer((request, response) => {
  inFlight++;
  response.on('close', () => inFlight--);
  // A connection kept open could be closed by a stop just as the caller sends on it.
  response.setHeader('connection', 'close');
  if (request.url === '/health') response.end('ok');
  else handle(request, response, call).catch((error) => response.writeHead(502).end(error.message));
});
const listen = (port) => once(server.listen(port, BIND_ADDRESS), 'listening');
const urlAt = (address) => `http://${isIPv6(address) ? `[${address}]` : address}:${server.address().port}`;

if (Number(FIXED_PORT) > 0) await listen(Number(FIXED_PORT));
else await listen(existsSync('url') ? Number(new URL(readFileSync('url', 'utf8')).port) : 0).catch(() => listen(0));

process.on('SIGTERM', () => {
  server.close(() => process.exit());
  // Browsers open spare connections and never use them, which would keep the server from closing.
  setInterval(() => inFlight === 0 && process.exit(), 250);
});
writeFileSync('pid', String(process.pid));
writeFileSync('url', urlAt(BIND_ADDRESS));
rmSync('lifeline.sock', { force: true });
await once(createSocketServer().listen('lifeline.sock'), 'listening');
process.send({ port: server.address().port, url: urlAt(PUBLIC_ADDRESS) });
