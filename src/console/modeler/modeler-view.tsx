import type CommandStack from 'diagram-js/lib/command/CommandStack.js';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { get, list, path, pathOf } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { ApplicationSummary, Topology } from '../api/types.js';
import { withoutTheme } from '../diagram/canvas.js';
import { ZoomButtons } from '../diagram/zoom-buttons.js';
import { dropDraft, type PlanAddress, planPath, readDraft, writeDraft } from '../plans/drafts.js';
import { listPlans, readPlan, runsByName, trailTo } from '../plans/plan-api.js';
import { download } from '../ui/download.js';
import { Await, Problem } from '../ui/feedback.js';
import { useAction, useLoad } from '../ui/hooks.js';
import { Icon, IconButton } from '../ui/icon.js';
import { PageHeader } from '../ui/layout.js';
import { go, withQuery } from '../ui/router.js';
import { RunDialog, SaveDialog, savePlan, type Use } from './dialogs.js';
import { StatusBar } from './status-bar.js';
import { TOOLS_WIDTH, useDrawing } from './use-drawing.js';

async function loadSetting(plan: PlanAddress) {
  const { subject, origin, name } = plan;
  const draft = readDraft(planPath(plan));
  if (origin === 'edited' && draft === undefined) throw new Error('That draft is not in this browser.');
  const [trail, topology, applications, plans, stored] = await Promise.all([
    trailTo(subject),
    get<Topology>(`${pathOf(subject)}/topology`),
    list<ApplicationSummary>('/applications'),
    listPlans(subject),
    origin === 'new' || origin === 'edited' ? undefined : readPlan(plan),
  ]);
  const isTermination = stored ? stored.kind === 'termination' : origin === 'edited' && name === 'undeploy';
  const on = (application: string): Use => ({
    label: `${isTermination ? 'Undeploy' : 'Run it on'} ${application}`,
    to: path`/applications/${application}/${isTermination ? 'undeploy' : 'run'}`,
  });
  let uses = [on(subject.id)];
  if (origin === 'edited') uses = [{ label: name, to: pathOf(subject) + path`/${name}` }];
  else if (subject.kind === 'csars') {
    const deploy = { label: 'Deploy a new application with it', to: `${pathOf(subject)}/deploy` };
    const running = applications.filter(({ csar }) => csar === trail[1].label).map((one) => on(one.name));
    uses = isTermination ? running : [deploy, ...running];
  }
  return { trail, topology, uses, isTermination, isNamed: runsByName(plan, plans), source: draft ?? stored?.xml };
}

export function ModelerView({ plan }: { plan: PlanAddress }): JSX.Element {
  const [round, setRound] = useState(0);
  const setting = useLoad(() => loadSetting(plan), [round]);
  const revert = (): void => {
    if (!confirm('Discard your changes to this plan?')) return;
    dropDraft(planPath(plan));
    if (plan.origin === 'new' || plan.origin === 'edited') go(`${pathOf(plan.subject)}?tab=Plans`);
    else setRound(round + 1);
  };
  const loaded = setting.pending ? { ...setting, data: undefined } : setting;
  return <Await loaded={loaded}>{(data) => <ModelerPage plan={plan} revert={revert} {...data} />}</Await>;
}

function ModelerPage(props: { plan: PlanAddress; revert: () => void } & Awaited<ReturnType<typeof loadSetting>>) {
  const { plan, trail, topology, uses, source, isTermination } = props;
  const { subject, origin, name } = plan;
  const at = planPath(plan);
  const { places, modeler, xml, error } = useDrawing(source, topology, at);
  const [dialog, setDialog] = useState<'save' | 'run'>();
  const action = useAction();
  const { mayChange } = useSession();
  const commands = modeler?.get<CommandStack>('commandStack');
  const isUnsaved = readDraft(at) !== undefined;

  function saved(as: string): void {
    // What was drawn while the request was under way is still unsaved.
    if ([xml, source].includes(readDraft(at))) dropDraft(at);
    if (as === name && origin === 'saved') return;
    const next = planPath({ subject, origin: 'saved', name: as });
    dropDraft(next);
    go(next, { replace: true });
  }
  function save(): void {
    if (!xml || !mayChange) return;
    if (origin === 'saved') action.start(() => savePlan(subject, name, xml).then(() => saved(name)));
    else setDialog('save');
  }
  function run({ to }: Use): void {
    if (!isUnsaved && props.isNamed) return go(withQuery(to, { plan: name }));
    writeDraft(at, xml!);
    go(withQuery(to, { draft: at }));
  }
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      save();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
  const downloadPicture = async () =>
    download(`${name}.svg`, withoutTheme((await modeler!.saveSVG()).svg), 'image/svg+xml');

  const status = <span class={isUnsaved ? 'badge wait' : 'badge idle'}>{isUnsaved ? 'unsaved' : origin}</span>;
  const [plans, close] = [{ ...trail[1], to: `${trail[1].to}?tab=Plans` }, () => setDialog(undefined)];
  return (
    <>
      <PageHeader title={name} trail={[trail[0], plans]} status={status}>
        <IconButton icon="undo" label="Undo" disabled={!commands?.canUndo()} onClick={() => commands!.undo()} />
        <IconButton icon="redo" label="Redo" disabled={!commands?.canRedo()} onClick={() => commands!.redo()} />
        <IconButton icon="trash" label="Discard the changes" disabled={!isUnsaved} onClick={props.revert} />
        <button
          type="button"
          class="button"
          disabled={!xml}
          onClick={() => download(`${name}.bpmn`, xml!, 'application/xml')}
        >
          <Icon name="download" /> BPMN
        </button>
        <button type="button" class="button" disabled={!xml} onClick={() => action.start(downloadPicture)}>
          <Icon name="download" /> SVG
        </button>
        <button type="button" class="button" disabled={!xml || !mayChange || action.busy} onClick={save}>
          Save
        </button>
        <button
          type="button"
          class="button primary"
          disabled={!xml || !mayChange || uses.length === 0}
          onClick={() => (uses.length === 1 ? run(uses[0]!) : setDialog('run'))}
        >
          <Icon name="play" /> Preview and run
        </button>
      </PageHeader>
      <Problem error={error ?? action.error} />
      <div class="split">
        <div class="panel narrow" role="region" aria-label="Palette" ref={places.operationsPalette} />
        <div class="work">
          <div class="diagram">
            <div class="canvas" ref={places.container} />
            {modeler && <ZoomButtons services={modeler} left={TOOLS_WIDTH} />}
          </div>
          {modeler && xml && (
            <StatusBar
              subject={subject}
              modeler={modeler}
              xml={xml}
              yardstick={isTermination ? 'termination' : 'build'}
            />
          )}
        </div>
        <div class="panel" role="region" aria-label="Properties" ref={places.propertiesPanel} />
      </div>
      {dialog === 'save' && (
        <SaveDialog
          subject={subject}
          suggested={origin === 'new' ? name : `my ${name}`}
          xml={xml!}
          onSaved={saved}
          onClose={close}
        />
      )}
      {dialog === 'run' && <RunDialog uses={uses} onPick={run} onClose={close} />}
    </>
  );
}
