/** What can be told about a service artifact before it runs. */
import { suggestion } from '../../../src/tosca/diagnostics.js';
import { type CsarFiles, isUrl } from '../../../src/tosca/files.js';
import type { Artifact } from '../../../src/tosca/topology.js';
import { asText } from '../../../src/tosca/value.js';

/** OpenTOSCA's mark for a service that runs in the topology, around the names of its address. */
export const IN_TOPOLOGY = /PLACEHOLDER_(\w+)_PLACEHOLDER/;

const ADDRESS = ['url', 'endpoint', 'service_endpoint'];
const COMMON = [...ADDRESS, 'user', 'password', 'token', 'auth_header', 'headers', 'outputs', 'idempotent', 'timeout'];
const POLLING = ['poll_url', 'poll_status', 'poll_done', 'poll_failed', 'poll_interval'];
const REST = [...COMMON, ...POLLING, 'invocation_type', 'method', 'body', 'format', 'accept_status'];
const SOAP = [...COMMON, 'invocation_type', 'operation', 'port_type', 'callback'];

const plain = (name: string): string => name.replaceAll(/[-_]/g, '').toLowerCase();

/** The key that stands for one of `names`, however a dialect spells it. */
export function keyOf(record: object, ...names: string[]): string | undefined {
  return Object.keys(record).find((key) => names.some((name) => plain(name) === plain(key)));
}

export function addressKey({ properties }: Artifact): string | undefined {
  return keyOf(properties, ...ADDRESS);
}

function writtenText({ properties }: Artifact, key: string | undefined): string {
  const expression = key === undefined ? undefined : properties[key];
  return expression?.kind === 'value' ? asText(expression.value) : '';
}

export function protocolOf(artifact: Artifact): 'rest' | 'soap' | undefined {
  const text = writtenText(artifact, keyOf(artifact.properties, 'invocation_type'));
  return /^rest/i.test(text) ? 'rest' : /^soap/i.test(text) ? 'soap' : undefined;
}

export function kindOf(artifact: Artifact): 'rest' | 'soap' | 'war' | undefined {
  const [primary = ''] = artifact.files;
  const named = (pattern: RegExp): boolean =>
    artifact.types.some((type) => pattern.test(type.replace(/_[\w.-]*\d$/, '').replace(/^.*[.:}/]/, '')));
  if (named(/^war(-java\d+|artifact)?$/i) || /\.war$/i.test(primary)) return 'war';
  if (named(/^rest(artifact|service)?$/i)) return 'rest';
  if (named(/^(soap|wsdl)(artifact|service)?$/i) || /[.?]wsdl$/i.test(primary)) return 'soap';
  // Winery's script templates may carry an invocation type as well.
  return primary === '' || isUrl(primary) ? protocolOf(artifact) : undefined;
}

export function wsdlOf(artifact: Artifact): string | undefined {
  const described = artifact.files.find((file) => /[.?]wsdl$/i.test(file));
  return described ?? (kindOf(artifact) === 'soap' ? artifact.files[0] : undefined);
}

export function warOf({ files }: Artifact): string | undefined {
  return files.find((file) => /\.war$/i.test(file)) ?? files[0];
}

export function runsInTopology(artifact: Artifact): boolean {
  return IN_TOPOLOGY.test(writtenText(artifact, addressKey(artifact)));
}

export function restObstacle(artifact: Artifact): string | undefined {
  const has = (name: string): boolean => keyOf(artifact.properties, name) !== undefined;
  return sentences(
    addressKey(artifact) === undefined && `The artifact "${artifact.name}" needs the property "url".`,
    has('poll_status') && !has('poll_done') && '"poll_status" needs "poll_done": the states in which the job is done.',
    ...unknownProperties(artifact, REST),
  );
}

export function soapObstacle(artifact: Artifact, files: CsarFiles): string | undefined {
  const wsdl = wsdlOf(artifact);
  const lost = wsdl === undefined && addressKey(artifact) === undefined;
  return sentences(
    lost && `The artifact "${artifact.name}" needs a WSDL file or the property "endpoint".`,
    wsdl !== undefined && !isUrl(wsdl) && absence(wsdl, files),
    ...unknownProperties(artifact, SOAP),
  );
}

export function warObstacle(artifact: Artifact, files: CsarFiles, hasTomcat: boolean): string | undefined {
  const war = warOf(artifact);
  const deployed = !runsInTopology(artifact);
  if (deployed && !hasTomcat) {
    return `"${artifact.name}" is a WAR, and needs a Tomcat. Name one in config.yaml in the data folder: "tomcat: { url: http://127.0.0.1:8080, user: NAME, password: SECRET }". That user needs the role manager-script.`;
  }
  return sentences(
    deployed && (war === undefined ? `The artifact "${artifact.name}" names no file.` : absence(war, files)),
    protocolOf(artifact) === 'rest' ? restObstacle(artifact) : soapObstacle(artifact, files),
  );
}

function absence(path: string, files: CsarFiles): string | false {
  return !files.get(path) && `The CSAR has no file ${path}. Add it, or correct the path.`;
}

/** A misspelt "method" would silently change what is sent. A CSAR's own type may have further properties. */
function unknownProperties({ name, types, properties }: Artifact, known: string[]): string[] {
  return Object.keys(properties)
    .filter((key) => !known.some((candidate) => plain(candidate) === plain(key)))
    .filter((key) => types[0]?.startsWith('topoplan.') || suggestion(key, known) !== '')
    .map((key) => `The artifact "${name}" takes no property "${key}".${suggestion(key, known)}`);
}

function sentences(...problems: (string | false | undefined)[]): string | undefined {
  return problems.filter(Boolean).join(' ') || undefined;
}
