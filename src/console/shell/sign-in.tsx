import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { rejected, signIn } from '../api/client.js';
import { Form, TextField } from '../ui/fields.js';

export function SignIn(): JSX.Element {
  const [secret, setSecret] = useState('');
  return (
    <main class="sign-in">
      <div class="card stack">
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to topoplan</h1>
        {rejected.use() && (
          <p class="notice bad" role="alert">
            The server does not know that token. It may have been revoked.
          </p>
        )}
        <Form onSubmit={() => secret.trim() && signIn(secret.trim())}>
          <TextField label="Token" type="password" placeholder="tp_…" value={secret} onChange={setSecret} />
          <button type="submit" class="button primary">
            Sign in
          </button>
        </Form>
        <p class="muted">
          The server prints a link with a token when it first starts. For another, run on its machine:
        </p>
        <pre>topoplan token create NAME</pre>
        <small>
          In a checkout, <code>topoplan</code> is <code>node dist/topoplan.js</code>.
        </small>
      </div>
    </main>
  );
}
