import type { JSX } from 'preact';
import type { Location } from '../api/types.js';
import { Choice } from '../ui/fields.js';
import { Section } from '../ui/layout.js';

interface Props {
  locations: Location[];
  value?: string;
  /** Offers to leave the choice to the CSAR, as the empty name. */
  optional?: boolean;
  onChange: (name: string) => void;
}

/** Nothing is picked in advance: code runs on the server's machine only at the user's word. */
export function LocationPicker({ locations, value, optional, onChange }: Props): JSX.Element {
  const choice = (name: string) => ({ group: 'location', checked: value === name, onChange: () => onChange(name) });
  return (
    <Section title="Location">
      {locations.map(({ name, driver, summary, usable }) => {
        const about =
          driver === 'local' ? "Runs the CSAR's scripts on the server's own machine, as its user." : summary;
        const hint = usable ? about : 'To use it, start the server with --allow-local.';
        return <Choice {...choice(name)} label={name} hint={hint} disabled={!usable} />;
      })}
      {optional && (
        <Choice {...choice('')} label="As the CSAR says" hint="By its placement policies or its hosts' addresses." />
      )}
      {locations.length < 2 && <small>Add SSH hosts and clouds in locations.yaml, in the server's data folder.</small>}
    </Section>
  );
}
