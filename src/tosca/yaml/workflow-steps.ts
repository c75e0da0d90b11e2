/** The steps of an imperative workflow. */
import { append } from '../collections.js';
import { suggestion } from '../diagnostics.js';
import { BRINGING_UP } from '../roles.js';
import type { NodeTemplate, Operation, RelationshipTemplate, Role, Template } from '../topology.js';
import type { Activity, Track, Workflow, WorkflowStep } from '../workflow.js';
import type { Reading } from './drafts.js';
import { checkKeys, child, entriesOf, itemsOf, namedItemsOf, pick, textOf, unknown } from './shape.js';
import { error, keyOf, looseness, positionOf, type YamlNode } from './tree.js';
import { WorkflowValues } from './workflow-values.js';

export interface Targets {
  nodes: NodeTemplate[];
  relationships: RelationshipTemplate[];
  membersOf(target: string): NodeTemplate[] | undefined;
}

const STATES =
  'initial creating created configuring configured starting started stopping stopped deleting deleted error'.split(' ');
const ACTIVITIES = ['call_operation', 'set_state', 'inline', 'delegate'];

const UP: Role[] = [...BRINGING_UP, 'add_target', 'add_source'];
const DOWN: Role[] = ['remove_target', 'remove_source', 'stop', 'delete'];
const DELEGATED = new Map([
  ['deploy', UP],
  ['install', UP],
  ['undeploy', DOWN],
  ['uninstall', DOWN],
]);
/** The roles that a relationship plays in the lifecycle of its target. */
const AT_TARGET = /_configure_target$|^remove_source$/;

const linksByEnd = new WeakMap<object, Map<string, RelationshipTemplate[]>>();

export class StepReader {
  readonly #reading: Reading;
  readonly #targets: Targets;
  readonly #workflows: ReadonlyMap<string, YamlNode>;
  readonly #obstacles: Workflow['obstacles'] = [];
  readonly #values: WorkflowValues;

  constructor(reading: Reading, targets: Targets, workflows: ReadonlyMap<string, YamlNode>) {
    this.#reading = reading;
    this.#targets = targets;
    this.#workflows = workflows;
    this.#values = new WorkflowValues(reading, targets, (at, message) => this.#obstruct(at, message));
  }

  read(body: YamlNode): Workflow {
    const bodies = entriesOf(child(body, 'steps'));
    const handlers = new Set([...bodies.values()].flatMap((step) => this.#successors(step, 'on_failure', bodies)));
    for (const name of handlers)
      for (const next of this.#successors(bodies.get(name), 'on_success', bodies)) handlers.add(next);
    const steps = [...bodies].map(([name, step]): WorkflowStep => {
      checkKeys(step, 'step');
      return {
        name,
        tracks: this.#tracks(step, handlers.has(name)),
        onSuccess: this.#successors(step, 'on_success', bodies),
        onFailure: this.#successors(step, 'on_failure', bodies),
      };
    });
    const circular = bodies.get(stepInCycle(steps) ?? '');
    if (circular)
      error(
        keyOf(circular),
        'dependency-cycle',
        'This step waits for steps that follow each other in a circle. Break it.',
      );
    return {
      obstacles: this.#obstacles,
      precondition: this.#values.precondition(body),
      steps,
      outputs: this.#values.outputs(body),
    };
  }

  #obstruct(at: YamlNode, message: string): undefined {
    this.#obstacles.push({ message, at: positionOf(at) });
  }

  #successors(step: YamlNode | undefined, key: string, bodies: ReadonlyMap<string, YamlNode>): string[] {
    const list = child(step, key);
    const names = (list?.kind === 'scalar' ? [list] : itemsOf(list)).flatMap((item) => {
      const name = textOf(item) ?? '';
      return bodies.has(name) ? name : (unknown(item, 'step', name, bodies.keys()) ?? []);
    });
    return [...new Set(names)];
  }

  #linksOf(node: string): RelationshipTemplate[] {
    const { relationships } = this.#targets;
    const index = linksByEnd.get(relationships) ?? new Map<string, RelationshipTemplate[]>();
    if (index.size === 0)
      for (const link of relationships) for (const end of new Set([link.source, link.target])) append(index, end, link);
    linksByEnd.set(relationships, index);
    return index.get(node) ?? [];
  }

