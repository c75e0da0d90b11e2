/** How every view says that it is loading, empty or has a problem. */
import type { ComponentChildren, JSX } from 'preact';
import { messageOf } from '../../tosca/diagnostics.js';
import { ApiError } from '../api/client.js';
import type { Diagnostic } from '../api/types.js';
import type { Loaded } from './hooks.js';

const MOST_DIAGNOSTICS = 100;

export type Tone = 'good' | 'busy' | 'wait' | 'bad' | 'idle';

const TONES: Record<string, Tone> = {
  ...Object.fromEntries(['deployed', 'done', 'started', 'add', 'start'].map((state) => [state, 'good'])),
  ...Object.fromEntries(['failed', 'error', 'unhealthy', 'unreachable', 'remove'].map((state) => [state, 'bad'])),
  ...Object.fromEntries(['waiting', 'interrupted', 'unknown', 'replace', 'warning'].map((state) => [state, 'wait'])),
};

export function toneOf(state: string): Tone {
  return TONES[state] ?? (state === 'active' || state.endsWith('ing') ? 'busy' : 'idle');
}

export function Badge({ state }: { state: string }): JSX.Element {
  return <span class={`badge ${toneOf(state)}`}>{state}</span>;
}

export function Spinner({ label = 'Loading' }: { label?: string }): JSX.Element {
  return (
    <div class="loading" role="status">
      {label}…
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Diagnostics({ list }: { list: Diagnostic[] }): JSX.Element {
  return (
    <>
      {list.slice(0, MOST_DIAGNOSTICS).map(({ severity, message, file, line, sourceLine }) => (
        <div class={`notice ${toneOf(severity)}`}>
          <p>{message}</p>
          {file && <code class="muted">{line ? `${file}:${line}` : file}</code>}
          {sourceLine && <pre>{sourceLine}</pre>}
        </div>
      ))}
      {list.length > MOST_DIAGNOSTICS && <p class="muted">And {list.length - MOST_DIAGNOSTICS} more.</p>}
    </>
  );
}

export function Problem({ error }: { error: unknown }): JSX.Element | null {
  if (!error) return null;
  const found = error instanceof ApiError ? error.diagnostics : [];
  return (
    <div class="stack tight problem" role="alert">
      <Diagnostics list={found.length > 0 ? found : [{ severity: 'error', code: '', message: messageOf(error) }]} />
    </div>
  );
}

export function Await<Data>(props: { loaded: Loaded<Data>; children: (data: Data) => ComponentChildren }): JSX.Element {
  const { data, error } = props.loaded;
  if (error) return <Problem error={error} />;
  return data === undefined ? <Spinner /> : <>{props.children(data)}</>;
}
