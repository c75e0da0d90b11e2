import { randomUUID } from 'node:crypto';

export const USER = { username: 'deployer', password: 'pass word&+%' };
export const CLIENT = { id: 'pipeline', secret: 'client-s3cret' };

/** The login server. A refresh token is good for one use. */
export class Uaa {
  accessTokens = new Set();
  refreshTokens = new Set();

  issue() {
    const tokens = { access_token: `access-${randomUUID()}`, refresh_token: `refresh-${randomUUID()}` };
    this.accessTokens.add(tokens.access_token);
    this.refreshTokens.add(tokens.refresh_token);
    return { ...tokens, token_type: 'bearer', expires_in: 599 };
  }

  accepts(authorization = '') {
    return this.accessTokens.has(authorization.replace(/^bearer /i, ''));
  }

  /** POST /oauth/token */
  grant(authorization = '', form) {
    const { grant_type: type, username, password, refresh_token: token } = Object.fromEntries(form);
    const client = Buffer.from(authorization.replace(/^Basic /, ''), 'base64').toString();
    const granted =
      type === 'client_credentials'
        ? client === `${CLIENT.id}:${CLIENT.secret}`
        : client === 'cf:' &&
          (type === 'password'
            ? username === USER.username && password === USER.password
            : this.refreshTokens.delete(token));
    if (granted) return { status: 200, body: this.issue() };
    const error_description = token ? `Invalid refresh token (expired): ${token}` : 'Bad credentials';
    return { status: 401, body: { error: token ? 'invalid_token' : 'unauthorized', error_description } };
  }
}
