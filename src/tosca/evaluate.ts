import { type Position, refusal } from './diagnostics.js';
import type { Entity, EntityStep, Expression } from './expression.js';
import { pureFunctions } from './functions.js';
import type { HasFields, NodeView, RelationshipView, Scope } from './topology.js';
import { asText, isMap, own, type Value } from './value.js';

type View = NodeView | RelationshipView;
type Of<Kind> = Extract<Expression, { kind: Kind }>;

const MAX_DEPTH = 500;

/** An attribute or optional input that is not set gives null. A fault throws a Refusal with its position. */
export function evaluate(expression: Expression, scope: Scope): Value {
  return expression.kind === 'value' ? expression.value : new Evaluation(scope).value(expression, scope.self);
}

class Evaluation {
  readonly #scope: Scope;
  /** Declared values by instance and name. Undefined while one is being worked out, which shows cycles. */
  readonly #declared = new Map<string, Value | undefined>();
  #depth = 0;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  value(expression: Expression, self: View | undefined): Value {
    if (++this.#depth > MAX_DEPTH) {
      const message = `A value passes through more than ${MAX_DEPTH} references. Refer to its origin directly.`;
      throw refusal('too-deep', message, 'at' in expression ? expression.at : undefined);
    }
    const value = this.#compute(expression, self);
    this.#depth--;
    return value;
  }

  #compute(expression: Expression, self: View | undefined): Value {
    switch (expression.kind) {
      case 'value':
        return expression.value;
      case 'list':
        return expression.items.map((item) => this.value(item, self));
      case 'map':
        return Object.fromEntries(
          expression.entries.map(([key, value]) => [asText(this.value(key, self)), this.value(value, self)]),
        );
      case 'call':
        return this.#call(expression, self);
      case 'input':
        return this.#descend(own(this.#scope.inputs, expression.name) ?? null, expression, self);
      case 'field':
        return this.#descend(this.#field(expression, self), expression, self);
      case 'operation-output': {
        const view = this.#entity(expression.of, self, expression.at);
        return own(view?.outputsOf(expression.interface, expression.operation), expression.name) ?? null;
      }
      case 'artifact':
        return this.#artifact(expression, self);
    }
  }

  #call({ name, args, at }: Of<'call'>, self: View | undefined): Value {
    if (name === 'first_of') {
      for (const argument of args) {
        const value = this.value(argument, self);
        if (value !== null) return value;
      }
      return null;
    }
    const fail = (problem: string): never => {
      throw refusal('bad-function-call', `"${name}" cannot be evaluated: ${problem}.`, at);
    };
    const apply = own(pureFunctions, name) ?? fail('there is no such function');
    return apply(
      args.map((argument) => this.value(argument, self)),
      fail,
    );
  }

  #descend(whole: Value, expression: Of<'input' | 'field'>, self: View | undefined): Value {
    let value = whole;
    for (const step of expression.path) {
      if (value === null) break;
      const key = asText(this.value(step, self));
      const entry = isMap(value) ? (own(value, key) ?? null) : Array.isArray(value) ? value[Number(key)] : undefined;
      if (entry === undefined) {
        const name = expression.kind === 'input' ? expression.name : expression.names[0];
        throw refusal('bad-path', `The value of "${name}" has no entry "${key}". Check the path.`, expression.at);
      }
      value = entry;
    }
    return value;
  }

  #entity({ node, steps }: Entity, self: View | undefined, at: Position | undefined): View | undefined {
    if (node === undefined && !self) throw refusal('bad-reference', 'SELF means nothing here. Name a node.', at);
    let view = node === undefined ? self : this.#scope.instancesOf(node)[0];
    for (const step of steps) view &&= follow(view, step, at);
    return view;
  }

  #field(field: Of<'field'>, self: View | undefined): Value {
    let empty: Value = null;
    let view = this.#entity(field.of, self, field.at);
    for (; view; view = field.downStack && isNode(view) ? view.host() : undefined) {
      for (const name of field.names) {
        const value = this.#read(view, name, field);
        if (value !== null && value !== '') return value;
        empty ??= value;
      }
    }
    return empty;
  }

  #read(view: View, name: string, field: Pick<Of<'field'>, 'capability' | 'live' | 'at'>): Value {
    const { capability, live, at } = field;
    if (capability === undefined) {
      const value = (live ? view.attribute(name) : null) ?? this.#declaredValue(view, view.template, name, field);
      if (value !== null || !live) return value;
      return name === 'tosca_id' ? view.id : name === 'tosca_name' ? view.template.name : null;
    }
    const node = isNode(view) ? view : view.target();
    const owner = node.template.capabilities.find((candidate) => candidate.name === capability);
    const value =
      (live ? node.attribute(`${capability}.${name}`) : null) ??
      (owner ? this.#declaredValue(node, owner, name, field) : null);
    if (value !== null || !live || name !== 'ip_address') return value;
    if (!owner?.types.includes('tosca.capabilities.Endpoint')) return null;
    return this.#machineAddress(node, this.#read(node, 'network_name', field) === 'PUBLIC', at);
  }

  #declaredValue(
    view: View,
    owner: HasFields,
    name: string,
    { capability, live, at }: Pick<Of<'field'>, 'capability' | 'live' | 'at'>,
  ): Value {
    const attribute = live ? own(owner.attributes, name)?.value : undefined;
    const property = own(owner.properties, name)?.value;
    const valueOf = (expression: Expression | undefined, section: string): Value => {
      if (!expression || expression.kind === 'value') return expression?.value ?? null;
      const key = [view.id, capability, section, name].join('\0');
      const known = this.#declared.get(key);
      if (known !== undefined) return known;
      if (this.#declared.has(key)) {
        const message = `"${name}" of "${view.template.name}" is defined through itself. Break the circle of references.`;
        throw refusal('cyclic-reference', message, at);
      }
      this.#declared.set(key, undefined);
      const value = this.value(expression, view);
      this.#declared.set(key, value);
      return value;
    };
    return valueOf(attribute, 'attribute') ?? valueOf(property, 'property');
  }

  #machineAddress(node: NodeView, isPublic: boolean, at: Position | undefined): Value {
    let machine: NodeView | undefined = node;
    while (machine && machine.template.kind !== 'machine') machine = machine.host();
    if (!machine) return null;
    const names = isPublic ? ['public_address', 'private_address'] : ['private_address', 'public_address'];
    const address = this.#field({ kind: 'field', of: { steps: [] }, names, path: [], live: true, at }, machine);
    const login = machine.template.login?.address;
    return address ?? (login ? this.value(login, machine) : null);
  }

  #artifact({ of, name, location, at }: Of<'artifact'>, self: View | undefined): Value {
    let view = this.#entity(of, self, at);
    for (; view && isNode(view); view = view.host()) {
      const artifact = view.template.artifacts.find((candidate) => candidate.name === name);
      if (!artifact) continue;
      const placed = this.#scope.artifactPath?.(view, artifact, location);
      return placed ?? location ?? artifact.deployPath ?? artifact.files[0] ?? null;
    }
    throw refusal('unknown-artifact', `There is no artifact "${name}" here. Declare it on the node.`, at);
  }
}

function isNode(view: View): view is NodeView {
  return 'host' in view;
}

function follow(view: View, step: EntityStep, at: Position | undefined): View | undefined {
  if (isNode(view)) {
    if (step.to === 'host') return view.host();
    if (step.to === 'relationship') {
      return view.outgoing().find(({ template }) => template.requirement === step.requirement);
    }
  } else if (step.to === 'source' || step.to === 'target') {
    return view[step.to]();
  }
  const kind = isNode(view) ? 'node' : 'relationship';
  throw refusal('bad-reference', `The ${kind} "${view.template.name}" has no ${step.to}. Name a node instead.`, at);
}
