import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Csar, Subject } from '../api/types.js';
import { planPath } from '../plans/drafts.js';
import { listPlans } from '../plans/plan-api.js';
import { Await } from '../ui/feedback.js';
import { Choice, toggled } from '../ui/fields.js';
import { useLoad } from '../ui/hooks.js';
import { useFilter, useFirst } from '../ui/long-lists.js';

/** Listing a CSAR's plans takes a request, so of more than these only those are listed that are opened. */
const MOST_OPEN = 5;

interface Picking {
  /** The paths of plans. */
  picked: string[];
  onChange: (picked: string[]) => void;
}

/** The plans of each CSAR's newest version. `csars` are in the catalogue's order. */
export function PlanPicker({ csars, ...picking }: Picking & { csars: Csar[] }): JSX.Element {
  const isPicked = ({ id }: Csar): boolean => picking.picked.some((path) => path.startsWith(`/csars/${id}/`));
  const [offered] = useState(() =>
    csars
      .filter((csar, index) => csar.name !== csars[index - 1]?.name || isPicked(csar))
      .sort((one, other) => Number(isPicked(other)) - Number(isPicked(one))),
  );
  const [matching, filter] = useFilter(offered, 'CSARs', ({ name }) => name);
  const [shown, more] = useFirst(matching);
  return (
    <div class="stack tight">
      {filter}
      {shown.map((csar) => (
        <CsarPlans key={csar.id} csar={csar} startsOpen={offered.length <= MOST_OPEN || isPicked(csar)} {...picking} />
      ))}
      {more}
    </div>
  );
}

function CsarPlans({ csar, startsOpen, ...picking }: Picking & { csar: Csar; startsOpen: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{csar.name}</summary>
      {isOpen && <Choices subject={{ kind: 'csars', id: csar.id }} {...picking} />}
    </details>
  );
}

function Choices({ subject, picked, onChange }: Picking & { subject: Subject }): JSX.Element {
  const loaded = useLoad(() => listPlans(subject), []);
  return (
    <div class="stack tight">
      <Await loaded={loaded}>
        {(plans) =>
          plans.map(({ name, origin }) => {
            const path = planPath({ subject, name, origin });
            return (
              <Choice
                label={`${name} (${origin})`}
                checked={picked.includes(path)}
                onChange={(isIn) => onChange(toggled(picked, path, isIn))}
              />
            );
          })
        }
      </Await>
    </div>
  );
}
