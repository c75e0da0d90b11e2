import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { openCloud } from './cloud.js';
import { openNetwork } from './network.js';
import { downloadPackages } from './packages.js';
import { restProvider } from './rest-provider.js';
import { soapProvider } from './soap-provider.js';

const NEEDED = { 'openssh-server': '/usr/sbin/sshd', iproute2: '/bin/ip', 'ansible-core': '/usr/bin/ansible-playbook' };

/** Starts both providers on loopback. `inputs` are what the CSAR needs to reach them. */
export async function startProviders() {
  checkMachine();
  await downloadPackages();
  const network = await openNetwork();
  const clouds = { soap: openCloud(network), rest: openCloud(network) };
  const servers = [await soapProvider(clouds.soap), restProvider(clouds.rest)];
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const [soapUrl, restUrl] = servers.map((server) => `http://127.0.0.1:${server.address().port}`);
  return {
    clouds,
    inputs: {
      SoapEndpoint: `${soapUrl}/cloud`,
      SoapToken: clouds.soap.token,
      RestEndpoint: restUrl,
      RestToken: clouds.rest.token,
    },
    async close() {
      for (const server of servers) server.close().closeAllConnections();
      await Promise.all([clouds.soap.close(), clouds.rest.close()]);
      await network.close();
    },
  };
}

function checkMachine() {
  if (!existsSync('/etc/debian_version')) throw new Error('The example installs Debian packages. Run it on Debian.');
  if (process.getuid() !== 0) throw new Error('The example makes namespaces and mounts. Run it as root.');
  const missing = Object.keys(NEEDED).filter((name) => !existsSync(NEEDED[name]));
  if (missing.length > 0) throw new Error(`The example needs more packages. Run: apt-get install ${missing.join(' ')}`);
  const apart = ['/etc', '/usr', '/var'].find((folder) => statSync(folder).dev !== statSync('/').dev);
  if (apart) throw new Error(`The example lays an overlay over /, which does not show ${apart}: a separate mount.`);
}
