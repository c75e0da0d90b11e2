import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { OperationError } from '../../hosts/operation-error.js';
import type { FoundationSettings } from './driver.js';

/** What the login server is given in exchange for a token. */
export interface Grant {
  /** Where it comes from, for messages. */
  source: string;
  client: string;
  secret: string;
  form: Record<string, string>;
  /** An `Authorization` header that may still be good. */
  token?: string;
}

/** The part of `.cf/config.json` that concerns the login. */
interface CfConfig {
  Target?: string;
  AccessToken?: string;
  RefreshToken?: string;
  UAAOAuthClient?: string;
  UAAOAuthClientSecret?: string;
}

/** A location with a `cfHome` has a login of its own, so the environment's is not sent to it. */
export async function findGrant({ api, cfHome }: FoundationSettings): Promise<Grant> {
  const { CF_CLIENT_ID, CF_CLIENT_SECRET, CF_USERNAME, CF_PASSWORD, CF_HOME } = cfHome
    ? ({} as NodeJS.ProcessEnv)
    : process.env;
  if (CF_CLIENT_ID && CF_CLIENT_SECRET) {
    const form = { grant_type: 'client_credentials' };
    return { source: 'CF_CLIENT_ID and CF_CLIENT_SECRET', client: CF_CLIENT_ID, secret: CF_CLIENT_SECRET, form };
  }
  if (CF_USERNAME && CF_PASSWORD) {
    const form = { grant_type: 'password', username: CF_USERNAME, password: CF_PASSWORD };
    return { source: 'CF_USERNAME and CF_PASSWORD', client: 'cf', secret: '', form };
  }

  const source = join(cfHome ?? (CF_HOME || homedir()), '.cf', 'config.json');
  const config = await readConfig(source);
  // The tokens of one foundation must never go to another.
  if (URL.parse(config.Target ?? '')?.origin !== new URL(api).origin || !config.AccessToken) {
    const otherwise = cfHome ? '' : ', or set CF_USERNAME and CF_PASSWORD';
    throw new OperationError(
      'bad-credentials',
      `${source} has no login for ${api}. Run "cf login -a ${api}"${otherwise}.`,
    );
  }
  return {
    source,
    client: config.UAAOAuthClient || 'cf',
    secret: config.UAAOAuthClientSecret ?? '',
    form: { grant_type: 'refresh_token', refresh_token: config.RefreshToken ?? '' },
    token: config.AccessToken,
  };
}

async function readConfig(path: string): Promise<CfConfig> {
  try {
    return { ...(JSON.parse(await readFile(path, 'utf8')) as CfConfig) };
  } catch (error) {
    const { code = 'it is not JSON' } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') return {};
    // The parser's own message would quote the file, tokens and all.
    throw new OperationError('bad-credentials', `Cannot read ${path}: ${code}. Run "cf login" again.`);
  }
}
