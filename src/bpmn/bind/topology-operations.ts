import type { OperationRef } from '../../planning/step-graph.js';
import type { Operation, OperationInput } from '../../tosca/topology.js';
import type { Catalog } from '../catalog.js';

/** The target of topology management tasks, unless a node has this name. */
export const TOPOLOGY = 'Topology';

const text = (name: string, required = true): OperationInput => ({ name, type: { base: 'string' }, required });

function builtIn(name: string, description: string, inputs: OperationInput[], outputs: string[] = []): Operation {
  const declared = outputs.map((output) => ({ name: output }));
  return { interface: 'Management', name, description, inputs, outputs: declared, implementations: [] };
}

/** The built-in operations of the whole application. */
export const topologyOperations: Operation[] = [
  builtIn('scale', 'Sets the number of instances of a node', [
    text('node'),
    { name: 'count', type: { base: 'integer' }, required: true },
  ]),
  builtIn('migrate', 'Moves a node to another location', [text('node'), text('location'), text('strategy', false)]),
  builtIn('heal', 'Checks every node and repairs those that fail', []),
  builtIn('instances', 'Lists the instances of a node', [text('node')], ['instances']),
];

export function targetsTopology(ref: OperationRef, catalog: Catalog): boolean {
  return ref.target === TOPOLOGY && !catalog.template(TOPOLOGY);
}
