import type { Operation, OperationInput, Topology } from '../tosca/topology.js';
import { TOPOLOGY, topologyOperations } from './bind/topology-operations.js';
import { formatRef } from './operation-ref.js';

interface Target {
  name: string;
  operations: Operation[];
}

const camunda8Schema = 'https://unpkg.com/@camunda/zeebe-element-templates-json-schema/resources/schema.json';
const camunda7Schema = 'https://unpkg.com/@camunda/element-templates-json-schema/resources/schema.json';

/** Camunda Modeler templates for the operations that an application implements, and for the built-in ones. */
export function elementTemplates(topology: Topology, flavour: 'camunda7' | 'camunda8'): object[] {
  const templates = [...topology.nodes, ...topology.relationships];
  const targets: Target[] = templates
    .map(({ name, operations }) => ({ name, operations: operations.filter(doesSomething) }))
    .filter(({ operations }) => operations.length > 0);
  if (templates.every(({ name }) => name !== TOPOLOGY))
    targets.push({ name: TOPOLOGY, operations: topologyOperations });
  if (flavour === 'camunda8') return [camunda8Template(topology.name, targets)];
  return targets.flatMap((target) => camunda7Templates(topology.name, target));
}

function doesSomething({ implementations, provisions }: Operation): boolean {
  return implementations.length > 0 || provisions === true;
}

/** The choice of node decides which operations are offered, and the choice of operation which inputs. */
function camunda8Template(application: string, targets: Target[]): object {
  // Only the modeler reads what this stores: the operation's value names the node again.
  const node = {
    ...dropDown(
      'Node',
      targets.map(({ name }) => ({ name, value: name })),
    ),
    id: 'node',
    binding: { type: 'zeebe:property', name: 'node' },
  };
  const fields = targets.flatMap((target, index) => {
    const id = `operation-${index}`;
    const inputs = target.operations.flatMap((operation) =>
      operation.inputs.map((input) => ({
        ...inputField('zeebe:input', input),
        feel: 'optional',
        optional: true,
        condition: { property: id, equals: refTo(target, operation) },
      })),
    );
    return [{ ...operationChoice(target), id, condition: { property: 'node', equals: target.name } }, ...inputs];
  });
  return template(camunda8Schema, `topoplan.camunda8.${application}`, `${application}: operation`, [node, ...fields]);
}

/**
 * These have no conditions, and a field left empty would pass empty text. So each node has a template of its own,
 * whose inputs go in the modeler's usual list, and so has each operation whose inputs the plan must give.
 */
function camunda7Templates(application: string, target: Target): object[] {
  const id = `topoplan.camunda7.${application}.${target.name}`;
  const title = `${application}: ${target.name}`;
  const general = template(camunda7Schema, id, title, [operationChoice(target)]);
  const special = target.operations.flatMap((operation) => {
    const fields = operation.inputs
      .filter(({ required, value }) => required && !value)
      .map((input) => ({ ...inputField('camunda:inputParameter', input), constraints: { notEmpty: true } }));
    if (fields.length === 0) return [];
    const properties = [operationChoice({ ...target, operations: [operation] }), ...fields];
    return [
      template(
        camunda7Schema,
        `${id}.${operation.interface}.${operation.name}`,
        `${title}.${operation.name}`,
        properties,
      ),
    ];
  });
  return [general, ...special].map((entry) => ({ ...entry, entriesVisible: true }));
}

function template($schema: string, id: string, name: string, properties: object[]): object {
  const groups = [
    { id: 'operation', label: 'Operation' },
    { id: 'inputs', label: 'Inputs' },
  ];
  return {
    $schema,
    id,
    name,
    appliesTo: ['bpmn:Task'],
    elementType: { value: 'bpmn:ServiceTask' },
    groups,
    properties,
  };
}

function operationChoice(target: Target): object {
  const choices = target.operations.map((operation) => {
    const isUnique = target.operations.every((other) => other === operation || other.name !== operation.name);
    return {
      name: isUnique ? operation.name : `${operation.name} (${operation.interface})`,
      value: refTo(target, operation),
    };
  });
  return { ...dropDown('Operation', choices), binding: { type: 'property', name: 'implementation' } };
}

function refTo({ name }: Target, operation: Operation): string {
  return formatRef({ target: name, interface: operation.interface, operation: operation.name });
}

function dropDown(label: string, choices: { name: string; value: string }[]): object {
  return { label, type: 'Dropdown', group: 'operation', choices, value: choices[0]?.value };
}

/** The model's value is not filled in: it may be a secret, and a copy in the plan would go stale. */
function inputField(bindingType: string, { name, type, required, value }: OperationInput): object {
  const description = `${value ? 'From the model if left empty' : required ? 'Required' : 'Optional'} (${type.base}).`;
  return { label: name, description, type: 'String', group: 'inputs', binding: { type: bindingType, name } };
}
