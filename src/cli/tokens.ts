import type { Role } from '../platform/tokens.js';
import { withBackend } from './backend.js';
import type { JsonOption } from './options.js';
import { print, printJson, printTable, say } from './output.js';

export function create(name: string, { role, json }: JsonOption & { role: Role }): Promise<void> {
  return withBackend(async (backend) => {
    const token = await backend.createToken(name, role);
    if (json) return printJson(token);
    say(`The ${role} token "${name}" is shown only this once:`);
    print(token.secret);
  });
}

export function list({ json }: JsonOption): Promise<void> {
  return withBackend(async (backend) => {
    const all = await backend.listTokens();
    if (json) printJson(all);
    else if (all.length === 0) say('There is no token. Make one with: topoplan token create NAME');
    else
      printTable(
        ['NAME', 'ROLE', 'CREATED'],
        all.map(({ name, role, createdAt }) => [name, role, createdAt]),
      );
  });
}

export function revoke(name: string, { json }: JsonOption): Promise<void> {
  return withBackend(async (backend) => {
    await backend.revokeToken(name);
    if (json) printJson({ revoked: name });
    else say(`Revoked "${name}".`);
  });
}
