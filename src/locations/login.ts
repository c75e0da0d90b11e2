import type { SshAccess } from '../hosts/host.js';
import type { Settings } from './settings.js';

export type Login = Omit<SshAccess, 'transport' | 'address' | 'port'>;

/** The settings for logging in over SSH, which every driver of remote machines has. */
export function readLogin(settings: Settings, defaultUser: string): Login {
  const agent = settings.read(
    'agent',
    "true, false or the path of the agent's socket",
    (value) => typeof value === 'boolean' || typeof value === 'string',
  );
  const login = {
    user: settings.text('user') ?? defaultUser,
    privateKeyFile: settings.path('privateKeyFile'),
    passphrase: settings.text('passphrase'),
    passphraseEnv: settings.text('passphraseEnv'),
    password: settings.text('password'),
    passwordEnv: settings.text('passwordEnv'),
    agent: typeof agent === 'string' ? settings.resolve(agent) : agent,
    sudo: settings.flag('sudo'),
  };
  for (const key of ['password', 'passphrase'] as const) {
    if (login[key] !== undefined && login[`${key}Env`] !== undefined) {
      settings.complain(key, `give "${key}" or "${key}Env", not both.`);
    }
  }
  return JSON.parse(JSON.stringify(login)) as typeof login;
}
