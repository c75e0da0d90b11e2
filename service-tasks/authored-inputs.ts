import { valueSoFar } from '../src/model/views.js';
import type { NodeView, Operation, RelationshipView, Scope } from '../src/tosca/topology.js';
import type { Values } from '../src/tosca/value.js';

const NOTHING_RAN = { attribute: () => undefined, outputsOf: () => undefined };

/** An operation's inputs as they would be if no operation had ever given an output. */
export function authoredInputs({ inputs }: Operation, scope: Scope): Values {
  const { self } = scope;
  const authored: Scope = {
    inputs: scope.inputs,
    self: self && ('host' in self ? bareNode(self) : bareRelationship(self)),
    instancesOf: (name) => scope.instancesOf(name).map(bareNode),
  };
  return Object.fromEntries(inputs.map(({ name, value }) => [name, valueSoFar(value, authored)]));
}

function bareNode(node: NodeView): NodeView {
  return {
    ...NOTHING_RAN,
    template: node.template,
    id: node.id,
    index: node.index,
    host() {
      const host = node.host();
      return host && bareNode(host);
    },
    outgoing: () => node.outgoing().map(bareRelationship),
    incoming: () => node.incoming().map(bareRelationship),
  };
}

function bareRelationship(relationship: RelationshipView): RelationshipView {
  return {
    ...NOTHING_RAN,
    template: relationship.template,
    id: relationship.id,
    source: () => bareNode(relationship.source()),
    target: () => bareNode(relationship.target()),
  };
}
