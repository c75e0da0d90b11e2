import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { valueText } from './format.js';
import { IconButton } from './icon.js';

export interface Crumb {
  label: string;
  to: string;
}

export function PageHeader(props: {
  title: string;
  trail?: Crumb[];
  /** Beside the title. */
  status?: ComponentChildren;
  children?: ComponentChildren;
}): JSX.Element {
  const { title, trail = [], status, children } = props;
  const name = [title, ...trail.slice(1).map(({ label }) => label), 'topoplan'].join(' · ');
  useEffect(() => void (document.title = name), [name]);
  return (
    <header class="page-header">
      {trail.map(({ label, to }) => (
        <a class="crumb" href={`#${to}`}>
          {label}
        </a>
      ))}
      <h1>{title}</h1>
      {status}
      <div class="row actions">{children}</div>
    </header>
  );
}

export function Tabs(props: { names: string[]; current: string; onPick: (name: string) => void }): JSX.Element {
  return (
    <div class="tabs">
      {props.names.map((name) => (
        <button type="button" aria-pressed={name === props.current} onClick={() => props.onPick(name)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="stack tight" aria-label={title}>
      <h3 class="eyebrow">{title}</h3>
      {children}
    </section>
  );
}

export function PanelTitle({ title, onClose }: { title: string; onClose: () => void }): JSX.Element {
  return (
    <div class="row spread">
      <h2>{title}</h2>
      <IconButton icon="close" label="Close" onClick={onClose} />
    </div>
  );
}

export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current!.showModal();
    dialog.current!.querySelector<HTMLElement>('input, textarea')?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <div class="stack">
        <PanelTitle title={props.title} onClose={props.onClose} />
        {props.children}
      </div>
    </dialog>
  );
}

/** Names with their values. Only a web address becomes a link. Shows nothing if there are none. */
export function Facts({ title, values = {} }: { title: string; values?: Record<string, unknown> }): JSX.Element | null {
  const entries = Object.entries(values).filter(([, value]) => value !== undefined && value !== null && value !== '');
  if (entries.length === 0) return null;
  return (
    <Section title={title}>
      <dl class="facts">
        {entries.map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>
              {typeof value === 'string' && /^https?:\/\/\S+$/.test(value) ? (
                <a href={value} target="_blank" rel="noreferrer">
                  {value}
                </a>
              ) : (
                valueText(value)
              )}
            </dd>
          </>
        ))}
      </dl>
    </Section>
  );
}

export function Table({ headings, children }: { headings: string[]; children: ComponentChildren }): JSX.Element {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
