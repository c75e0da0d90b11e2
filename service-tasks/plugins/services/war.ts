import { asText, own } from '../../../src/tosca/value.js';
import type { Invocation, InvocationResult } from '../../plugin.js';
import { IN_TOPOLOGY, protocolOf, runsInTopology, warOf } from './artifacts.js';
import type { ServiceSettings } from './index.js';
import { badProperty } from './properties.js';
import { callRest } from './rest.js';
import { callService } from './service-call.js';
import { callSoap } from './soap.js';
import { applicationUrl, ensureDeployed } from './tomcat.js';

const PORT_IN_TOPOLOGY = 8080;
const MARKED_HOST = new RegExp(`^(?:(https?:)/)?/?/?${IN_TOPOLOGY.source}(:[^/]+)?`);

export function invokeWar(invocation: Invocation, { tomcat, callback }: ServiceSettings): Promise<InvocationResult> {
  const { artifact } = invocation.implementation;
  return callService(invocation, async (call) => {
    let url: URL | undefined;
    if (!tomcat || runsInTopology(artifact)) url = call.address((template) => addressInTopology(template, invocation));
    else {
      const war = { files: invocation.csar.files, path: warOf(artifact) ?? '' };
      url = call.address((path) => `${applicationUrl(tomcat, war)}/${path.trim().replace(/^\//, '')}`);
      if (!url) throw badProperty('The artifact needs the property "ServiceEndpoint".');
      if (!call.checkpoint.waiting) await ensureDeployed(tomcat, war, call);
    }
    return protocolOf(artifact) === 'rest' ? callRest(call, url) : callSoap(call, url, callback);
  });
}

function addressInTopology(template: string, { inputs }: Invocation): string {
  return template.trim().replace(MARKED_HOST, (_marker, scheme: string | undefined, list: string, port?: string) => {
    const names = list.split('_');
    const name = names.find((candidate) => asText(own(inputs, candidate)) !== '');
    if (name !== undefined) return `${scheme ?? 'http:'}//{{${name}}}${port ?? `:${PORT_IN_TOPOLOGY}`}`;
    throw badProperty(`The endpoint needs a value in one of the operation's inputs ${names.join(', ')}.`);
  });
}
