import { emptyModel } from '../../../src/model/model.js';
import { targetModel } from '../../../src/model/target.js';
import { ModelView } from '../../../src/model/views.js';
import { checkTopology } from '../../../src/tosca/check-topology.js';
import { Diagnostics } from '../../../src/tosca/diagnostics.js';
import { evaluate } from '../../../src/tosca/evaluate.js';
import { own } from '../../../src/tosca/value.js';
import { readYamlTopology } from '../../../src/tosca/yaml/read-yaml.js';

/** Reads `main` and the files that it imports. Each gets the version as its line 1. */
export async function read(version, main, others = {}) {
  const texts = { 'main.yaml': main, ...others };
  const readText = async (path) => own(texts, path) && `tosca_definitions_version: ${version}\n${texts[path]}`;
  const diagnostics = new Diagnostics();
  const files = { list: [], get: () => undefined };
  const source = { name: 'app', files, readText, yamlFiles: () => Object.keys(texts) };
  const topology = await readYamlTopology(source, 'main.yaml', diagnostics);
  if (topology) checkTopology(topology, diagnostics);
  const errors = diagnostics.list.filter(({ severity }) => severity === 'error');
  const links = topology?.relationships.map(({ source: from, kind, target }) => `${from} ${kind} ${target}`);
  return { topology, errors, links, warnings: diagnostics.list.filter(({ severity }) => severity === 'warning') };
}

/** The instances that a topology comes to, and its outputs. */
export function built(topology, given = {}) {
  const inputs = {
    ...Object.fromEntries(topology.inputs.map((input) => [input.name, input.default ?? null])),
    ...given,
  };
  const release = { id: 'r', name: 'app', topology, inputs, digests: {} };
  const model = targetModel({ release, settings: emptyModel(release).settings });
  const view = new ModelView(model);
  return {
    nodes: [...model.nodes.keys()],
    links: [...model.relationships.values()].map(({ source, target }) => `${source}>${target}`),
    outputs: Object.fromEntries(topology.outputs.map(({ name, value }) => [name, evaluate(value, view.scope())])),
    properties: (id) => view.properties(model.nodes.get(id)),
  };
}
