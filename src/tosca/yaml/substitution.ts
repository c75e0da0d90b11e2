/**
 * Realises an abstract node by another template. That template's nodes join the topology as `node.inner`. The abstract
 * node stays as their facade: it runs nothing, starts after them, and has their outputs as attributes.
 */
import type { Expression } from '../expression.js';
import type { Definition } from './definitions.js';
import { type Document, topologyIn } from './documents.js';
import { directivesOf, draft, type LinkDraft, type NodeDraft, type Reading } from './drafts.js';
import { fieldOf, inlined, partOf } from './field-references.js';
import { combined, filterOn, meets, verdictOn } from './filters.js';
import type { Call } from './grammar.js';
import { gatherOperations } from './interfaces.js';
import { adopt } from './requirements.js';
import { child, pick, unsupported } from './shape.js';
import { type Mappings, readMappings } from './substitution-mappings.js';
import { blocker, positionOf, type YamlNode } from './tree.js';
import type { Type } from './types.js';
import { ValueReader } from './values.js';

export interface Offer {
  body: YamlNode;
  type: Type;
  mappings: Mappings;
}

export function offersIn(documents: Document[], reading: Reading): Offer[] {
  return documents.flatMap((document) => {
    const body = topologyIn(document);
    const nodes = child(body, 'node_templates');
    const mappings = readMappings(body, reading);
    // Some tools merge such nodes into the entry's, and the standard leaves them out.
    if (nodes && !child(body, 'substitution_mappings'))
      unsupported(nodes, 'Declaring nodes in an imported file', 'Move them into the entry file.');
    return body && nodes && mappings?.type ? { body, type: mappings.type, mappings } : [];
  });
}

/** Before 1.3 there is no directive, and a node counts as abstract if nothing implements its `create`. */
export function offerFor(node: NodeDraft, offers: Offer[]): Offer | undefined {
  const isAsked = directivesOf(node.at).some((text) => text.startsWith('substitut'));
  let fitting = offers.filter(({ type }) => (isAsked ? type.names.includes(node.type.name) : type === node.type));
  if (!isAsked && (fitting.length === 0 || node.at.file.grammar.strict || isImplemented(node))) return undefined;
  for (let outer = node.reading.substituting; outer; outer = outer.facade.reading.substituting) {
    const { offer } = outer;
    fitting = fitting.filter((other) => other !== offer);
  }
  const passing = fitting.filter((offer) => verdictOn(conditionOf(offer, node)) !== false);
  const [offer, other] = passing;
  if (offer && !other && verdictOn(conditionOf(offer, node)) !== 'model') {
    const [holds, problem] = [
      conditionOf(offer, node),
      `With these inputs, no template substitutes for "${node.name}".`,
    ];
    if (verdictOn(holds) === 'inputs') node.reading.conditions.push({ holds, problem, at: positionOf(node.at) });
    return offer;
  }
  if (!isAsked && fitting.length === 0) return undefined;
  if (!offer && directivesOf(node.at).includes('create')) return undefined;
  const message = offer
    ? `It cannot be told which of ${passing.map(({ body }) => body.file.path).join(', ')} substitutes for "${node.name}". Give its properties plain values, or keep one.`
    : `No template substitutes for "${node.name}". Import one whose substitution_mappings name ${node.type.name}.`;
  node.isAbstract = true;
  return blocker(node.at, 'no-substitution', message);
}

function isImplemented({ reading, type, layers }: NodeDraft): boolean {
  const create = gatherOperations(reading.types, 'node', type.layers, layers).find(({ role }) => role === 'create');
  return pick(create?.layers ?? [], 'implementation', 'implementation') !== undefined;
}

function conditionOf({ mappings }: Offer, node: NodeDraft): Expression {
  const values = new ValueReader(node.reading);
  const constants = mappings.constants.flatMap(([name, value]) => {
    const declared = inlined(node, name, []);
    return declared && !isUnset(declared) ? meets(declared, node.properties.get(name), value, values) : [];
  });
  return combined('and', [...constants, ...(mappings.filter ? [filterOn(mappings.filter, node, node)] : [])]);
}

export class Substitution {
  readonly facade: NodeDraft;
  readonly offer: Offer;
  /** Of the template within. */
  readonly reading: Reading;

