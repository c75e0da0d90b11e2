import type { JSX } from 'preact';
import { Icon, IconButton } from '../../ui/icon.js';
import { Section } from '../../ui/layout.js';
import type { GroupProps, MappingType } from './editor.js';

interface Props extends GroupProps {
  title: string;
  type: MappingType;
  /** The attribute that is edited beside the name. */
  second?: 'value' | 'default';
  /** Names that have a field of their own. */
  except?: string[];
  hint: string;
}

/** A list of `tosca:input` or `tosca:output` elements. */
export function Mappings({ editor, title, type, second = 'value', except = [], hint }: Props): JSX.Element {
  const mappings = editor.mappings(type).filter(({ name }) => !except.includes(name ?? ''));
  return (
    <Section title={title}>
      {mappings.map((mapping) => (
        <div class="row pair">
          {['name', second].map((attribute) => {
            const { value, onChange } = editor.text(attribute, mapping);
            return (
              <input
                aria-label={attribute}
                placeholder={attribute}
                value={value}
                onInput={(event) => onChange(event.currentTarget.value)}
              />
            );
          })}
          <IconButton icon="close" label="Remove" onClick={() => editor.replaceMapping(type, mapping)} />
        </div>
      ))}
      <small>{hint}</small>
      <button type="button" class="button more" onClick={() => editor.replaceMapping(type, undefined, {})}>
        <Icon name="plus" /> Add
      </button>
    </Section>
  );
}
