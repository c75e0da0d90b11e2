/** What a run asks of the user, and the buttons that answer. */
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { path, send } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Run } from '../api/types.js';
import { Problem } from '../ui/feedback.js';
import { PairsField, parsePairs } from '../ui/fields.js';
import { moment } from '../ui/format.js';
import { useAction } from '../ui/hooks.js';
import { isLive } from './use-run.js';

const MOST_FAILURES = 3;

interface Props {
  run: Run;
  onSteered: () => void;
  onSelect: (element: string) => void;
}

export function CancelButton({ run, onSteered }: Omit<Props, 'onSelect'>): JSX.Element | null {
  const { start, busy, error } = useAction();
  if (!useSession().mayChange || !(isLive(run) || run.status === 'waiting')) return null;
  const cancel = () =>
    confirm('Stop this run and its scripts? It can be resumed.') &&
    start(() => send('POST', path`/runs/${run.id}/cancel`).then(onSteered));
  return (
    <>
      <Problem error={error} />
      <button type="button" class="button danger" disabled={busy} onClick={cancel}>
        {busy ? 'Cancelling…' : 'Cancel run'}
      </button>
    </>
  );
}

export function Steering({ run, isLatest, onSteered, onSelect }: Props & { isLatest: boolean }): JSX.Element {
  const { start, busy, error } = useAction();
  const [pairs, setPairs] = useState('');
  const maySteer = useSession().mayChange && isLatest;
  const { status, failures, waits } = run;

  const button = (label: string, route: string, body: object, style = '') => {
    const steer = async (): Promise<void> => {
      const inputTexts = pairs.trim() === '' ? undefined : parsePairs(pairs);
      await send('POST', path`/runs/${run.id}/${route}`, { ...body, inputTexts });
      setPairs('');
      onSteered();
    };
    return (
      <button type="button" class={`button ${style}`} disabled={busy} onClick={() => start(steer)}>
        {label}
      </button>
    );
  };
  const callout = (tone: string, text: ComponentChildren, buttons: ComponentChildren) => (
    <div class={`callout ${tone}`} role="status">
      <div class="stack tight">{text}</div>
      {maySteer && buttons && (
        <div class="row actions">
          <details>
            <summary>With inputs</summary>
            <PairsField label="Inputs" value={pairs} onChange={setPairs} />
          </details>
          {buttons}
        </div>
      )}
    </div>
  );
  const rollBack = (
    <a class="button" href={path`#/applications/${run.application}/rollback`}>
      Roll back
    </a>
  );
  const reasons = failures.slice(0, MOST_FAILURES).map(({ message, element }) => (
    <p>
      {element ? message.split('\n')[0] : message}{' '}
      {element && (
        <button type="button" class="link" onClick={() => onSelect(element)}>
          Show the log
        </button>
      )}
    </p>
  ));
  return (
    <>
      {status === 'failed' &&
        callout(
          'bad',
          <>
            {reasons}
            {failures.length > MOST_FAILURES && <p>And {failures.length - MOST_FAILURES} more.</p>}
          </>,
          <>
            {rollBack}
            {button('Skip', 'resume', { skip: true })}
            {button('Retry', 'resume', { retry: true }, 'primary')}
          </>,
        )}
      {status === 'cancelled' &&
        callout(
          'idle',
          <p>The run was cancelled. What it had done is kept.</p>,
          <>
            {rollBack}
            {button('Resume', 'resume', {}, 'primary')}
          </>,
        )}
      {waits.map(({ kind, element, name, due }) => {
        if (kind === 'timer') return callout('wait', <p>Waiting until {moment(due!)}.</p>, undefined);
        const text = (
          <p>
            Waiting for the {kind} <b>{name}</b>
          </p>
        );
        if (kind !== 'approval')
          return callout('wait', text, button('Send it', 'messages', { message: name }, 'primary'));
        const answers = [
          button('Reject', 'approvals', { task: element, reject: true }),
          button('Approve', 'approvals', { task: element }, 'primary'),
        ];
        return callout('wait', text, answers);
      })}
      <Problem error={error} />
    </>
  );
}
