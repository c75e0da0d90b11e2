import { once } from 'node:events';
import { connect } from 'node:net';
import { OperationError } from '../src/hosts/operation-error.js';
import { type NodeInstance, nodeTemplate } from '../src/model/model.js';
import { messageOf } from '../src/tosca/diagnostics.js';
import { asText, own } from '../src/tosca/value.js';
import type { Attempt } from './attempt.js';
import { askLocation } from './location-steps.js';
import { chore } from './machines.js';
import { machineOf } from './placing.js';
import { reach } from './reach.js';

const CONNECT_MS = 5000;

/** The check of a node that has no script for it: a machine has to run a command, an endpoint has to accept. */
export async function probe(attempt: Attempt, node: NodeInstance): Promise<void> {
  const { context, subject, signal } = attempt;
  const machine = machineOf(context.working, node);
  if (machine === node) {
    if (node.location !== undefined) await askLocation(attempt, node, node.location);
    await chore((await reach(attempt, machine)).host, 'true', signal);
    return;
  }
  const attributes = subject.view.attributes(subject.defined);
  const place = machine ? { ...subject.view.attributes(machine), ...attributes } : attributes;
  const host = asText(own(place, 'public_address') ?? own(place, 'private_address'));
  for (const { name, types } of nodeTemplate(context.working, node).capabilities) {
    const port = Number(own(node.attributes, 'port') ?? own(attributes, `${name}.port`));
    const isTcp = asText(own(attributes, `${name}.protocol`)).toLowerCase() !== 'udp';
    if (!host || !port || !isTcp || !types.some((type) => type.endsWith('Endpoint'))) continue;
    const socket = connect({ host, port });
    await once(socket, 'connect', { signal: AbortSignal.any([signal, AbortSignal.timeout(CONNECT_MS)]) })
      .catch((cause: unknown) => {
        signal.throwIfAborted();
        throw new OperationError('unhealthy', `Nothing answers at ${host}:${port}: ${messageOf(cause)}`, { cause });
      })
      .finally(() => socket.destroy());
  }
}
