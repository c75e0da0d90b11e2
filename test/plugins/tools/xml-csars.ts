import { declaredInterface, definitions, LIFECYCLE, properties } from '../../support/tosca-xml.js';

export function artifactTemplate(id, type, file, content = '') {
  const reference = file && `<ArtifactReferences><ArtifactReference reference="${file}"/></ArtifactReferences>`;
  return `<ArtifactTemplate id="${id}" type="${type}">${content}${reference ?? ''}</ArtifactTemplate>\n`;
}

export function deploymentArtifact(name, type, content = '') {
  return `<DeploymentArtifacts><DeploymentArtifact name="${name}" artifactType="${type}" artifactRef="my:${name}">
    ${content}</DeploymentArtifact></DeploymentArtifacts>`;
}

/**
 * A type with its implementation. `artifacts` lists `[operation, file, type, properties]`, and an artifact
 * without an operation is for all of them.
 */
export function typeWith(name, operations, artifacts, { parent, kind = 'Node', interfaceName = LIFECYCLE } = {}) {
  const section = kind === 'Node' ? 'Interfaces' : 'SourceInterfaces';
  const parts = artifacts.map(([operation, file, type = 'base:ScriptArtifact', values], index) => ({
    template: artifactTemplate(`${name}${index}`, type, file, values && properties(values)),
    use: `<ImplementationArtifact interfaceName="${interfaceName}" ${operation ? `operationName="${operation}"` : ''}
      artifactType="${type}" artifactRef="my:${name}${index}"/>`,
  }));
  return `<${kind}Type name="${name}">${parent ? `<DerivedFrom typeRef="${parent}"/>` : ''}
    <${section}>${declaredInterface(interfaceName, operations)}</${section}></${kind}Type>
  ${parts.map(({ template }) => template).join('')}
  <${kind}TypeImplementation name="${name}Impl" ${kind.toLowerCase()}Type="my:${name}">
    <ImplementationArtifacts>${parts.map(({ use }) => use).join('')}</ImplementationArtifacts>
  </${kind}TypeImplementation>\n`;
}

export function xmlFiles(body, files = {}) {
  return {
    'TOSCA-Metadata/TOSCA.meta':
      'TOSCA-Meta-Version: 1.0\nCSAR-Version: 1.0\nCreated-By: test\nEntry-Definitions: Definitions/shop.tosca\n',
    'Definitions/shop.tosca': definitions(body),
    ...files,
  };
}

export function boundaryOutputs(node, ...names) {
  const mappings = names.map(
    (name) =>
      `<PropertyMapping serviceTemplatePropertyRef="${name}" targetObjectRef="${node}" targetPropertyRef="${name}"/>`,
  );
  return `<BoundaryDefinitions><Properties><PropertyMappings>${mappings.join('')}</PropertyMappings></Properties></BoundaryDefinitions>`;
}

export const OPERATING_SYSTEM = {
  waitForAvailability: ['VMIP', 'VMUserName', 'VMPrivateKey', '>WaitResult'],
  runScript: ['VMIP', 'VMUserName', 'VMPrivateKey', 'Script', '>ScriptResult'],
  transferFile: ['VMIP', 'SourceURLorLocalPath', 'TargetAbsolutePath', '>TransferResult'],
  installPackage: ['VMIP', 'PackageNames', '>InstallResult'],
};
