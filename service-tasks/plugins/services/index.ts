import type { Plugin } from '../../plugin.js';
import { kindOf, restObstacle, soapObstacle, warObstacle } from './artifacts.js';

export interface TomcatSettings {
  url: string;
  user: string;
  password: string;
}

export interface CallbackSettings {
  /** Where to listen. Default: the interface that reaches the service. */
  host?: string;
  /** Default: a free one for each call. */
  port?: number;
  /** The base address that services are told, where it differs from the listener's. */
  url?: string;
}

export interface ServiceSettings {
  tomcat?: TomcatSettings;
  callback?: CallbackSettings;
}

export function servicePluginsFor(settings: ServiceSettings): Plugin[] {
  return [
    {
      name: 'rest',
      runsOn: 'service',
      accepts: (artifact) => kindOf(artifact) === 'rest',
      obstacle: ({ artifact }) => restObstacle(artifact),
      invoke: async (invocation) => (await import('./rest.js')).invokeRest(invocation),
    },
    {
      name: 'soap',
      runsOn: 'service',
      accepts: (artifact) => kindOf(artifact) === 'soap',
      obstacle: ({ artifact }, files) => soapObstacle(artifact, files),
      invoke: async (invocation) => (await import('./soap.js')).invokeSoap(invocation, settings.callback),
    },
    {
      name: 'war',
      runsOn: 'service',
      accepts: (artifact) => kindOf(artifact) === 'war',
      obstacle: ({ artifact }, files) => warObstacle(artifact, files, settings.tomcat !== undefined),
      invoke: async (invocation) => (await import('./war.js')).invokeWar(invocation, settings),
    },
  ];
}

export const servicePlugins: readonly Plugin[] = servicePluginsFor({});