  #tracks(step: YamlNode, isHandler: boolean): Track[] {
    const target = child(step, 'target');
    const name = textOf(target) ?? '';
    const activities = namedItemsOf(child(step, 'activities'));
    // Alien4Cloud gives no target to a step that only inlines.
    if (!target && activities.every(([kind]) => kind === 'inline')) {
      return [{ activities: activities.flatMap(([, node]) => this.#inline(node, undefined)) }];
    }
    if (!target) return error(keyOf(step), 'missing-key', 'A step needs a "target": a node or a group.') ?? [];
    const members = this.#targets.membersOf(name);
    if (!members)
      return this.#reading.nodes.has(name) ? [] : (unknown(target, 'node', name, this.#reading.nodes.keys()) ?? []);
    const requirement = child(step, 'target_relationship');
    const subjects = members.flatMap((node): Template[] => {
      if (!requirement) return [node];
      const outgoing = this.#linksOf(node.name).filter(({ source }) => source === node.name);
      const links = outgoing.filter((link) => link.requirement === textOf(requirement));
      if (links.length === 0)
        unknown(
          requirement,
          'relationship',
          textOf(requirement) ?? '',
          outgoing.map((link) => link.requirement ?? ''),
          node.name,
        );
      return links;
    });
    return subjects.map((subject) => ({
      filter: this.#values.filter(child(step, 'filter'), subject),
      activities: activities.flatMap(([kind, node]) => {
        if (kind === 'call_operation') return this.#call(node, subject, child(step, 'operation_host'));
        if (kind === 'delegate') return this.#delegate(node, subject);
        if (kind === 'inline') return this.#inline(node, subject);
        if (kind === 'set_state') this.#checkState(node, isHandler);
        else unknown(keyOf(node), 'activity', kind, ACTIVITIES);
        return [];
      }),
    }));
  }

  /** A node's state follows from the operations that ran on it, so there is nothing to do. */
  #checkState(node: YamlNode, isHandler: boolean): void {
    const state = textOf(node) ?? '';
    if (!STATES.includes(state)) {
      looseness(
        node,
        'unknown-state',
        `There is no state "${state}".${suggestion(state, STATES) || ' Remove the activity.'}`,
      );
    }
    if (state === 'error' && !isHandler)
      this.#obstruct(node, 'Only a failed operation sets the state "error". Let one fail.');
  }

  #inline(node: YamlNode, subject: Template | undefined): Activity[] {
    const reference = pick([node], 'workflow', 'workflow') ?? node;
    const name = textOf(reference) ?? '';
    if (!this.#workflows.has(name)) return unknown(reference, 'workflow', name, this.#workflows.keys()) ?? [];
    return [{ kind: 'workflow', name, inputs: this.#values.inputs(node, subject) }];
  }

  #delegate(node: YamlNode, subject: Template): Activity[] {
    const roles = DELEGATED.get(textOf(pick([node], 'workflow', 'workflow')) ?? '');
    if (!roles || child(node, 'inputs')) {
      return (
        this.#obstruct(node, 'Only "deploy" and "undeploy" can be delegated, without inputs. Call the operations.') ??
        []
      );
    }
    return roles.flatMap((role) => {
      const end = AT_TARGET.test(role) ? 'target' : 'source';
      return [subject, ...this.#linksOf(subject.name).filter((link) => link[end] === subject.name)].flatMap(
        (template) => {
          const operation = template.operations.find((candidate) => candidate.role === role);
          return operation ? activityOf(template, operation, []) : [];
        },
      );
    });
  }

  #call(node: YamlNode, subject: Template, host: YamlNode | undefined): Activity[] {
    const reference = pick([node], 'operation', 'operation') ?? node;
    const text = textOf(reference) ?? '';
    const [written, name] = [text.slice(0, Math.max(0, text.lastIndexOf('.'))), text.slice(text.lastIndexOf('.') + 1)];
    const type = this.#reading.types.find('interface', written, node.file)?.name ?? written;
    const namesakes = subject.operations.filter((candidate) => candidate.name === name);
    const operation =
      namesakes.find((candidate) => candidate.interface === written) ??
      namesakes.find((candidate) =>
        written === ''
          ? namesakes.length === 1
          : `.${type}`.toLowerCase().endsWith(`.${candidate.interface}`.toLowerCase()),
      );
    if (!operation) {
      return (
        unknown(
          reference,
          'operation',
          text,
          subject.operations.map((one) => `${one.interface}.${one.name}`),
          subject.name,
        ) ?? []
      );
    }
    const inputs = this.#values.inputs(node, subject, operation);
    for (const input of operation.inputs) {
      if (!input.required || input.value || inputs.some(([given]) => given === input.name)) continue;
      looseness(reference, 'missing-input', `"${text}" needs the input "${input.name}". Give it under "inputs".`);
    }
    const wanted = textOf(host)?.toLowerCase().replace('host', 'self');
    if (host && operation.implementations.some(({ runsOn }) => runsOn !== wanted && runsOn !== 'orchestrator')) {
      this.#obstruct(host, `A step cannot move "${text}" to another host. Set "operation_host" in its implementation.`);
    }
    return activityOf(subject, operation, inputs);
  }
}

/** Nothing, if the operation does nothing. A location may create and delete a machine. */
function activityOf(template: Template, operation: Operation, inputs: Activity['inputs']): Activity[] {
  const isSupplied = template.kind === 'machine' && (operation.role === 'create' || operation.role === 'delete');
  if (operation.implementations.length === 0 && !isSupplied) return [];
  return [
    { kind: 'operation', target: template.name, interface: operation.interface, operation: operation.name, inputs },
  ];
}

function stepInCycle(steps: WorkflowStep[]): string | undefined {
  const successors = new Map(steps.map(({ name, onSuccess, onFailure }) => [name, [...onSuccess, ...onFailure]]));
  const waiting = new Map<string, number>();
  for (const next of [...successors.values()].flat()) waiting.set(next, (waiting.get(next) ?? 0) + 1);
  const free = [...successors.keys()].filter((name) => !waiting.has(name));
  for (const name of free) {
    for (const next of successors.get(name) ?? []) {
      waiting.set(next, (waiting.get(next) ?? 0) - 1);
      if (waiting.get(next) === 0) free.push(next);
    }
  }
  return [...waiting].find(([, count]) => count > 0)?.[0];
}
