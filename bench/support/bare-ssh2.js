// The floor: one connection per host and one exec per operation, with nothing checked and nothing stored.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import ssh2 from 'ssh2';

const { hosts, username, keyFile, operations, trace } = JSON.parse(process.argv[2]);
const privateKey = readFileSync(keyFile);

await Promise.all(
  hosts.map(async ({ host, port }, index) => {
    const client = new ssh2.Client().connect({ host, port, username, privateKey }).setNoDelay(true);
    await once(client, 'ready');
    for (let operation = 0; operation < operations; operation++) {
      await new Promise((resolve, reject) => {
        client.exec(`echo ${index}.${operation} >> ${trace}`, (error, stream) =>
          error ? reject(error) : stream.on('close', resolve).resume(),
        );
      });
    }
    client.end();
  }),
);
