import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Preview } from '../api/types.js';
import { Diagram } from '../diagram/diagram.js';
import { Badge, Diagnostics, Empty } from '../ui/feedback.js';
import { count } from '../ui/format.js';
import { Section, Table, Tabs } from '../ui/layout.js';
import { useFirst } from '../ui/long-lists.js';

const MOST_NAMES = 30;

function Names({ all }: { all: string[] }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  if (isOpen || all.length <= MOST_NAMES) return <>{all.join(', ')}</>;
  return (
    <>
      {all.slice(0, MOST_NAMES / 2).join(', ')} and{' '}
      <button type="button" class="link" onClick={() => setOpen(true)}>
        {(all.length - MOST_NAMES / 2).toLocaleString()} more
      </button>
    </>
  );
}

/** What a change would do: the difference, and the plan. */
export function PreviewPane({ preview }: { preview: Preview }): JSX.Element {
  const { changes, steps, deletes, warnings, plan, kind } = preview;
  const [tab, setTab] = useState('Plan');
  const [shownSteps, moreSteps] = useFirst(steps);
  const alike = [...Map.groupBy(changes, ({ action, reasons }) => JSON.stringify([action, reasons])).values()];
  if (changes.length === 0 && steps.length === 0 && kind !== 'run' && kind !== 'undeploy') {
    return (
      <Empty title="Nothing to change">
        <p>The application is already as this asks.</p>
        <Diagnostics list={warnings} />
      </Empty>
    );
  }
  return (
    <>
      <div class="difference">
        <Section title={`${count(changes.length, 'change')} in ${count(steps.length, 'step')}`}>
          {deletes.length > 0 && (
            <p class="notice bad">
              This deletes <Names all={deletes} />.
            </p>
          )}
          <Diagnostics list={warnings} />
          {alike.map((group) => (
            <p class="change">
              <Badge state={group[0]!.action} />
              <span>
                <Names all={group.map(({ name }) => name)} /> <span class="muted">{group[0]!.reasons.join('; ')}</span>
              </span>
            </p>
          ))}
        </Section>
      </div>
      <Tabs names={['Plan', 'Steps']} current={tab} onPick={setTab} />
      {tab === 'Plan' ? (
        <Diagram xml={plan} />
      ) : (
        <div class="stack padded">
          <Table headings={['Step', 'Host', 'Done by']}>
            {shownSteps.map(({ label, host, runner }) => (
              <tr>
                <td>{label}</td>
                <td>{host}</td>
                <td class="muted">{runner}</td>
              </tr>
            ))}
          </Table>
          {moreSteps}
        </div>
      )}
    </>
  );
}
