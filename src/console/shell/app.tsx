import type { JSX } from 'preact';
import { connected, get, signOut, token } from '../api/client.js';
import { SessionContext } from '../api/session.js';
import type { Session } from '../api/types.js';
import { Await } from '../ui/feedback.js';
import { useLoad } from '../ui/hooks.js';
import { IconButton } from '../ui/icon.js';
import { address, parseAddress } from '../ui/router.js';
import { SignIn } from './sign-in.js';
import { toggleTheme } from './theme.js';
import { View } from './view.js';

const HEARTBEAT_MS = 5000;

const SECTIONS = [
  { label: 'Applications', to: '/applications', covers: ['', 'applications', 'runs'] },
  { label: 'Catalogue', to: '/csars', covers: ['csars'] },
  { label: 'Evaluation', to: '/evaluation', covers: ['evaluation'] },
];

export function App(): JSX.Element {
  const secret = token.use();
  return secret ? <SignedIn key={secret} /> : <SignIn />;
}

function SignedIn(): JSX.Element {
  const session = useLoad(() => get<Session>('/me'), [], { every: HEARTBEAT_MS });
  const { parts } = parseAddress(address.use());
  return (
    <>
      <nav class="top-bar">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="22" height="22" />
          topoplan
        </a>
        {SECTIONS.map(({ label, to, covers }) => (
          <a href={`#${to}`} aria-current={covers.includes(parts[0] ?? '') && 'page'}>
            {label}
          </a>
        ))}
        <a href="api/reference/" target="_blank" rel="noreferrer">
          API
        </a>
        <div class="row actions">
          {session.data?.server.allowLocal && (
            <span class="badge wait" title="It was started with --allow-local.">
              This server may run code on its own machine
            </span>
          )}
          <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
          {session.data && (
            <span class="muted" title={`Role: ${session.data.role}`}>
              {session.data.name}
            </span>
          )}
          <button type="button" class="button quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
      </nav>
      {!connected.use() && (
        <p class="banner" role="alert">
          The server cannot be reached, so what you see may be out of date. Reconnecting…
        </p>
      )}
      <main>
        <Await loaded={session}>
          {(data) => (
            <SessionContext.Provider value={data}>
              <View key={JSON.stringify(parts)} parts={parts} />
            </SessionContext.Provider>
          )}
        </Await>
      </main>
    </>
  );
}
