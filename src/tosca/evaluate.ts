import { type Position, refusal } from './diagnostics.js';
import type { Entity, EntityStep, Expression, Index } from './expression.js';
import { pureFunctions } from './functions.js';
import { indexesOf } from './references.js';
import type { Field, HasFields, NodeView, RelationshipView, Scope } from './topology.js';
import { asText, isMap, own, type Value, type Values } from './value.js';
import { type Checking, valueProblem } from './value-problem.js';

type View = NodeView | RelationshipView;
type Of<Kind> = Extract<Expression, { kind: Kind }>;

const MAX_DEPTH = 500;

/** An attribute or optional input that is not set gives null. A fault throws a Refusal with its position. */
export function evaluate(expression: Expression, scope: Scope): Value {
  return expression.kind === 'value' ? expression.value : new Evaluation(scope).value(expression, scope.self);
}

/** For expressions that name no node. */
export function scopeOfInputs(inputs: Values): Scope {
  return { inputs, instancesOf: () => [] };
}

export function checkingIn(scope: Scope): Checking {
  return { verdict: (clause, value) => evaluate(clause, { ...scope, value }) };
}

/** The value of a field of `scope.self`. Throws a Refusal with the code `bad-value` if it breaks the field's rules. */
export function evaluateField(name: string, field: Field, scope: Scope): Value {
  return new Evaluation(scope).checked(name, field, scope.self);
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

  checked(name: string, { value: expression, rules }: Field, self: View | undefined): Value {
    const value = expression ? this.value(expression, self) : null;
    // Clauses may read each other's properties, which must not start further checks.
    if (!rules || this.#scope.value !== undefined) return value;
    const problem = valueProblem(rules, value, name, { ...checkingIn({ ...this.#scope, self }), lenient: true });
    if (!problem) return value;
    const at = expression && 'at' in expression ? expression.at : self?.template.at;
    throw refusal('bad-value', `In "${self?.template.name}", ${problem}.`, at);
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
        return this.#each(expression, self, (view) => this.#descend(this.#field(expression, view), expression, self));
      case 'operation-output': {
        const [view] = this.#entities(expression.of, self, expression.at);
        return own(view?.outputsOf(expression.interface, expression.operation), expression.name) ?? null;
      }
      case 'artifact':
        return this.#artifact(expression, self);
    }
  }

  #call({ name, args, scale = {}, at }: Of<'call'>, self: View | undefined): Value {
    if (name === 'value') return this.#descend(this.#scope.value ?? null, { name: '$value', path: args, at }, self);
    if (name === 'node_index') return self ? (isNode(self) ? self : self.source()).index : null;
    if (name === 'relationship_index') return self && !isNode(self) ? relationshipIndex(self) : null;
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
      scale,
    );
  }

  #descend(whole: Value, expression: Omit<Of<'input'>, 'kind'> | Of<'field'>, self: View | undefined): Value {
    let value = whole;
    for (const step of expression.path) {
      if (value === null) break;
      const key = asText(this.value(step, self));
      const entry = isMap(value) ? (own(value, key) ?? null) : Array.isArray(value) ? value[Number(key)] : undefined;
      if (entry === undefined) {
        const name = 'name' in expression ? expression.name : expression.names[0];
        throw refusal('bad-path', `The value of "${name}" has no entry "${key}". Check the path.`, expression.at);
      }
      value = entry;
    }
    return value;
  }

  #each({ of, at }: Of<'field'>, self: View | undefined, read: (view: View | undefined) => Value): Value {
    const views = this.#entities(of, self, at);
    return indexesOf(of).includes('all') ? views.map(read) : read(views[0]);
  }

  #entities({ node, index, steps }: Entity, self: View | undefined, at: Position | undefined): View[] {
    const pick = (all: View[], which: Index | undefined): View[] => {
      if (which === 'all') return all;
      const one = all[which ? Number(this.value(which, self) ?? Number.NaN) : 0];
      return one ? [one] : [];
    };
    const scope = this.#scope;
    let views: View[];
    if (node !== undefined) {
      const all = index ? scope.allInstancesOf?.(node) : undefined;
      views = pick(all ?? scope.instancesOf(node), index);
    } else if (self) views = [self];
    else throw refusal('bad-reference', 'SELF means nothing here. Name a node.', at);
    for (const step of steps) {
      views = views.flatMap((view) => pick(follow(view, step, at), 'index' in step ? step.index : undefined));
    }
    return views;
  }

  #field(field: Of<'field'>, start: View | undefined): Value {
    let empty: Value = null;
    let view = start;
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
    const attribute = live ? own(owner.attributes, name) : undefined;
    const property = own(owner.properties, name);
    const valueOf = (field: Field | undefined, section: string): Value => {
      if (!field?.value) return null;
      if (field.value.kind === 'value') return field.value.value;
      const key = [view.id, capability, section, name].join('\0');
      const known = this.#declared.get(key);
      if (known !== undefined) return known;
      if (this.#declared.has(key)) {
        const message = `"${name}" of "${view.template.name}" is defined through itself. Break the circle of references.`;
        throw refusal('cyclic-reference', message, at);
      }
      this.#declared.set(key, undefined);
      const value = this.checked(name, field, view);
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
    let [view] = this.#entities(of, self, at);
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

/** Its place among its source's relationships for the same requirement. */
function relationshipIndex(link: RelationshipView): number {
  const { requirement } = link.template;
  const siblings = link.source().outgoing();
  return siblings.filter(({ template }) => template.requirement === requirement).findIndex(({ id }) => id === link.id);
}

function follow(view: View, step: EntityStep, at: Position | undefined): View[] {
  if (isNode(view)) {
    if (step.to === 'host') return [view.host()].filter((host) => host !== undefined);
    if (step.to === 'incoming')
      return view.incoming().filter(({ template }) => template.capability === step.capability);
    if (step.to === 'relationship') {
      return view.outgoing().filter(({ template }) => template.requirement === step.requirement);
    }
  } else if (step.to === 'source' || step.to === 'target') {
    return [view[step.to]()];
  }
  const kind = isNode(view) ? 'node' : 'relationship';
  throw refusal('bad-reference', `The ${kind} "${view.template.name}" has no ${step.to}. Name a node instead.`, at);
}
