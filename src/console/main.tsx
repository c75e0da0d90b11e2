import { render } from 'preact';
import { signIn } from './api/client.js';
import { App } from './shell/app.js';
import { restoreTheme } from './shell/theme.js';
import { go } from './ui/router.js';

/** The link that `serve` prints carries a token, which must not stay in the address or the history. */
function takeToken(): void {
  const secret = /^#token=(.+)$/.exec(location.hash)?.[1];
  if (!secret) return;
  signIn(secret);
  go('/', { replace: true });
}

addEventListener('hashchange', takeToken);
takeToken();
restoreTheme();
render(<App />, document.body);
