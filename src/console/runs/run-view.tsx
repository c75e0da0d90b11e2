import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { get, hasCode, path } from '../api/client.js';
import type { Application, Run, RunPlans } from '../api/types.js';
import { elementById, type Services } from '../diagram/canvas.js';
import { Diagram } from '../diagram/diagram.js';
import { download } from '../ui/download.js';
import { Await, Badge } from '../ui/feedback.js';
import { elapsed, moment } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { IconButton } from '../ui/icon.js';
import { Facts, PageHeader, PanelTitle, Tabs } from '../ui/layout.js';
import { useQuery } from '../ui/router.js';
import type { RunRecord } from './run-record.js';
import { sheetsOf, sheetWith, statesOn } from './sheets.js';
import { CancelButton, Steering } from './steering.js';
import { StepList } from './step-list.js';
import { TaskPanel } from './task-panel.js';
import { Timeline } from './timeline.js';
import { useRun } from './use-run.js';

export function RunView({ id }: { id: string }): JSX.Element {
  const { run, record } = useRun(id);
  return <Await loaded={run}>{(data) => <RunPage run={data} record={record} reload={run.reload} />}</Await>;
}

async function applicationOf({ application }: Run): Promise<Application | undefined> {
  return get<Application>(path`/applications/${application}`).catch((error: unknown) => {
    if (!hasCode(error, 'unknown-application')) throw error;
    return undefined;
  });
}

function RunPage({ run, record, reload }: { run: Run; record: RunRecord; reload: () => void }): JSX.Element {
  const [{ tab = 'Diagram', task, sheet: picked }, setQuery] = useQuery();
  const [viewer, setViewer] = useState<Services>();
  const application = useLoad(() => applicationOf(run), [run.status, run.endedAt]).data;
  const topologyTasks = record.states.size - Number(record.states.has(undefined));
  const plans = useLoad(() => get<RunPlans>(path`/runs/${run.id}/plans`), [run.status, topologyTasks]);
  const sheets = useMemo(() => (plans.data ? sheetsOf(plans.data) : []), [plans.data]);
  const sheet = sheets.find(({ key }) => key === picked) ?? sheets[0];
  const states = useMemo(() => sheet && statesOn(sheet, sheets, record, run), [sheet, record.position, run]);

  const steps = [...record.steps.values()];
  const own = steps.filter(({ element }) => element === task);
  const select = (element: string): void =>
    setQuery({ task: element, sheet: states?.has(element) ? picked : sheetWith(element, sheets, record)?.key });
  const shape = viewer && task && tab === 'Diagram' ? elementById(viewer, task)?.businessObject : undefined;
  const called = sheets.find(
    ({ plan, part }) => plan && part === sheet?.part && [shape?.calledElement, shape?.name].includes(plan),
  );
  const home = path`/applications/${run.application}`;
  const isLatest = application?.run.id === run.id;
  const trail = [
    { label: 'Applications', to: '/applications' },
    { label: run.application, to: application ? home : '/applications' },
  ];
  return (
    <>
      <PageHeader title={`#${run.number} ${run.title}`} trail={trail} status={<Badge state={run.status} />}>
        <span class="muted">
          {steps.filter(({ status }) => status === 'done').length.toLocaleString()} done · {elapsed(run)}
        </span>
        <CancelButton run={run} onSteered={reload} />
        {run.status === 'done' && isLatest && (
          <a class="button primary" href={`#${home}`}>
            Open the application
          </a>
        )}
      </PageHeader>
      <Steering run={run} isLatest={isLatest} onSteered={reload} onSelect={select} />
      <div class="split">
        <div class="work">
          <div class="toolbar">
            <Tabs names={['Diagram', 'Timeline']} current={tab} onPick={(name) => setQuery({ tab: name })} />
            {sheets.length > 1 && tab === 'Diagram' && (
              <select
                aria-label="Plan shown"
                value={sheet!.key}
                onChange={({ currentTarget }) => setQuery({ sheet: currentTarget.value, task: undefined })}
              >
                {sheets.map(({ key, title }) => (
                  <option value={key}>{title}</option>
                ))}
              </select>
            )}
            {sheet && (
              <IconButton
                icon="download"
                label="Download the plan"
                onClick={() => download(`${run.kind}.bpmn`, sheet.xml, 'application/xml')}
              />
            )}
          </div>
          {tab === 'Timeline' ? (
            <Timeline run={run} record={record} selected={task} onSelect={select} />
          ) : (
            <Await loaded={plans}>
              {() => (
                <Diagram
                  xml={sheet!.xml}
                  states={states}
                  selected={task}
                  onSelect={(id) => setQuery({ task: id })}
                  onShown={setViewer}
                />
              )}
            </Await>
          )}
        </div>
        <aside class="panel wide">
          {task === undefined ? (
            <>
              <Facts
                title="Outputs"
                values={{ ...(run.status === 'done' && isLatest && application.outputs), ...run.outputs }}
              />
              <StepList steps={steps} onSelect={select} />
              <Facts title="Run" values={{ Started: moment(run.startedAt), By: run.startedBy }} />
            </>
          ) : (
            <>
              <PanelTitle
                title={shape?.name ?? (own[0] ? `${own[0].operation} ${own[0].label}` : task)}
                onClose={() => setQuery({ task: undefined })}
              />
              {own.length > 0 ? (
                <TaskPanel key={task} run={run} element={task} steps={own} />
              ) : (
                <p>
                  <Badge state={states?.get(task) ?? 'not reached'} />
                </p>
              )}
              {called && (
                <button type="button" class="button" onClick={() => setQuery({ sheet: called.key, task: undefined })}>
                  Open the called plan
                </button>
              )}
            </>
          )}
        </aside>
      </div>
    </>
  );
}
