// A list of records in one file. GET reads them all, POST adds one.
import { closeSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';

const FILE = 'records.json';

/** Synchronous, so that writes cannot interleave, and on disk before it returns. */
function add(record) {
  const records = [...JSON.parse(readFileSync(FILE, 'utf8')), record];
  writeFileSync(`${FILE}.new`, JSON.stringify(records), { flush: true });
  renameSync(`${FILE}.new`, FILE);
  const folder = openSync('.', 'r');
  fsyncSync(folder);
  closeSync(folder);
}

export async function handle(request, response) {
  if (request.method !== 'POST') return response.end(readFileSync(FILE));
  add(await json(request));
  response.writeHead(201).end();
}
