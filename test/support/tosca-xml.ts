import { evaluate } from '../../src/tosca/evaluate.js';
import { folderWith, readAndClose } from './csar-files.js';

export const LIFECYCLE = 'http://opentosca.org/interfaces/lifecycle';

export function definitions(body) {
  return `<Definitions id="shop" targetNamespace="urn:shop" xmlns="http://docs.oasis-open.org/tosca/ns/2011/12"
  xmlns:base="http://docs.oasis-open.org/tosca/ns/2011/12/ToscaBaseTypes" xmlns:my="urn:shop"
  xmlns:wy="http://www.opentosca.org/winery/extensions/tosca/2013/02/12">
${body}
</Definitions>`;
}

export function service(topology, rest = '') {
  return `<ServiceTemplate id="Shop">${rest}<TopologyTemplate>\n${topology}\n</TopologyTemplate></ServiceTemplate>`;
}

export function properties(values) {
  const entries = Object.entries(values).map(([name, value]) => `<${name}>${String(value)}</${name}>`);
  return `<Properties><Values xmlns="urn:shop">${entries.join('')}</Values></Properties>`;
}

export function node(id, type, values = {}, rest = '') {
  return `<NodeTemplate id="${id}" type="${type}">${properties(values)}${rest}</NodeTemplate>\n`;
}

export function link(source, type, target, rest = '') {
  return `<RelationshipTemplate id="${source}_${target}" type="${type}">${rest}
  <SourceElement ref="${source}"/><TargetElement ref="${target}"/></RelationshipTemplate>\n`;
}

export function policy(type, values) {
  return `<Policies><Policy policyType="my:${type}">${properties(values)}</Policy></Policies>`;
}

/** Operations map to their parameters: `name`, `optional?` or `>output`. */
export function declaredInterface(name, operations) {
  const declared = Object.entries(operations).map(([operation, parameters]) => {
    const list = (direction, names) =>
      `<${direction}Parameters>${names
        .map(
          (p) =>
            `<${direction}Parameter name="${p.replace(/[>?]/, '')}" required="${p.endsWith('?') ? 'no' : 'yes'}"/>`,
        )
        .join('')}</${direction}Parameters>`;
    const outputs = parameters.filter((parameter) => parameter.startsWith('>'));
    const inputs = parameters.filter((parameter) => !outputs.includes(parameter));
    return `<Operation name="${operation}">${list('Input', inputs)}${list('Output', outputs)}</Operation>`;
  });
  return `<Interface name="${name}">${declared.join('')}</Interface>`;
}

/** A type whose operations are all implemented by one artifact, `NAME.sh` unless told otherwise. */
export function implementedType(name, interfaces, { parent, kind = 'Node', file = `${name}.sh`, values = {} } = {}) {
  const section = kind === 'Node' ? 'Interfaces' : 'SourceInterfaces';
  const declared = Object.entries(interfaces).map(([key, operations]) => declaredInterface(key, operations));
  const type = file.endsWith('.sh') ? 'base:ScriptArtifact' : 'my:WAR';
  return `<${kind}Type name="${name}">${parent ? `<DerivedFrom typeRef="${parent}"/>` : ''}
  <${section}>${declared.join('')}</${section}></${kind}Type>
<ArtifactTemplate id="${name}Code" type="${type}">${properties(values)}
  <ArtifactReferences><ArtifactReference reference="${file}"/></ArtifactReferences></ArtifactTemplate>
<${kind}TypeImplementation name="${name}Impl" ${kind.toLowerCase()}Type="my:${name}"><ImplementationArtifacts>
  <ImplementationArtifact artifactType="${type}" artifactRef="my:${name}Code"/>
</ImplementationArtifacts></${kind}TypeImplementation>\n`;
}

export async function readXml(body, files = {}) {
  const result = await readAndClose(folderWith({ 'Definitions/shop.tosca': definitions(body), ...files }));
  const topology = result.csar?.topology;
  const named = (name) => [...topology.nodes, ...topology.relationships].find((template) => template.name === name);
  const operation = (name, role) => named(name).operations.find((candidate) => candidate.role === role);
  const valueOf = (expression, self, state = {}) => evaluate(expression, scopeOf(topology, self, state));
  const inputsOf = (name, role, state) =>
    Object.fromEntries(
      operation(name, role).inputs.map((input) => [input.name, input.value && valueOf(input.value, name, state)]),
    );
  return { ...result, topology, named, operation, valueOf, inputsOf };
}

/** One instance of every template, with run-time attributes keyed `Name.attribute`. */
function scopeOf({ nodes, relationships }, self, { inputs = {}, attributes = {} }) {
  const viewOf = (name) => {
    const template = [...nodes, ...relationships].find((candidate) => candidate.name === name);
    const view = template && { template, id: name, attribute: (key) => attributes[`${name}.${key}`] };
    if (template?.source)
      return { ...view, source: () => viewOf(template.source), target: () => viewOf(template.target) };
    const hosting = relationships.find(({ kind, source }) => kind === 'hosting' && source === name);
    return view && { ...view, host: () => viewOf(hosting?.target) };
  };
  return { inputs, self: viewOf(self), instancesOf: (name) => [viewOf(name)] };
}
