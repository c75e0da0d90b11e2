import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { list, send } from '../api/client.js';
import type { Comparison, Csar } from '../api/types.js';
import { type PlanAddress, planPath } from '../plans/drafts.js';
import { listPlans, readPlan } from '../plans/plan-api.js';
import { Await, Empty } from '../ui/feedback.js';
import { Choice, FileButton, toggled } from '../ui/fields.js';
import { useLoad } from '../ui/hooks.js';
import { PageHeader, Section } from '../ui/layout.js';
import { useQuery } from '../ui/router.js';
import { ComparisonPane } from './comparison-pane.js';

type Candidate = PlanAddress & { csar: string; label: string };

/** The plans of each CSAR's newest version. */
async function candidates(): Promise<Candidate[]> {
  const csars = (await list<Csar>('/csars')).sort((one, other) => one.createdAt.localeCompare(other.createdAt));
  const found: Candidate[] = [];
  for (const csar of new Map(csars.map((one) => [one.name, one])).values()) {
    const subject = { kind: 'csars' as const, id: csar.id };
    for (const { name, origin } of await listPlans(subject)) {
      found.push({ subject, name, origin, csar: csar.name, label: `${name} (${origin})` });
    }
  }
  return found;
}

export function EvaluationView(): JSX.Element {
  const [query, setQuery] = useQuery();
  const picked = query.plans?.split(' ') ?? [];
  const [files, setFiles] = useState<File[]>([]);
  const known = useLoad(candidates, []);
  const comparison = useLoad(async () => {
    const chosen = (known.data ?? []).filter((plan) => picked.includes(planPath(plan)));
    if (chosen.length + files.length < 2) return null;
    const plans = await Promise.all([
      ...chosen.map(async (plan) => ({ file: `${plan.csar}: ${plan.label}`, xml: (await readPlan(plan)).xml })),
      ...files.map(async (file) => ({ file: file.name, xml: await file.text() })),
    ]);
    return send<Comparison>('POST', '/plan-comparisons', { plans });
  }, [known.data, query.plans, files]);

  const choice = (plan: Candidate) => (
    <Choice
      label={plan.label}
      checked={picked.includes(planPath(plan))}
      onChange={(isIn) => setQuery({ plans: toggled(picked, planPath(plan), isIn).join(' ') || undefined })}
    />
  );
  return (
    <>
      <PageHeader title="Evaluation" />
      <div class="split">
        <aside class="panel">
          <Section title="Your files">
            {files.map((file) => (
              <Choice key={file} label={file.name} checked onChange={() => setFiles(toggled(files, file, false))} />
            ))}
            <FileButton
              label="Add BPMN or BPEL files"
              accept=".bpmn,.bpel,.xml"
              multiple
              onFiles={(more) => setFiles([...files, ...more])}
            />
          </Section>
          <Await loaded={known}>
            {(all) =>
              all.length === 0 ? (
                <p class="muted">
                  The plans of each CSAR in <a href="#/csars">the catalogue</a> will be listed here.
                </p>
              ) : (
                [...Map.groupBy(all, ({ csar }) => csar)].map(([csar, plans]) => (
                  <Section title={csar}>{plans.map(choice)}</Section>
                ))
              )
            }
          </Await>
        </aside>
        <div class="work" aria-busy={comparison.pending}>
          <Await loaded={comparison}>
            {(data) =>
              data ? (
                <ComparisonPane comparison={data} />
              ) : (
                <Empty title="Pick two plans or more">
                  <p>See how large and complex each is, and whether they do the same.</p>
                </Empty>
              )
            }
          </Await>
        </div>
      </div>
    </>
  );
}
