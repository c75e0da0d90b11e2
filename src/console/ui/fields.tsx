import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.js';

interface Labelled {
  label: string;
  hint?: ComponentChildren;
}

interface FieldProps extends Labelled {
  value: string | undefined;
  onChange: (value: string) => void;
}

/** Counted here, since the modeler renders its panels as trees of their own. */
let fields = 0;

function Field({ label, hint, control }: Labelled & { control: (ids: object) => JSX.Element }): JSX.Element {
  const [id] = useState(() => `field-${++fields}`);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {control({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextField(
  props: FieldProps & {
    placeholder?: string;
    type?: 'password' | 'number';
    min?: number;
    max?: number;
    /** Makes it a box for code. */
    lines?: number;
  },
): JSX.Element {
  const { label, hint, value = '', onChange, lines, ...rest } = props;
  const shared = {
    ...rest,
    value,
    spellcheck: false,
    autocomplete: 'off',
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  const control = (ids: object) =>
    lines ? <textarea {...ids} {...shared} rows={lines} /> : <input {...ids} {...(shared as object)} />;
  return <Field label={label} hint={hint} control={control} />;
}

export type Option = string | { value: string; label: string };

/** `blank` names the choice of nothing. A value that is no option is still shown. */
export function SelectField(props: FieldProps & { options: Option[]; blank?: string }): JSX.Element {
  const { label, hint, value = '', onChange, blank } = props;
  const options = props.options.map((one) => (typeof one === 'string' ? { value: one, label: one } : one));
  if (blank) options.unshift({ value: '', label: blank });
  if (!options.some((one) => one.value === value)) options.unshift({ value, label: value || 'Choose…' });
  const control = (ids: object) => (
    <select {...ids} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map((one) => (
        <option key={one.value} value={one.value}>
          {one.label}
        </option>
      ))}
    </select>
  );
  return <Field label={label} hint={hint} control={control} />;
}

export function Choice(
  props: Labelled & { checked: boolean; onChange: (checked: boolean) => void; group?: string; disabled?: boolean },
): JSX.Element {
  const { label, hint, checked, onChange, group, disabled } = props;
  return (
    <label class={group ? 'choice boxed' : 'choice'}>
      <input
        type={group ? 'radio' : 'checkbox'}
        name={group}
        checked={checked}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function toggled<Item>(items: Item[], item: Item, isIn: boolean): Item[] {
  return isIn ? [...items, item] : items.filter((one) => one !== item);
}

export function FileButton(props: {
  label: string;
  accept: string;
  multiple?: boolean;
  onFiles: (files: File[]) => void;
}): JSX.Element {
  const { label, onFiles, ...rest } = props;
  const pick = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    if (input.files?.length) onFiles([...input.files]);
    input.value = '';
  };
  return (
    <label class="button">
      <Icon name="upload" />
      {label}
      <input class="unseen" type="file" {...rest} onChange={pick} />
    </label>
  );
}

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ComponentChildren }): JSX.Element {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form class="stack" onSubmit={submit}>
      {children}
    </form>
  );
}

/** Inputs that nothing declares, one `NAME=VALUE` a line. */
export function PairsField(props: FieldProps): JSX.Element {
  return <TextField lines={3} placeholder="name=value" hint="One name=value on each line." {...props} />;
}

export function parsePairs(text = ''): Record<string, string> {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  return Object.fromEntries(
    lines.map((line) => {
      const [name = '', ...value] = line.split('=');
      if (value.length === 0) throw new Error(`Write the input "${name}" as name=value.`);
      return [name.trim(), value.join('=').trim()];
    }),
  );
}
