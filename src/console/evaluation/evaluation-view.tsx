import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { list, send } from '../api/client.js';
import type { Comparison, Csar } from '../api/types.js';
import { readPlan } from '../plans/plan-api.js';
import { Await, Empty } from '../ui/feedback.js';
import { Choice, FileButton, toggled } from '../ui/fields.js';
import { useLoad } from '../ui/hooks.js';
import { PageHeader, Section } from '../ui/layout.js';
import { parseAddress, useQuery } from '../ui/router.js';
import { ComparisonPane } from './comparison-pane.js';
import { PlanPicker } from './plan-picker.js';

/** The plans at these paths, leaving out those of a CSAR that is gone. */
function readPicked(paths: string[], csars: Csar[]): Promise<{ file: string; xml: string }>[] {
  return paths.flatMap((path) => {
    const [, id = '', , origin = '', name = ''] = parseAddress(path).parts;
    const csar = csars.find((one) => one.id === id);
    if (!csar) return [];
    const file = `${csar.name}: ${name} (${origin})`;
    return readPlan({ subject: { kind: 'csars', id }, origin, name }).then(({ xml }) => ({ file, xml }));
  });
}

export function EvaluationView(): JSX.Element {
  const [query, setQuery] = useQuery();
  const picked = query.plans?.split(' ') ?? [];
  const [files, setFiles] = useState<File[]>([]);
  const known = useLoad(() => list<Csar>('/csars'), []);
  const comparison = useLoad(async () => {
    if (!known.data || picked.length + files.length < 2) return null;
    const plans = await Promise.all([
      ...readPicked(picked, known.data),
      ...files.map(async (file) => ({ file: file.name, xml: await file.text() })),
    ]);
    return plans.length < 2 ? null : send<Comparison>('POST', '/plan-comparisons', { plans });
  }, [known.data, query.plans, files]);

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
                <Section title="In the catalogue">
                  <PlanPicker
                    csars={all}
                    picked={picked}
                    onChange={(paths) => setQuery({ plans: paths.join(' ') || undefined })}
                  />
                </Section>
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
