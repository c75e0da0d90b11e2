// Stands in for ZooKeeper, Nimbus or a supervisor. None of them processes streams: they only find each other.
// ZooKeeper keeps the list of members, and the others join it and show it.
import { once } from 'node:events';
import { closeSync, readFileSync, writeSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const { TOPOPLAN_NODE: role, TOPOPLAN_INSTANCE: name, ADDRESS } = process.env;
const members = new Set();

function peer(key) {
  const url = new RegExp(`^${key}: (.+)`, 'm').exec(readFileSync('storm.yaml', 'utf8'))?.[1];
  if (!url) throw new Error(`storm.yaml does not say where ${key} is.`);
  return url;
}

const tellZooKeeper = (path) => fetch(`${peer('zookeeper')}${path}`, { method: 'POST', body: name });

async function answer(request, response) {
  const sender = await text(request);
  if (request.url === '/stop' && sender === name) {
    if (role !== 'zookeeper') await tellZooKeeper('/leave').catch(console.error);
    process.exit();
  }
  if (role !== 'zookeeper') return response.end(await (await fetch(peer('zookeeper'))).text());
  if (request.url === '/join') members.add(sender);
  if (request.url === '/leave') members.delete(sender);
  response.end(JSON.stringify({ members: [...members].toSorted((a, b) => a.localeCompare(b)) }));
}

async function serve() {
  if (role === 'supervisor') await fetch(peer('nimbus'));
  if (role !== 'zookeeper') await tellZooKeeper('/join');
  const server = createServer((request, response) => {
    answer(request, response).catch((error) => response.writeHead(502).end(error.message));
  });
  await once(server.listen(0, ADDRESS), 'listening');
  writeSync(3, `http://${ADDRESS}:${server.address().port}`);
  closeSync(3);
}

const [command, url] = process.argv.slice(2);
// The request ends without an answer when the daemon exits, or if it is gone already.
if (command === 'stop') await fetch(`${url}/stop`, { method: 'POST', body: name }).catch(() => {});
else await serve();
