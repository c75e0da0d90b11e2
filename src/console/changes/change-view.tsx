/** Every change goes through here: a form, beside a preview that follows it. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { get, hasCode, list, path, pathOf, send } from '../api/client.js';
import type { Application, Location, Preview, Run, Subject, Topology } from '../api/types.js';
import { planPath, readDraft, writeDraft } from '../plans/drafts.js';
import { listPlans, trailTo } from '../plans/plan-api.js';
import { Await, Empty, Problem } from '../ui/feedback.js';
import { Choice, SelectField, toggled } from '../ui/fields.js';
import { useAction, useLoad } from '../ui/hooks.js';
import { Icon } from '../ui/icon.js';
import { PageHeader, Section } from '../ui/layout.js';
import { go, useQuery } from '../ui/router.js';
import { type Answers, requestFor } from './answers.js';
import { FORMS, type FormProps } from './change-forms.js';
import { type ChangeKind, CHANGES } from './change-kinds.js';
import { InputsForm } from './inputs-form.js';
import { PreviewPane } from './preview-pane.js';

interface Props {
  subject: Subject;
  kind: ChangeKind;
}

/** Answers outlast a visit to the modeler. They may hold secrets, so they stay in memory. */
const remembered = new Map<string, Answers>();

async function loadSetting(subject: Subject) {
  const [trail, topology, locations, plans, application] = await Promise.all([
    trailTo(subject),
    get<Topology>(`${pathOf(subject)}/topology`),
    list<Location>('/locations'),
    listPlans(subject),
    subject.kind === 'applications' ? get<Application>(pathOf(subject)) : undefined,
  ]);
  return { trail, topology, locations, plans, instances: application?.nodes ?? [] };
}

export function ChangeView(props: Props): JSX.Element {
  const setting = useLoad(() => loadSetting(props.subject), []);
  return <Await loaded={setting}>{(data) => <ChangePage {...props} {...data} />}</Await>;
}

function ChangePage({ subject, kind, trail, plans, ...setting }: Props & Awaited<ReturnType<typeof loadSetting>>) {
  const key = `${pathOf(subject)}/${kind}`;
  const [query, setQuery] = useQuery();
  const [answers, setAnswers] = useState<Answers>(() => ({
    name: trail[1].label.replace(/[^\w.-]+/g, '-'),
    // Consent to losing data holds for the way back from the modeler, and for no later change.
    ...(query.draft || kind === 'deploy' ? remembered.get(key) : {}),
    ...(query.node && { node: query.node }),
  }));
  remembered.set(key, answers);
  const form: FormProps = { ...setting, answers, answer: (changes) => setAnswers((old) => ({ ...old, ...changes })) };

  const editedAt = planPath({ subject, origin: 'edited', name: kind });
  const draftAt = query.draft ?? editedAt;
  const draft = readDraft(draftAt);
  const previewed = useLoad(
    async () => {
      if (query.draft && draft === undefined) return 'That draft is not in this browser. Choose a plan';
      const file = `${decodeURIComponent(draftAt.split('/').at(-1)!)}.bpmn`;
      const request = requestFor(kind, subject, answers, query.draft ? { xml: draft!, file } : query.plan);
      return typeof request === 'string'
        ? request
        : { request, preview: await send<Preview>('POST', '/previews', request) };
    },
    [answers, query.draft, query.plan],
    { after: 250 },
  );
  const ready = !previewed.pending && typeof previewed.data === 'object' ? previewed.data : undefined;
  const action = useAction();

  async function run(): Promise<void> {
    const body = { ...ready!.request, ifRevision: ready!.preview.revision };
    const { id } = await send<Run>('POST', '/runs', body).catch((error: unknown) => {
      previewed.reload();
      throw error;
    });
    remembered.delete(key);
    go(path`/runs/${id}`);
  }

  function edit(): void {
    if (query.draft) return go(query.draft);
    if (draft !== undefined && draft !== ready!.preview.plan && !confirm('Replace the plan that you edited earlier?'))
      return;
    writeDraft(editedAt, ready!.preview.plan);
    go(editedAt);
  }

  const Questions = FORMS[kind];
  const named = plans.filter(
    (one) => one.language === 'bpmn' && (one.origin !== 'generated' || (kind === 'run' && one.kind === 'management')),
  );
  const options = [
    ...(draft === undefined ? [] : [{ value: 'draft', label: 'Your drawing' }]),
    ...[...new Set(named.map(({ name }) => name))].map((name) => ({ value: `plan ${name}`, label: name })),
  ];
  return (
    <>
      <PageHeader title={CHANGES[kind].title} trail={trail}>
        <button type="button" class="button" disabled={!ready && !(query.draft && draft)} onClick={edit}>
          <Icon name="edit" /> Edit plan
        </button>
        <button
          type="button"
          class={ready?.preview.deletes.length ? 'button primary danger' : 'button primary'}
          disabled={!ready || action.busy}
          onClick={() => action.start(run)}
        >
          <Icon name="play" /> Run
        </button>
      </PageHeader>
      <div class="split">
        <aside class="panel">
          <p class="muted">{CHANGES[kind].summary}</p>
          {Questions && <Questions {...form} />}
          {options.length > 0 && kind !== 'invoke' && kind !== 'check' && (
            <SelectField
              label="Plan"
              blank={kind === 'run' ? undefined : 'The standard one'}
              options={options}
              value={query.draft ? 'draft' : query.plan && `plan ${query.plan}`}
              onChange={(value) =>
                setQuery({ draft: value === 'draft' ? draftAt : undefined, plan: /^plan (.*)/s.exec(value)?.[1] })
              }
            />
          )}
          {kind === 'run' && (
            <InputsForm
              parameters={named.find(({ name }) => name === query.plan)?.inputs ?? []}
              texts={answers.inputs}
              onChange={(inputs) => form.answer({ inputs })}
            />
          )}
        </aside>
        <div class="work" aria-busy={previewed.pending}>
          <Problem error={action.error} />
          <Await loaded={previewed}>
            {(data) =>
              typeof data === 'string' ? (
                <Empty title={data}>
                  <p>You will see what changes, and the plan, before anything runs.</p>
                </Empty>
              ) : (
                <PreviewPane preview={data.preview} />
              )
            }
          </Await>
          <Consents {...form} error={previewed.error} />
        </div>
      </div>
    </>
  );
}

/** What the server does only at the user's word is offered once it has refused. */
function Consents({ topology, answers, answer, error }: FormProps & { error: unknown }): JSX.Element | null {
  const { discardData = [], allowLocal = false } = answers;
  const asksForData = hasCode(error, 'data-loss') || discardData.length > 0;
  const asksForLocal = hasCode(error, 'local-not-allowed') || allowLocal;
  if (!asksForData && !asksForLocal) return null;
  return (
    <div class="difference">
      <Section title="Only at your word">
        {topology.nodes
          .filter(({ stateful }) => stateful && asksForData)
          .map(({ name }) => (
            <Choice
              label={`Discard the data of ${name}`}
              checked={discardData.includes(name)}
              onChange={(isIn) => answer({ discardData: toggled(discardData, name, isIn) })}
            />
          ))}
        {asksForLocal && (
          <Choice
            label="Let this CSAR run code on the server's own machine"
            checked={allowLocal}
            onChange={(isOn) => answer({ allowLocal: isOn })}
          />
        )}
      </Section>
    </div>
  );
}
