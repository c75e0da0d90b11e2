import { randomInt } from 'node:crypto';
import { ip, unshare } from './namespaces.js';

const LAST_HOST = 254;

/** A switch in a namespace of its own, with one cable to this machine. Nothing on it has a route to anywhere else. */
export async function openNetwork() {
  const prefix = await freePrefix();
  const uplink = `sugar${randomInt(1e9)}`;
  const { pid, end } = await unshare(['--net'], ['sh', '-c', 'echo ready; exec cat']);

  async function cable(port, name, address, owner) {
    await ip(`link add ${name} type veth peer name ${port} netns ${pid}`, owner);
    await ip(`link set ${port} master switch up`, pid);
    await ip(`address add ${address}/24 dev ${name}`, owner);
    await ip(`link set ${name} up`, owner);
  }

  try {
    await ip('link add switch up type bridge', pid);
    await cable('uplink', uplink, `${prefix}.1`);
  } catch (error) {
    await end();
    throw error;
  }

  let last = 1;
  return {
    /** Connects a process's namespace. No address is given twice, since clients remember host keys by address. */
    async connect(owner) {
      if (last === LAST_HOST) throw new Error('The network has no addresses left. Start the providers again.');
      const host = ++last;
      await ip('link set lo up', owner);
      await cable(`port${host}`, 'eth0', `${prefix}.${host}`, owner);
      return `${prefix}.${host}`;
    },
    async close() {
      // The kernel would remove it too, but some time later.
      await ip(`link delete ${uplink}`).finally(end);
    },
  };
}

/** From 198.18.0.0/15, which is set aside for tests. */
async function freePrefix() {
  for (let tries = 0; tries < 20; tries++) {
    const prefix = `198.${18 + randomInt(2)}.${randomInt(256)}`;
    const routes = JSON.parse(await ip(`-json route show to match ${prefix}.1`));
    if (routes.every(({ dst }) => dst === 'default')) return prefix;
  }
  throw new Error('This machine already routes 198.18.0.0/15, which the example needs. Leave the VPN that does so.');
}
