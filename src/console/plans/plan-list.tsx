import type { JSX } from 'preact';
import { path, pathOf, remove } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { PlanEntry, Subject } from '../api/types.js';
import { Await, Problem } from '../ui/feedback.js';
import { FileButton } from '../ui/fields.js';
import { moment } from '../ui/format.js';
import { useAction, useLoad } from '../ui/hooks.js';
import { Icon, IconButton } from '../ui/icon.js';
import { Table } from '../ui/layout.js';
import { go, withQuery } from '../ui/router.js';
import { draftsOf, dropDraft, newPlanPath, planPath, writeDraft } from './drafts.js';
import { listPlans, runsByName } from './plan-api.js';

function originOf({ origin, savedBy, savedAt }: PlanEntry): string {
  if (origin === 'saved') return `Saved by ${savedBy}, ${moment(savedAt!)}`;
  return origin === 'shipped' ? 'Shipped in the CSAR' : 'Generated from the topology';
}

export function PlanList({ subject }: { subject: Subject }): JSX.Element {
  const { mayChange } = useSession();
  const plans = useLoad(() => listPlans(subject), []);
  const action = useAction();
  const open = async (file: File): Promise<void> => {
    const at = newPlanPath(subject, file.name.replace(/\.(bpmn|xml)$/i, '') || 'untitled');
    writeDraft(at, await file.text());
    go(at);
  };
  const deleteButton = (name: string, work: () => Promise<void> | void) => {
    const ask = () => confirm(`Delete ${name}?`) && action.start(() => Promise.resolve(work()).then(plans.reload));
    return <IconButton icon="trash" label={`Delete ${name}`} onClick={ask} />;
  };
  const row = (plan: PlanEntry) => (
    <tr>
      <td>
        {plan.language === 'bpmn' ? (
          <a href={`#${planPath({ subject, ...plan })}`}>{plan.name}</a>
        ) : (
          `${plan.name} (${plan.language}, which cannot run here)`
        )}
      </td>
      <td class="muted">{originOf(plan)}</td>
      <td>
        <div class="row actions">
          {mayChange && subject.kind === 'applications' && runsByName(plan, plans.data!) && (
            <a class="button" href={`#${withQuery(`${pathOf(subject)}/run`, { plan: plan.name })}`}>
              <Icon name="play" /> Run
            </a>
          )}
          {mayChange &&
            plan.origin === 'saved' &&
            deleteButton(`the plan ${plan.name}`, () => remove(pathOf(subject) + path`/plans/${plan.name}`))}
        </div>
      </td>
    </tr>
  );
  return (
    <div class="stack padded">
      <div class="row">
        <button type="button" class="button" onClick={() => go(newPlanPath(subject, 'untitled'))}>
          <Icon name="plus" /> New plan
        </button>
        <FileButton label="Open a .bpmn file" accept=".bpmn,.xml" onFiles={([one]) => action.start(() => open(one!))} />
      </div>
      <Problem error={action.error} />
      <Await loaded={plans}>
        {(entries) => (
          <Table headings={['Plan', 'Origin', '']}>
            {draftsOf(subject).map((draft) => (
              <tr>
                <td>
                  <a href={`#${planPath(draft)}`}>{draft.name}</a> <span class="badge wait">unsaved</span>
                </td>
                <td class="muted">A draft in this browser</td>
                <td>
                  <div class="row actions">
                    {deleteButton(`the draft ${draft.name}`, () => dropDraft(planPath(draft)))}
                  </div>
                </td>
              </tr>
            ))}
            {entries.map(row)}
          </Table>
        )}
      </Await>
    </div>
  );
}
