import type { DefinitionsSource } from '../definitions-source.js';
import { type Diagnostics, refusal } from '../diagnostics.js';
import type { Topology } from '../topology.js';
import { readOutputs } from './boundary.js';
import { completeLink } from './connections.js';
import { loadDefinitions } from './definitions.js';
import { settleInputs } from './inputs.js';
import { settleMachines } from './machines.js';
import { described, setting } from './names.js';
import { settleInstallation } from './native.js';
import { bindToNode } from './parameters.js';
import { readPlans } from './plans.js';
import { applyPolicies } from './policies.js';
import type { Reading } from './reading.js';
import { readSplits } from './splits.js';
import { Stacks } from './stacks.js';
import { readTemplates } from './templates.js';
import { Types } from './types.js';
import { childAt, childrenAt, type XmlElement } from './xml-tree.js';

/** Reads TOSCA 1.0 XML, as the standard has it and as Winery exports it. Throws a Refusal if `entry` is no such file. */
export async function readXmlTopology(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<Topology | undefined> {
  const loaded = await loadDefinitions(source, entry, diagnostics);
  if (!loaded) return undefined;
  const { root, definitions } = loaded;
  const types = new Types(definitions, diagnostics);
  const reading: Reading = { files: source.files, definitions, types, diagnostics, inputs: new Map() };
  const serviceTemplate = mainServiceTemplate(root);

  const templates = readTemplates(childAt(serviceTemplate, 'TopologyTemplate'), reading);
  const nodes = [...templates.nodes.keys()];
  const relationships = templates.links.map(({ relationship }) => relationship);
  const stacks = new Stacks(nodes, templates.links);
  settleMachines(stacks, diagnostics);
  for (const { name, at } of nodes.filter(({ properties }) => properties.instanceRef?.value)) {
    const message = `"${name}" stands for a machine of another application, which "instanceRef" cannot reach. Give that machine's address as a location.`;
    diagnostics.warning('instance-ref', message, at);
  }
  for (const node of nodes) settleInstallation(node, diagnostics);
  for (const link of templates.links) completeLink(link, stacks, reading);
  for (const node of nodes) node.operations = node.operations.map((operation) => bindToNode(operation, node, stacks));

  const boundary = childAt(serviceTemplate, 'BoundaryDefinitions');
  return {
    name: setting(serviceTemplate, 'id') ?? source.name,
    version: 'tosca_xml_1_0',
    ...described(serviceTemplate),
    inputs: settleInputs([...reading.inputs.values()], nodes, relationships),
    outputs: readOutputs(boundary, templates.anchors, diagnostics),
    nodes,
    relationships,
    plans: readPlans(serviceTemplate, reading),
    orderingRules: applyPolicies(boundary, templates, stacks, reading),
    ...readSplits(serviceTemplate, templates, diagnostics),
  };
}

function mainServiceTemplate(root: XmlElement): XmlElement {
  const all = childrenAt(root, 'ServiceTemplate');
  const [main, other] = all.length > 1 ? all.filter((template) => !setting(template, 'substitutableNodeType')) : all;
  if (!main || other) {
    const message = `This file has ${all.length} service templates, and exactly one is needed. Give the file that holds only the application's.`;
    throw refusal('no-service-template', message, (other ?? root).at);
  }
  if (!childAt(main, 'TopologyTemplate')) {
    throw refusal('no-topology', 'The service template needs a <TopologyTemplate> with its nodes.', main.at);
  }
  return main;
}
