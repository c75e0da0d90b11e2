import type { JSX } from 'preact';
import type { Parameter } from '../api/types.js';
import { SelectField, TextField } from '../ui/fields.js';
import { valueText } from '../ui/format.js';
import { Section } from '../ui/layout.js';

interface Props {
  parameters: Parameter[];
  texts?: Record<string, string>;
  /** What an empty field means, where that is not the default. */
  whenEmpty?: string;
  onChange: (texts: Record<string, string>) => void;
}

/** A field for each typed input. The server converts and checks what is entered. */
export function InputsForm({ parameters, texts = {}, whenEmpty, onChange }: Props): JSX.Element | null {
  if (parameters.length === 0) return null;
  return (
    <Section title="Inputs">
      {parameters.map((parameter) => {
        const { name, type, required, secret, description, constraints = [] } = parameter;
        const listed = constraints.find(({ operator }) => operator === 'valid_values');
        const options = type.base === 'boolean' ? [true, false] : listed?.operand;
        const rules = constraints
          .filter((one) => one !== listed)
          .map(({ operator, operand }) => `${operator.replaceAll('_', ' ')} ${valueText(operand)}`);
        const empty = whenEmpty ?? (required ? 'required' : valueText(parameter.default) || 'optional');
        const isNested = type.base === 'list' || type.base === 'map';
        const field = {
          key: name,
          label: name,
          hint: `${description ?? ''} (${[type.name ?? type.base, ...(isNested ? ['as YAML or JSON'] : []), ...rules].join(', ')})`,
          value: Object.hasOwn(texts, name) ? texts[name] : '',
          onChange: (text: string) => onChange({ ...texts, [name]: text }),
        };
        if (Array.isArray(options))
          return <SelectField {...field} options={options.map(valueText)} blank={`(${empty})`} />;
        // A key has line breaks, which a one-line field would drop.
        const lines = isNested || /private.?key|certificate/i.test(name) ? 3 : undefined;
        return (
          <TextField {...field} placeholder={empty} lines={lines} type={secret && !lines ? 'password' : undefined} />
        );
      })}
    </Section>
  );
}
