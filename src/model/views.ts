import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../tosca/collections.js';
import { Refusal } from '../tosca/diagnostics.js';
import { evaluate } from '../tosca/evaluate.js';
import type { Expression } from '../tosca/expression.js';
import type { HasFields, NodeTemplate, NodeView, RelationshipView, Scope } from '../tosca/topology.js';
import { own, type Value, type Values } from '../tosca/value.js';
import { hasWork } from './lifecycle.js';
import {
  exists,
  type Instance,
  isNode,
  type Model,
  type NodeInstance,
  nodeTemplate,
  type RelationshipInstance,
  type Release,
  relationshipTemplate,
  releaseOf,
  required,
  stackOf,
  templateOf,
  templatesOf,
} from './model.js';
import { Hosting } from './placement.js';

export function outputsKey(interfaceName: string, operation: string): string {
  return `${interfaceName}/${operation}`;
}

/** Null while the expression cannot be worked out, as when it cuts up an address that is not known yet. */
export function valueSoFar(expression: Expression | undefined, scope: Scope): Value {
  try {
    return expression ? evaluate(expression, scope) : null;
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

/** A model as expressions see it: the shape and declared values of `model`, the run-time values of `live`. */
export class ModelView {
  readonly model: Model;
  readonly #live: Model;
  readonly #nodes: Map<string, NodeInstance[]>;
  readonly #outgoing: Map<string, RelationshipInstance[]>;
  readonly #incoming: Map<string, RelationshipInstance[]>;
  readonly #superseded = new Map<string, string[]>();
  #present: ModelView | undefined;
  #standIns: { node: NodeInstance; stack: NodeTemplate[] }[] | undefined;

  constructor(model: Model, live: Model = model) {
    this.model = model;
    this.#live = live;
    this.#nodes = groupBy(model.nodes.values(), (node) => node.name);
    this.#outgoing = groupBy(model.relationships.values(), (link) => link.source);
    this.#incoming = groupBy(model.relationships.values(), (link) => link.target);
  }

  instances(name: string): NodeInstance[] {
    return this.#nodes.get(name) ?? [];
  }

  outgoing(id: string): RelationshipInstance[] {
    return this.#outgoing.get(id) ?? [];
  }

  incoming(id: string): RelationshipInstance[] {
    return this.#incoming.get(id) ?? [];
  }

  /** An instance sees others as its own release declares them: that is what it was set up with, even after half an update. */
  scope(instance?: Instance): Scope {
    const release = releaseOf(this.model, instance);
    const as = instance && release;
    return {
      inputs: release.inputs,
      self: instance && (isNode(instance) ? this.#node(instance.id, as) : this.#relationship(instance, as)),
      instancesOf: (name) => this.#nearest(name, instance).map(({ id }) => this.#node(id, as)),
      allInstancesOf: (name) =>
        this.instances(name)
          .toSorted((a, b) => a.index - b.index)
          .map(({ id }) => this.#node(id, as)),
      artifactPath: (_node, artifact, location) => location ?? artifact.files[0] ?? artifact.name,
    };
  }

  /** What an expression gives for an instance so far. Most are literals, which need no scope. */
  value(instance: Instance, expression: Expression | undefined): Value {
    return expression?.kind === 'value' ? expression.value : valueSoFar(expression, this.scope(instance));
  }

  /** The declared properties, those of capabilities keyed `capability.property`. */
  properties(instance: Instance): Values {
    return this.#fields(instance, 'properties');
  }

  /** Everything that can be read as an attribute. */
  attributes(instance: Instance): Values {
    const live = this.#liveInstance(instance);
    const declared = Object.entries(this.#fields(instance, 'attributes')).filter(([, value]) => value !== null);
    return { ...this.properties(instance), ...Object.fromEntries(declared), ...live?.attributes };
  }

  /** The attributes that stand over a property which this model changes. The new value of the property wins. */
  superseded(instance: Instance): string[] {
    const live = this.#liveInstance(instance);
    if (!live || live.release === instance.release || !hasWork(this.model, instance, 'configure', 'start', 'modify'))
      return [];
    let names = this.#superseded.get(instance.id);
    if (!names) {
      // A property may read an attribute of its own node.
      this.#superseded.set(instance.id, []);
      this.#present ??= new ModelView(this.#live);
      const [before, after] = [this.#present.properties(live), this.properties(instance)];
      names = Object.keys(after).filter(
        (name) => Object.hasOwn(live.attributes, name) && !isDeepStrictEqual(own(before, name), after[name]),
      );
      this.#superseded.set(instance.id, names);
    }
    return names;
  }

  #fields(instance: Instance, kind: keyof HasFields): Values {
    const entries: [string, Value][] = [];
    const collect = (prefix: string, { [kind]: fields }: HasFields): void => {
      for (const name of Object.keys(fields)) {
        const value = fields[name]?.value;
        if (value) entries.push([prefix + name, this.value(instance, value)]);
      }
    };
    const template = templateOf(this.model, instance);
    collect('', template);
    if ('capabilities' in template) for (const one of template.capabilities) collect(`${one.name}.`, one);
    return Object.fromEntries(entries);
  }

  /** The instance that belongs with `self` is on its own stack, else on that of one it is related to. */
  #nearest(name: string, self: Instance | undefined): NodeInstance[] {
    const all = this.#nodes.get(name) ?? this.#onPlatformInsteadOf(name);
    if (all.length < 2) return all;
    const ends = !self ? [] : isNode(self) ? [self.id] : [self.source, self.target];
    const related = self && isNode(self) ? this.#newestFirst(this.outgoing(self.id)).map(({ target }) => target) : [];
    for (const id of [...ends, ...related]) {
      const found = stackOf(this.model, required(this.model.nodes, id)).find((node) => node.name === name);
      if (found) return [found];
    }
    return all.toSorted((a, b) => this.#rank(a) - this.#rank(b));
  }

  /** On a platform a node has no hosts, and answers for them: it holds the address that they would. */
  #onPlatformInsteadOf(host: string): NodeInstance[] {
    if (!this.#standIns) {
      const placed = [...this.model.nodes.values()].filter(({ onPlatform }) => onPlatform);
      const hosting = placed.length > 0 ? new Hosting(releaseOf(this.model).topology) : undefined;
      this.#standIns = placed.map((node) => ({ node, stack: hosting?.stackOf(nodeTemplate(this.model, node)) ?? [] }));
    }
    return this.#standIns.filter(({ stack }) => stack.some(({ name }) => name === host)).map(({ node }) => node);
  }

  /** While a node and its replacement both exist, the replacement counts once it runs. */
  #rank(node: NodeInstance): number {
    const running = this.#live.nodes.get(node.id)?.state === 'started';
    return (running ? 0 : Number.MAX_SAFE_INTEGER / 2) + node.index + 1 / (node.generation + 2);
  }

  #newestFirst(links: RelationshipInstance[]): RelationshipInstance[] {
    const rank = (link: RelationshipInstance): number => this.#rank(required(this.model.nodes, link.target));
    const byTemplate = [...groupBy(links, ({ name }) => name).values()];
    return byTemplate.flatMap((group) => group.toSorted((a, b) => rank(a) - rank(b)));
  }

  #liveInstance(instance: Instance): Instance | undefined {
    if (!isNode(instance)) return this.#live.relationships.get(instance.id);
    const node = this.#live.nodes.get(instance.id);
    // What a deleted node left behind is no guide to the one that will be built in its place.
    return this.#live === this.model || exists(node) || node?.state === 'initial' ? node : undefined;
  }

  #runTimeValues(instance: Instance): Pick<NodeView, 'id' | 'attribute' | 'outputsOf'> {
    return {
      id: instance.id,
      attribute: (key) => {
        const live = this.#liveInstance(instance);
        if (key === 'state' && live && isNode(live)) return live.state;
        const value = own(live?.attributes, key);
        return value === undefined || this.superseded(instance).includes(key) ? undefined : value;
      },
      outputsOf: (interfaceName, operation) =>
        own(this.#liveInstance(instance)?.outputs, outputsKey(interfaceName, operation)),
    };
  }

  #node(id: string, as: Release | undefined): NodeView {
    const node = required(this.model.nodes, id);
    const { attribute, outputsOf } = this.#runTimeValues(node);
    return {
      id,
      attribute,
      outputsOf,
      template: (as && templatesOf(as.topology).nodes.get(node.name)) ?? nodeTemplate(this.model, node),
      index: node.index,
      host: () => {
        if (node.onPlatform) return { ...this.#node(id, as), host: () => undefined };
        return node.host === undefined ? undefined : this.#node(node.host, as);
      },
      outgoing: () => this.#newestFirst(this.outgoing(id)).map((link) => this.#relationship(link, as)),
      incoming: () => this.incoming(id).map((link) => this.#relationship(link, as)),
    };
  }

  #relationship(link: RelationshipInstance, as: Release | undefined): RelationshipView {
    return {
      ...this.#runTimeValues(link),
      template: (as && templatesOf(as.topology).relationships.get(link.name)) ?? relationshipTemplate(this.model, link),
      source: () => this.#node(link.source, as),
      target: () => this.#node(link.target, as),
    };
  }
}
