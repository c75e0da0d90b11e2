import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { path, pathOf, send } from '../api/client.js';
import type { Subject } from '../api/types.js';
import { listPlans } from '../plans/plan-api.js';
import { Problem } from '../ui/feedback.js';
import { Form, TextField } from '../ui/fields.js';
import { useAction } from '../ui/hooks.js';
import { Dialog } from '../ui/layout.js';

export function savePlan(subject: Subject, name: string, xml: string): Promise<unknown> {
  return send('PUT', pathOf(subject) + path`/plans/${name}`, { xml });
}

export function SaveDialog(props: {
  subject: Subject;
  suggested: string;
  xml: string;
  onSaved: (name: string) => void;
  onClose: () => void;
}): JSX.Element {
  const [typed, setTyped] = useState(props.suggested);
  const { start, busy, error } = useAction();
  async function save(): Promise<void> {
    const name = typed.trim();
    if (name === '') throw new Error('Give the plan a name.');
    const isTaken = (await listPlans(props.subject)).some((one) => one.origin === 'saved' && one.name === name);
    if (isTaken && !confirm(`Replace the saved plan ${name}?`)) return;
    await savePlan(props.subject, name, props.xml);
    props.onSaved(name);
  }
  return (
    <Dialog title="Save the plan" onClose={props.onClose}>
      <Form onSubmit={() => start(save)}>
        <TextField
          label="Name"
          hint="Every application of this CSAR can then run it."
          value={typed}
          onChange={setTyped}
        />
        <Problem error={error} />
        <button type="submit" class="button primary" disabled={busy}>
          Save
        </button>
      </Form>
    </Dialog>
  );
}

export interface Use {
  label: string;
  /** The address of the change. */
  to: string;
}

export function RunDialog(props: { uses: Use[]; onPick: (use: Use) => void; onClose: () => void }): JSX.Element {
  return (
    <Dialog title="Run the plan" onClose={props.onClose}>
      {props.uses.map((use) => (
        <button type="button" class="button" onClick={() => props.onPick(use)}>
          {use.label}
        </button>
      ))}
    </Dialog>
  );
}
