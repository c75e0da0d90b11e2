/** Deploys through the text interface of Tomcat's manager. */
import { OperationError } from '../../../src/hosts/operation-error.js';
import type { ReleaseFiles } from '../../plugin.js';
import { Turns } from '../../turns.js';
import { basic, exchange } from './http.js';
import type { TomcatSettings } from './index.js';
import type { ServiceCall } from './service-call.js';

const RECHECK_MS = 250;
/** Tomcat lists an application as stopped while it starts, so only a lasting state counts. */
const PATIENCE = 8;

interface War {
  files: ReleaseFiles;
  path: string;
}

const turns = new Turns();

function contextPath({ files, path }: War): string {
  return `/topoplan-${files.digest(path).slice(0, 32)}`;
}

export function applicationUrl(tomcat: TomcatSettings, war: War): string {
  return tomcat.url.replace(/\/(manager(\/text|\/html)?\/?)?$/, '') + contextPath(war);
}

export function ensureDeployed(tomcat: TomcatSettings, war: War, call: ServiceCall): Promise<void> {
  return turns.take(applicationUrl(tomcat, war), () => deploy(tomcat, war, call));
}

/** Between processes Tomcat decides: it deploys a path once, and refuses whoever asks meanwhile or later. */
async function deploy(tomcat: TomcatSettings, war: War, call: ServiceCall): Promise<void> {
  const path = contextPath(war);
  const ask = (command: string, upload?: War): Promise<string> => manager(tomcat, war, command, call, upload);
  for (let refusals = 0; ; await call.pause(RECHECK_MS)) {
    const listed = (await ask('list')).split('\n').find((line) => line.startsWith(`${path}:`));
    if (listed?.startsWith(`${path}:running`)) return;
    const said = listed ? await ask(`start?path=${path}`) : await ask(`deploy?path=${path}`, war);
    if (said.startsWith('OK')) return call.log(`${listed ? 'Started' : 'Deployed'} ${war.path} in Tomcat at ${path}`);
    if (/being serviced/.test(said) || ++refusals < PATIENCE) continue;
    throw new OperationError('war-not-deployed', `Tomcat cannot run ${war.path}; see its log${call.quote(said)}`);
  }
}

async function manager(
  tomcat: TomcatSettings,
  war: War,
  command: string,
  call: ServiceCall,
  upload?: War,
): Promise<string> {
  call.signal.throwIfAborted();
  const url = new URL(`manager/text/${command}`, applicationUrl(tomcat, war));
  const headers = { authorization: basic(tomcat.user, tomcat.password), 'accept-language': 'en' };
  const body = upload?.files.stream(upload.path);
  try {
    const reply = await exchange({ method: body ? 'PUT' : 'GET', url, headers, body }, call);
    if (reply.status === 200) return reply.body;
    const remedy = 'Check "tomcat" in config.yaml: the manager has to be installed, and the user needs manager-script.';
    throw new OperationError('war-not-deployed', `The manager at ${url.origin} answered ${reply.status}. ${remedy}`);
  } catch (error) {
    // Tomcat hangs up on a large upload that it has refused.
    if (body && error instanceof OperationError && error.code === 'connection-lost') return error.message;
    throw error;
  } finally {
    body?.destroy();
  }
}
