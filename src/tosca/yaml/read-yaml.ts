import type { DefinitionsSource } from '../definitions-source.js';
import type { Diagnostics } from '../diagnostics.js';
import type { Output, Topology } from '../topology.js';
import { ArtifactReader } from './artifacts.js';
import { checkTypes } from './check-types.js';
import { Definitions } from './definitions.js';
import { type Document, loadDocuments } from './documents.js';
import { draftNodes, type NodeDraft, type Reading } from './drafts.js';
import { type Governed, PolicyReader } from './policies.js';
import { Linker } from './requirements.js';
import { checkKeys, child, descriptionOf, entriesOf, textOf, unsupported } from './shape.js';
import { TemplateReader } from './templates.js';
import { error, positionOf, type YamlNode } from './tree.js';
import { TypeSystem } from './types.js';
import { ValueReader } from './values.js';
import { readWorkflows } from './workflows.js';

/** Reads TOSCA Simple Profile 1.0 to 1.3. Undefined if a file cannot be loaded; otherwise check `diagnostics`. */
export async function readYamlTopology(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<Topology | undefined> {
  const [document, ...imported] = (await loadDocuments(source, entry, diagnostics)) ?? [];
  if (!document) return undefined;
  try {
    return readTopology(source, document, imported);
  } catch (cause) {
    diagnostics.addRefusal(cause);
    return undefined;
  }
}

function topologyIn({ root }: Document): YamlNode | undefined {
  return child(root, root.file.grammar.topologyKey);
}

function readTopology(source: DefinitionsSource, entry: Document, imported: Document[]): Topology {
  const body = topologyIn(entry);
  if (body) checkKeys(body, 'topology');
  const reading = startReading(entry, imported, child(body, 'inputs'));
  checkTypes(reading);
  draftNodes(reading, child(body, 'node_templates'));
  const drafts = [...reading.nodes.values()].filter((draft) => draft !== undefined);
  const links = new Linker(reading, child(body, 'relationship_templates')).linkAll();
  for (const document of imported) refuseImportedNodes(reading, drafts, topologyIn(document));

  const artifacts = new ArtifactReader(
    source.files,
    [entry, ...imported].map(({ root }) => root),
  );
  const templates = new TemplateReader(reading, drafts, artifacts);
  const nodes = drafts.map((draft) => templates.node(draft));
  const relationships = links.map((link) => templates.relationship(link));

  const governed = new Map(nodes.map((node): [string, Governed] => [node.name, { node, templates: [node] }]));
  for (const relationship of relationships) governed.get(relationship.source)?.templates.push(relationship);
  for (const [draft, machine] of templates.machines) {
    const target = governed.get(draft.name);
    if (target && machine) target.machine = governed.get(machine.name)?.node;
  }
  const policies = new PolicyReader(reading, governed);
  policies.read(body);

  const values = new ValueReader(reading);
  const { root } = entry;
  const topology: Topology = {
    name: textOf(child(child(root, 'metadata'), 'template_name') ?? child(root, 'template_name')) ?? source.name,
    version: root.file.grammar.version,
    description: descriptionOf(body ? [body, root] : [root]),
    inputs: [...reading.inputs.values()].map((definition) => values.parameter(definition)),
    outputs: readOutputs(child(body, 'outputs'), values),
    nodes,
    relationships,
    plans: readWorkflows(child(body, 'workflows'), values, artifacts),
    orderingRules: policies.orderingRules,
  };
  templates.finish();
  return topology;
}

function startReading(entry: Document, imported: Document[], inputs: YamlNode | undefined): Reading {
  const types = new TypeSystem(entry, [entry, ...imported]);
  const definitions = new Definitions(types);
  return {
    types,
    definitions,
    inputs: new Map([...entriesOf(inputs)].map(([name, node]) => [name, definitions.define(name, [node])])),
    nodes: new Map(),
    links: new Map(),
    wantedOutputs: [],
    wantedArtifacts: new Set(),
    values: 0,
  };
}

/** Other tools deploy an imported file's nodes, by merging or substitution, so leaving them out is no option. */
function refuseImportedNodes({ types }: Reading, drafts: NodeDraft[], topology: YamlNode | undefined): void {
  const nodes = child(topology, 'node_templates');
  if (!nodes) return;
  const mappings = child(topology, 'substitution_mappings');
  const remedy = 'Move these nodes into the entry file.';
  if (!mappings) return unsupported(nodes, 'Declaring nodes in an imported file', remedy);
  const type = types.resolve('node', child(mappings, 'node_type'));
  const abstract = drafts.find((draft) => draft.type === type);
  if (abstract) unsupported(mappings, `Substituting this topology for "${abstract.name}"`, remedy);
}

function readOutputs(section: YamlNode | undefined, values: ValueReader): Output[] {
  return [...entriesOf(section)].flatMap(([name, node]) => {
    const definition = values.reading.definitions.define(name, [node]);
    if (!definition.default) return error(node, 'missing-key', `The output "${name}" needs a "value".`) ?? [];
    if (definition.layers.length === 0 && child(node, 'value')) checkKeys(node, 'definition');
    const value = values.expression(definition.default, definition);
    return { name, value, description: descriptionOf(definition.layers), at: positionOf(node) };
  });
}
