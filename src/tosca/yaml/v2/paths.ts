/** TOSCA 2.0's paths through the instance graph, such as `[SELF, RELATIONSHIP, host, TARGET, port]`. */
import type { Entity, Expression, Index } from '../../expression.js';
import { fieldOf, ownerNamed, staticField } from '../field-references.js';
import type { Draft, NodeDraft, Owner } from '../drafts.js';
import type { Call } from '../grammar.js';
import { textOf, unknown, wordOf } from '../shape.js';
import { error, type YamlNode } from '../tree.js';
import type { ValueReader } from '../values.js';

export function fieldAt(args: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
  const [first, ...rest] = args as [YamlNode, ...YamlNode[]];
  if (reader.reading.statics.has(wordOf(first))) return staticField(args, reader);
  const start = ownerNamed(first, reader);
  if (!start) return undefined;
  const of: Entity = { ...start.entity, steps: [...start.entity.steps] };
  let owner: Owner = start.nearest;
  let capability: Draft | undefined;

  /** The last argument is always the field's name. */
  function takeIndex(): Index | undefined {
    const [node] = rest;
    if (!node || rest.length < 2) return undefined;
    const word = wordOf(node);
    if (word !== 'ALL' && !/^\d+$/.test(word) && !node.file.grammar.callIn(node)) return undefined;
    rest.shift();
    return word === 'ALL' ? 'all' : reader.expression(node);
  }

  if (of.node !== undefined && of.steps.length === 0) of.index = takeIndex();
  while (rest.length > 1 && /^(SOURCE|TARGET|RELATIONSHIP|CAPABILITY)$/.test(wordOf(rest[0]))) {
    const keyword = rest.shift() as YamlNode;
    const word = wordOf(keyword);
    if (owner.kind === 'relationship' && word !== 'RELATIONSHIP') {
      const to: 'source' | 'target' = word === 'SOURCE' ? 'source' : 'target';
      if (word === 'CAPABILITY') capability = owner.target.capabilities.get(owner.capability ?? '');
      of.steps.push({ to });
      owner = owner[to];
    } else if (owner.kind === 'node' && capability && word === 'RELATIONSHIP') {
      const { name }: Draft = capability;
      const link: Owner | undefined = owner.incoming.find((candidate) => candidate.capability === name);
      if (!link) return error(keyword, 'bad-reference', `No relationship ends at "${name}" of "${owner.name}".`);
      of.steps.push({ to: 'incoming', capability: name, index: takeIndex() });
      [owner, capability] = [link, undefined];
    } else if (owner.kind === 'node' && !capability && word === 'CAPABILITY') {
      const node = rest.shift() as YamlNode;
      capability = owner.capabilities.get(textOf(node) ?? '');
      if (!capability) return unknown(node, 'capability', textOf(node) ?? '', owner.capabilities.keys(), owner.name);
    } else if (owner.kind === 'node' && word === 'RELATIONSHIP') {
      const link = linkFor(owner, rest.shift() as YamlNode);
      if (!link) return undefined;
      of.steps.push({ to: 'relationship', requirement: link.requirement, index: takeIndex() });
      owner = link;
    } else return error(keyword, 'bad-reference', `${word} cannot follow a ${capability ? 'capability' : owner.kind}.`);
  }
  const [name, ...path] = rest;
  if (!name) return error(call.argument, 'bad-function-call', 'The path has to end in a property or an attribute.');
  const holder = capability ?? owner;
  const text = textOf(name) ?? '';
  const live = call.name === 'get_attribute';
  if (holder.properties.has(text) || (live && holder.attributes.has(text))) {
    return fieldOf({ of, holder, capability: capability?.name, name: text, path }, reader, call);
  }
  if (reader.isSettling) return undefined;
  const known = [...holder.properties.keys(), ...(live ? holder.attributes.keys() : [])];
  return unknown(name, live ? 'attribute' : 'property', text, known, holder.name);
}

function linkFor(node: NodeDraft, reference: YamlNode) {
  const name = textOf(reference) ?? '';
  const link = node.links.find(({ requirement }) => requirement === name);
  if (link || node.unmet.has(name)) return link;
  return unknown(
    reference,
    'relationship',
    name,
    node.links.map(({ requirement }) => requirement),
    node.name,
  );
}