  constructor(facade: NodeDraft, offer: Offer, inputs: Reading['inputs']) {
    this.facade = facade;
    this.offer = offer;
    const fresh = { nodes: new Map(), links: new Map(), statics: new Map() };
    this.reading = { ...facade.reading, ...fresh, inputs, substituting: this };
    for (const name of offer.mappings.capabilities.keys()) {
      const capability = facade.capabilities.get(name);
      if (capability) capability.isAbstract = true;
      if (capability?.layers[0])
        unsupported(capability.at, 'Assigning to a mapped capability', 'Pass the values as properties.');
    }
    for (const node of offer.mappings.unsupported)
      unsupported(node, 'This mapping', 'Map to a node and its requirement or capability.');
  }

  /** What an input of the template within is: the facade's property, else the input's default. */
  supply(input: Definition, path: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
    const { facade } = this;
    const name = this.offer.mappings.inputs.get(input.name) ?? input.name;
    const declared = facade.properties.has(name) ? inlined(facade, name, []) : undefined;
    if (declared && !isUnset(declared)) {
      return fieldOf({ of: { node: facade.name, steps: [] }, holder: facade, name, path }, reader, {
        ...call,
        name: reader.isSettling ? 'get_property' : 'get_attribute',
      });
    }
    if (input.default)
      return partOf(
        reader.expression(input.default, input),
        path.map((step) => reader.expression(step)),
      );
    if (!input.required) return undefined;
    return blocker(
      facade.at,
      'missing-property',
      `"${facade.name}" gives no value for the input "${input.name}" of ${this.offer.body.file.path}. Set or map a property.`,
    );
  }

  /** Whether a requirement of a node within gets its target from the facade. */
  fills(node: NodeDraft, requirement: string): boolean {
    const ends = this.offer.mappings.requirements.flatMap(({ to }) => to);
    return ends.some(([name, inner]) => inner === requirement && this.reading.nodes.get(name) === node);
  }

  /** Leads the facade's relationships to the nodes within. Call it on the outermost first. */
  wire(): void {
    const { facade } = this;
    const { capabilities, requirements } = this.offer.mappings;
    const members = [...this.reading.nodes.values()].filter((node) => node !== undefined);
    for (const link of facade.incoming.filter(({ isShadow }) => !isShadow)) {
      const [name = '', capability] = capabilities.get(link.capability ?? '') ?? [];
      const target = this.reading.nodes.get(name);
      if (target) reroute(link, [{ target, capability }]);
      else if (link.isHosting)
        blocker(
          link.at,
          'no-substitution',
          `Nothing in "${facade.name}" hosts this node. Map the capability "${link.capability}".`,
        );
    }
    const used = new Map<string, number>();
    for (const link of facade.links.filter(({ isShadow }) => !isShadow)) {
      const slots = requirements.filter(({ name }) => name === link.requirement);
      const position = used.get(link.requirement) ?? 0;
      used.set(link.requirement, position + 1);
      const ends = (slots[position] ?? slots.at(-1))?.to ?? [];
      const sources = ends.flatMap(([name, requirement]) => {
        const source = this.reading.nodes.get(name);
        return source ? { source, requirement } : [];
      });
      if (sources.length > 0) reroute(link, sources);
      else for (const member of members) this.#order(member, link.target);
    }
    for (const member of members) this.#order(facade, member);
  }

  #order(source: NodeDraft, target: NodeDraft): void {
    const type = this.reading.types.find('relationship', 'tosca.relationships.DependsOn') as Type;
    const link = draft(this.reading, `${source.name}_to_${target.name}`, type, [], this.facade.at);
    adopt({
      ...link,
      kind: 'relationship',
      source,
      target,
      requirement: '',
      refinements: [],
      isHosting: false,
      isShadow: true,
    });
  }
}

/** The link itself stays as a shadow, so that functions can still follow it. */
function reroute(link: LinkDraft, changes: Partial<LinkDraft>[]): void {
  const copies = changes.map((change) => ({ ...link, ...change }));
  if (link.isHosting) link.source.host = undefined;
  Object.assign(link, { isShadow: true, isHosting: false });
  for (const copy of copies) adopt({ ...copy, name: `${copy.source.name}_to_${copy.target.name}` });
}

function isUnset(value: Expression): boolean {
  return value.kind === 'value' && value.value === null;
}
