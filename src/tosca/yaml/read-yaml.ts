import type { DefinitionsSource } from '../definitions-source.js';
import { type Diagnostics, refusal } from '../diagnostics.js';
import type { NodeTemplate, RelationshipTemplate, Topology } from '../topology.js';
import { ArtifactReader } from './artifacts.js';
import { checkTypes } from './check-types.js';
import { verifyChecksums } from './checksums.js';
import { Definitions } from './definitions.js';
import { type Document, loadDocuments, topologyIn } from './documents.js';
import { draftNodes, draftStatics, type NodeDraft, type Reading } from './drafts.js';
import { inputsIn, parameterOf, readOutputs } from './fields.js';
import { type Governed, PolicyReader } from './policies.js';
import { Linker, nameLinks } from './requirements.js';
import { checkKeys, child, descriptionOf, entriesOf, textOf, unsupported } from './shape.js';
import { type Offer, offerFor, offersIn, Substitution } from './substitution.js';
import { checkMappedProperties } from './substitution-mappings.js';
import { TemplateReader } from './templates.js';
import { error, keyOf, positionOf, type YamlNode } from './tree.js';
import { TypeSystem } from './types.js';
import { ValueReader } from './values.js';
import { readWorkflows } from './workflows.js';

const MAX_SUBSTITUTED_NODES = 20_000;

