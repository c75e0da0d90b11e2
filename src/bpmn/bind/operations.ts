import type { OperationRef } from '../../planning/step-graph.js';
import type { Operation, Template } from '../../tosca/topology.js';
import { type Catalog, findOperation, fold } from '../catalog.js';
import { describe, extensions, textOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import { looksLikeRef, parseRef, splitInstance } from '../operation-ref.js';
import type { BindingContext } from './binding-context.js';
import { TOPOLOGY, targetsTopology, topologyOperations } from './topology-operations.js';

export interface NamedOperation {
  /** With the declared names, however the plan spelt them. */
  ref: OperationRef;
  operation: Operation;
  /** Absent for a topology management task. */
  template?: Template;
}

type Attempt = NamedOperation | { code: string; problem: string };

/** A label is split in every possible place, so its length is bounded. */
export const MAX_LABEL_LENGTH = 400;

const REMEDY = 'Label it "Node.operation", or set implementation="tosca:Node/Interface/operation".';

/** The operation that a task names by attribute, by Camunda topic or job type, or else by its label. */
export function bindOperation(task: BpmnElement, { file, catalog }: BindingContext): NamedOperation | undefined {
  const attempt = fromText(attributeOf(task) ?? task.name ?? '', catalog);
  if (!('problem' in attempt)) return attempt;
  file.error(attempt.code, `The ${describe(task)} names no operation. ${attempt.problem}`, task);
  return undefined;
}

/** `##WebService`, or a topic of one word such as `tosca`, is there to satisfy a modeler and names nothing. */
function attributeOf(task: BpmnElement): string | undefined {
  const [definition] = extensions(task, 'zeebe:taskDefinition');
  return [textOf(task, 'implementation'), textOf(task, 'camunda:topic'), textOf(definition, 'type')].find(
    (text) => text !== undefined && /[./:\s]/.test(text),
  );
}

function fromText(text: string, catalog: Catalog): Attempt {
  if (looksLikeRef(text)) {
    const ref = parseRef(text);
    if (ref) return resolve(ref, catalog);
    return { code: 'bad-reference', problem: `"${text}" is not of the form tosca:Node/Interface/operation.` };
  }
  if (text.length > MAX_LABEL_LENGTH) return { code: 'unbound-task', problem: REMEDY };
  const attempt = fromLabel(text.replace(/\s+/g, ' ').trim(), catalog);
  if (!('problem' in attempt) || !text.includes('\n')) return attempt;
  // A narrow box makes people break a long name in the middle.
  const joined = fromLabel(text.replace(/\s*\n\s*/g, ''), catalog);
  return 'problem' in joined ? attempt : joined;
}

function resolve(ref: OperationRef, catalog: Catalog): Attempt {
  const template = catalog.template(ref.target);
  if (!template && !targetsTopology(ref, catalog)) {
    return { code: 'unknown-node', problem: catalog.unknownNode(ref.target) };
  }
  const owner = template ?? { name: TOPOLOGY, operations: topologyOperations };
  const found = findOperation(owner, ref.interface, ref.operation);
  if ('problem' in found) return { code: 'unknown-operation', problem: found.problem };
  const { operation } = found;
  return { ref: { ...ref, interface: operation.interface, operation: operation.name }, operation, template };
}

function fromLabel(label: string, catalog: Catalog): Attempt {
  const readings = readingsOf(label);
  const attempts = readings.flatMap((ref) => {
    const target = catalog.lookUp(ref.target)?.name ?? (fold(ref.target) === fold(TOPOLOGY) ? TOPOLOGY : undefined);
    return target === undefined ? [] : [resolve({ ...ref, target }, catalog)];
  });
  const [match, ...others] = attempts.filter((attempt): attempt is NamedOperation => !('problem' in attempt));
  const rival = others.find(({ operation, template }) => operation !== match?.operation || template !== match.template);
  if (match && rival) {
    const meanings = [match, rival].map(({ ref }) => `"${ref.operation}" of "${ref.target}"`).join(' or ');
    return { code: 'ambiguous-label', problem: `It could mean ${meanings}. Set its implementation attribute.` };
  }
  const closest = match ?? attempts.at(-1);
  if (closest) return closest;
  const [likeliest] = readings;
  if (!likeliest) return { code: 'unbound-task', problem: REMEDY };
  return { code: 'unknown-node', problem: `${catalog.unknownNode(likeliest.target)} ${REMEDY}` };
}

/** Names may hold dots and spaces themselves, so every split is a possible reading. */
function readingsOf(label: string): OperationRef[] {
  const readings: OperationRef[] = [];
  for (const [node, rest] of splits(label, './')) {
    const named = splitInstance(node);
    readings.push({ ...named, operation: rest });
    const qualified = splits(rest, './').at(-1);
    if (qualified) readings.push({ ...named, interface: qualified[0], operation: qualified[1] });
  }
  for (const [operation, node] of splits(label, ' ')) readings.push({ ...splitInstance(node), operation });
  return readings;
}

/** Each way to cut the text in two at one of the separators. */
export function splits(text: string, separators: string): [string, string][] {
  return text
    .split('')
    .flatMap((character, index): [string, string][] =>
      separators.includes(character) ? [[text.slice(0, index).trim(), text.slice(index + 1).trim()]] : [],
    )
    .filter(([before, after]) => before !== '' && after !== '');
}
