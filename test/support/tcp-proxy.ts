import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface TcpProxy {
  port: number;
  /** How many it has accepted, how many are open, and the most that were open at once. */
  connections: { total: number; open: number; peak: number };
  bytes: { up: number; down: number };
  /** While set, new connections are reset. */
  refusing: boolean;
  /** Cuts every open connection. */
  drop(): void;
  /** Cuts every open connection once clients have sent this many more bytes. */
  dropAfter(bytes: number): void;
  /** Passes on the next request that holds this text, and cuts every open connection in place of the reply. */
  dropReplyTo(text: string): void;
  close(): Promise<void>;
}

/** Forwards a free loopback port to `port`. `roundTripMs` is added, half in each direction. */
export async function startTcpProxy(target: {
  port: number;
  address?: string;
  roundTripMs?: number;
}): Promise<TcpProxy> {
  const { port, address = '127.0.0.1', roundTripMs = 0 } = target;
  const sockets = new Set<Socket>();
  let dropAt = Infinity;
  let unanswered: string | undefined;
  const later = (action: () => void) => (roundTripMs > 0 ? void setTimeout(action, roundTripMs / 2) : action());

  function forward(from: Socket, to: Socket, direction: 'up' | 'down') {
    sockets.add(from.setNoDelay(true));
    from.on('data', (chunk) => {
      proxy.bytes[direction] += chunk.length;
      if (unanswered && direction === 'up' && chunk.includes(unanswered)) {
        unanswered = undefined;
        to.removeAllListeners('data').once('data', () => proxy.drop());
      }
      if (proxy.bytes.up < dropAt) return later(() => to.write(chunk) || from.pause());
      dropAt = Infinity;
      proxy.drop();
    });
    to.on('drain', () => from.resume());
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      later(() => to.resume().end());
    });
  }

  const server = createServer((client) => {
    if (proxy.refusing) return void client.resetAndDestroy();
    const { connections } = proxy;
    connections.total++;
    connections.peak = Math.max(connections.peak, ++connections.open);
    client.on('close', () => connections.open--);
    const upstream = connect(port, address);
    forward(client, upstream, 'up');
    forward(upstream, client, 'down');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const proxy: TcpProxy = {
    port: (server.address() as AddressInfo).port,
    connections: { total: 0, open: 0, peak: 0 },
    bytes: { up: 0, down: 0 },
    refusing: false,
    drop() {
      for (const socket of sockets) socket.destroy();
    },
    dropAfter(bytes) {
      dropAt = proxy.bytes.up + bytes;
    },
    dropReplyTo(text) {
      unanswered = text;
    },
    async close() {
      proxy.drop();
      await once(server.close(), 'close');
    },
  };
  return proxy;
}