/** Reads TOSCA 1.0 to 2.0. Undefined if a file cannot be loaded; otherwise check `diagnostics`. */
export async function readYamlTopology(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<Topology | undefined> {
  const [document, ...imported] = (await loadDocuments(source, entry, diagnostics)) ?? [];
  if (!document) return undefined;
  try {
    return await readTopology(source, document, imported);
  } catch (cause) {
    diagnostics.addRefusal(cause);
    return undefined;
  }
}

/** The entry's service template, or one that substitutes for a node. */
interface Part {
  body: YamlNode | undefined;
  reading: Reading;
}

async function readTopology(source: DefinitionsSource, entry: Document, imported: Document[]): Promise<Topology> {
  const body = topologyIn(entry);
  const reading = startReading(entry, imported, body);
  checkTypes(reading);
  checkRepositories(entry);
  const { parts, declared } = draftAll({ body, reading }, offersIn(imported, reading));
  const drafts = parts.flatMap((part) => draftsIn(part.reading));
  const links = drafts.flatMap((draft) => draft.links);
  nameLinks(links, drafts, reading.links);

  const artifacts = new ArtifactReader(
    source.files,
    [entry, ...imported].map(({ root }) => root),
  );
  const templates = new TemplateReader(reading, drafts, artifacts);
  const nodes = drafts.map((draft) => templates.node(draft));
  const relationships = links.map((link) => templates.relationship(link));
  const governed = governedBy(nodes, relationships, templates.machines);
  // The entry's come last, as its policies without targets are the fallback for every node.
  const policies = parts.toReversed().map((part) => readPolicies(part, governed, part.reading === reading));

  const values = new ValueReader(reading);
  const { root } = entry;
  const name = child(child(root, 'metadata'), 'template_name') ?? child(root, 'template_name');
  const membersOf = (target: string) => policies.at(-1)?.membersOf(target);
  const topology: Topology = {
    name: (name?.kind === 'scalar' ? textOf(name) : undefined) ?? source.name,
    version: root.file.grammar.version,
    description: descriptionOf(body ? [body, root] : [root]),
    inputs: [...reading.inputs.values()].map((definition) => parameterOf(definition, values)),
    outputs: readOutputs(child(body, 'outputs'), values),
    nodes,
    relationships,
    plans: readWorkflows(child(body, 'workflows'), { reading, artifacts, nodes, relationships, membersOf }),
    orderingRules: policies.flatMap(({ orderingRules }) => orderingRules),
    ...(reading.conditions.length > 0 && { conditions: reading.conditions }),
    ...(parts.length > 1 && { declared }),
  };
  templates.finish();
  await verifyChecksums(artifacts.checksums, source.files);
  return topology;
}

function startReading(entry: Document, imported: Document[], body: YamlNode | undefined): Reading {
  const types = new TypeSystem(entry, [entry, ...imported]);
  const definitions = new Definitions(types);
  return {
    types,
    definitions,
    inputs: inputsIn(body, definitions),
    nodes: new Map(),
    links: new Map(),
    statics: new Map(),
    conditions: [],
    wantedOutputs: [],
    wantedArtifacts: new Set(),
    spent: { values: 0, depth: 0 },
  };
}

function draftsIn({ nodes }: Reading): NodeDraft[] {
  return [...nodes.values()].filter((draft) => draft !== undefined);
}

/** Drafts and links the entry's nodes, then those of each template that substitutes for one of them. */
function draftAll(entry: Part, offers: Offer[]) {
  const parts = [entry];
  const declared = { nodes: 0, relationships: 0 };
  let added = 0;
  for (const { body, reading } of parts) {
    if (body) checkKeys(body, 'topology');
    checkMappedProperties(body, reading);
    draftNodes(reading, child(body, 'node_templates'));
    draftStatics(reading, body);
    new Linker(reading, child(body, 'relationship_templates')).linkAll();
    const drafts = draftsIn(reading);
    if (!reading.substituting) {
      Object.assign(declared, { nodes: drafts.length, relationships: drafts.flatMap(({ links }) => links).length });
    }
    reading.substituting?.wire();
    for (const draft of drafts) {
      const offer = offerFor(draft, offers);
      if (!offer) continue;
      added += entriesOf(child(offer.body, 'node_templates')).size;
      if (added > MAX_SUBSTITUTED_NODES) {
        const message = `Substitution adds more than ${MAX_SUBSTITUTED_NODES} nodes. Use counts instead.`;
        throw refusal('too-large', message, positionOf(draft.at));
      }
      const workflows = child(offer.body, 'workflows');
      if (workflows) unsupported(workflows, 'A workflow in a substituting template', 'Move it to the entry file.');
      draft.substitution = new Substitution(draft, offer, inputsIn(offer.body, reading.definitions));
      parts.push({ body: offer.body, reading: draft.substitution.reading });
    }
  }
  return { parts, declared };
}

function governedBy(
  nodes: NodeTemplate[],
  relationships: RelationshipTemplate[],
  machines: TemplateReader['machines'],
) {
  const governed = new Map(nodes.map((node): [string, Governed] => [node.name, { node, templates: [node] }]));
  for (const relationship of relationships) governed.get(relationship.source)?.templates.push(relationship);
  for (const [draft, machine] of machines) {
    const target = governed.get(draft.name);
    if (target && machine) target.machine = governed.get(machine.name)?.node;
  }
  return governed;
}

/** A template knows its nodes by their own names. The entry also knows all others, by their full names. */
function readPolicies({ body, reading }: Part, all: Map<string, Governed>, isEntry: boolean): PolicyReader {
  const own = [...reading.nodes].flatMap(([name, draft]): [string, Governed][] => {
    const governed = draft && all.get(draft.name);
    return governed ? [[name, governed]] : [];
  });
  const policies = new PolicyReader(reading, isEntry ? all : new Map(own));
  policies.read(body);
  return policies;
}

/** In 2.0, repositories share a namespace with those of the files that are imported without a prefix. */
function checkRepositories({ root, imports }: Document): void {
  for (const { document, prefix } of root.file.grammar.strict ? imports : []) {
    if (typeof document === 'string' || prefix !== undefined) continue;
    for (const [name, body] of entriesOf(child(root, 'repositories'))) {
      if (!child(child(document.root, 'repositories'), name)) continue;
      error(keyOf(body), 'duplicate-name', `${document.root.file.path} declares "${name}" too. Remove or rename one.`);
    }
  }
}
