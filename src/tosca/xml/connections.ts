import type { Operation } from '../topology.js';
import { plainName, setting } from './names.js';
import { bindToLink } from './parameters.js';
import type { Reading } from './reading.js';
import type { End } from './roles.js';
import type { Stacks } from './stacks.js';
import type { Link } from './templates.js';
import { childrenAt } from './xml-tree.js';

/** Binds a relationship's own operations, and adds the `connectTo` of its ends. Call it before binding the nodes. */
export function completeLink(link: Link, stacks: Stacks, reading: Reading): void {
  const { relationship } = link;
  const operations = relationship.operations.map((operation) =>
    bindToLink(operation, link, operation.implementations[0]?.runsOn === 'target' ? 'target' : 'source', stacks),
  );
  if (relationship.types.some((type) => /^connects[-_]?to$/i.test(plainName(type)))) {
    for (const end of ['source', 'target'] as const) {
      const connect = connectAt(end, link, stacks, reading);
      const rival = operations.find(({ role }) => role === connect?.role);
      if (!connect || rival?.implementations[0]) continue;
      delete rival?.role;
      operations.push(connect);
    }
  }

  // Plans name an operation by its interface, which both ends may have declared alike.
  const taken = new Set<string>();
  for (const operation of operations) {
    if (taken.has(`${operation.interface}\0${operation.name}`)) operation.interface += '/target';
    taken.add(`${operation.interface}\0${operation.name}`);
  }
  relationship.operations = operations;
}

/** The first `connectTo` of the node at `end` that is meant for this connection and whose inputs can be found. */
function connectAt(end: End, link: Link, stacks: Stacks, { types, diagnostics }: Reading): Operation | undefined {
  const node = link[end];
  const otherTypes = link[end === 'source' ? 'target' : 'source'].types.map(plainName);
  const candidates = node.operations
    .filter((operation) => {
      if (operation.name !== 'connectTo' || operation.implementations.length === 0) return false;
      const [, side = end, type] = /\/(source|target)(?:\/([^/]+))?$/.exec(operation.interface) ?? [];
      return side === end && (type === undefined || otherTypes.includes(type));
    })
    .map((operation) => bindToLink(operation, link, end, stacks));
  const lacking = ({ inputs }: Operation) => inputs.filter(({ required, value }) => required && !value);
  const chosen = candidates.find((operation) => lacking(operation).length === 0);

  if (!chosen) {
    // A target's connectTo is usually meant for the connections that it makes itself.
    if (end === 'source' && candidates[0]) {
      const names = lacking(candidates[0]).map(({ name }) => name);
      const message = `connectTo of "${node.name}" is not run for "${link.relationship.name}": neither end has ${names.join(', ')}. Add such properties, or make the inputs optional.`;
      diagnostics.warning('connect-not-run', message, link.element.at);
    }
    return undefined;
  }
  const interrupts = !types
    .lineageOf('NodeType', node.types[0] ?? '')
    .elements.flatMap((type) => childrenAt(type, 'Interfaces', 'Interface'))
    .some((declared) => setting(declared, 'name')?.endsWith('/nonInterruptive'));
  return {
    ...chosen,
    role: end === 'source' ? 'add_target' : 'add_source',
    implementations: chosen.implementations.map((implementation) => ({ ...implementation, runsOn: end })),
    ...(interrupts && { interrupts }),
  };
}
