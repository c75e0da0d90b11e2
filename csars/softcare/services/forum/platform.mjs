// The entry point on a platform such as Cloud Foundry, where no script runs and the database's URL is a variable.
import { createServer } from 'node:http';
import { handle } from './app.mjs';

const { PORT, TARGET_URL } = process.env;
const call = (_api, options) => fetch(TARGET_URL, options);

const server = createServer((request, response) => {
  handle(request, response, call).catch((error) => response.writeHead(502).end(error.message));
});
server.listen(Number(PORT));
process.on('SIGTERM', () => server.close(() => process.exit()));
