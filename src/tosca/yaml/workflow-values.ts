/** The values and conditions in a workflow. A plan has no SELF, so every reference comes to name its node. */
import { type Entity, type Expression, literal } from '../expression.js';
import { subexpressions } from '../references.js';
import type { Operation, Template } from '../topology.js';
import type { Activity, Workflow } from '../workflow.js';
import type { NodeDraft, Owner, Reading } from './drafts.js';
import { combined, meets } from './filters.js';
import { child, entriesOf, itemsOf, textOf, unknown } from './shape.js';
import { error, keyOf, type YamlNode } from './tree.js';
import { ValueReader } from './values.js';
import type { Targets } from './workflow-steps.js';

type Obstruct = (at: YamlNode, message: string) => undefined;

export class WorkflowValues {
  readonly #reading: Reading;
  readonly #targets: Targets;
  readonly #obstruct: Obstruct;

  constructor(reading: Reading, targets: Targets, obstruct: Obstruct) {
    this.#reading = reading;
    this.#targets = targets;
    this.#obstruct = obstruct;
  }

  inputs(activity: YamlNode, subject: Template | undefined, operation?: Operation): Activity['inputs'] {
    const self = subject && this.#draftOf(subject);
    return [...entriesOf(child(activity, 'inputs'))].map(([name, node]) => {
      const declared = operation?.inputs.find((input) => input.name === name);
      const definition = declared && { ...this.#reading.definitions.define(name, []), type: declared.type };
      const value = new ValueReader(this.#reading, self).expression(node, definition);
      const source = value.kind === 'input' ? this.#reading.inputs.get(value.name) : undefined;
      if (
        node.file.grammar.strict &&
        declared?.required &&
        !declared.value &&
        source &&
        !source.required &&
        !source.default
      ) {
        error(
          node,
          'missing-input',
          `"${name}" is required, and the input "${source.name}" is not. Give that a default.`,
        );
      }
      return [name, this.#anchored(value, self, node)];
    });
  }

  filter(node: YamlNode | undefined, subject: Template | undefined): Expression | undefined {
    if (!node) return undefined;
    const self = subject && this.#draftOf(subject);
    const values = new ValueReader(this.#reading, self);
    const clauses = node.kind === 'list' ? node.items : [node];
    return this.#anchored(
      combined(
        'and',
        clauses.map((clause) => this.#clause(clause, self, values)),
      ),
      self,
      node,
    );
  }

  precondition(workflow: YamlNode): Expression | undefined {
    const parts = itemsOf(child(workflow, 'preconditions')).flatMap((item) => {
      const target = child(item, 'target');
      const name = textOf(target) ?? '';
      const members =
        this.#targets.membersOf(name) ?? unknown(target ?? item, 'node', name, this.#reading.nodes.keys());
      if (child(item, 'target_relationship'))
        this.#obstruct(item, 'A precondition cannot be about a relationship. Test a node.');
      return (members ?? []).flatMap((node) => this.filter(child(item, 'condition'), node) ?? []);
    });
    return parts.length > 0 ? combined('and', parts) : this.filter(child(workflow, 'precondition'), undefined);
  }

  outputs(workflow: YamlNode): Workflow['outputs'] {
    return [...entriesOf(child(workflow, 'outputs'))].flatMap(([name, node]) => {
      const value = child(node, 'value') ?? node;
      if (!value.file.grammar.callIn(value)) {
        return this.#obstruct(node, 'An output of steps takes a function, such as get_attribute, as its value.') ?? [];
      }
      return { name, value: this.#anchored(new ValueReader(this.#reading).expression(value), undefined, node) };
    });
  }

  /** In 1.x: `and`, `or`, `not` and `assert` over constraints on the target's attributes. */
  #clause(node: YamlNode, self: Owner | undefined, values: ValueReader): Expression {
    if (node.file.grammar.strict || node.file.grammar.callIn(node)) return values.condition(node);
    const parts = [...entriesOf(node)].map(([key, value]): Expression => {
      if (['and', 'or', 'not', 'assert'].includes(key)) {
        const all = combined(
          key === 'or' ? 'or' : 'and',
          itemsOf(value).map((item) => this.#clause(item, self, values)),
        );
        return key === 'not' ? { kind: 'call', name: 'not', args: [all] } : all;
      }
      const definition = self?.attributes.get(key) ?? self?.properties.get(key);
      if (!definition)
        return literal(unknown(keyOf(value), 'attribute', key, self?.attributes.keys() ?? [], self?.name) ?? null);
      return meets({ kind: 'field', of: { steps: [] }, names: [key], path: [], live: true }, definition, value, values);
    });
    return combined('and', parts);
  }

  #draftOf(template: Template): Owner | undefined {
    const { nodes } = this.#reading;
    return 'source' in template
      ? nodes.get(template.source)?.links.find(({ name }) => name === template.name)
      : nodes.get(template.name);
  }

  #anchored(expression: Expression, self: Owner | undefined, at: YamlNode): Expression {
    for (const part of subexpressions(expression)) {
      if (!('of' in part)) continue;
      const node = part.kind === 'field' ? this.#endOf(part.of, self) : undefined;
      const isOne = node && this.#targets.membersOf(node.name)?.every(({ scaling }) => !scaling);
      if (node && (isOne || (part.of.node !== undefined && part.of.steps.length === 0)))
        part.of = { node: node.name, steps: [] };
      else
        this.#obstruct(
          at,
          'A step can read only inputs, and the fields of a node that it names or that is not scaled. Make this an input of the operation itself.',
        );
    }
    return expression;
  }

  #endOf({ node, index, steps }: Entity, self: Owner | undefined): NodeDraft | undefined {
    let owner = index ? undefined : node === undefined ? self : this.#reading.nodes.get(node);
    for (const step of steps) {
      if (owner?.kind === 'relationship')
        owner = step.to === 'source' || step.to === 'target' ? owner[step.to] : undefined;
      else if (step.to === 'relationship' && !step.index)
        owner = owner?.links.find(({ requirement }) => requirement === step.requirement);
      else owner = step.to === 'host' ? owner?.host : undefined;
    }
    return owner?.kind === 'node' ? owner : undefined;
  }
}
