import type { JSX } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import type { Subject } from '../api/types.js';
import { ApplicationView } from '../applications/application-view.js';
import { ApplicationsView } from '../applications/applications-view.js';
import { CatalogueView } from '../catalogue/catalogue-view.js';
import { CsarView } from '../catalogue/csar-view.js';
import { isChangeOf } from '../changes/change-kinds.js';
import { ChangeView } from '../changes/change-view.js';
import { EvaluationView } from '../evaluation/evaluation-view.js';
import type { PlanAddress } from '../plans/drafts.js';
import { RunView } from '../runs/run-view.js';
import { Await, Empty, Problem } from '../ui/feedback.js';
import { useLoad } from '../ui/hooks.js';

/** The view at an address. */
export function View({ parts }: { parts: string[] }): JSX.Element {
  const [error] = useErrorBoundary();
  if (error) return <Problem error={error} />;
  const [section = '', id, action, origin, name] = parts;
  if (section === 'evaluation') return <EvaluationView />;
  if (section === 'runs' && id) return <RunView id={id} />;
  if (section === '' || section === 'csars' || section === 'applications') {
    if (!id) return section === 'csars' ? <CatalogueView /> : <ApplicationsView />;
    const subject: Subject = { kind: section || 'applications', id };
    if (!action) return section === 'csars' ? <CsarView id={id} /> : <ApplicationView name={id} />;
    if (action === 'plans' && origin && name) return <LazyModeler plan={{ subject, origin, name }} />;
    if (isChangeOf(subject, action)) return <ChangeView subject={subject} kind={action} />;
  }
  return (
    <Empty title="There is nothing at this address">
      <a href="#/">Go to the applications</a>
    </Empty>
  );
}

function LazyModeler({ plan }: { plan: PlanAddress }): JSX.Element {
  const loaded = useLoad(() => import('../modeler/modeler-view.js'), []);
  return <Await loaded={loaded}>{({ ModelerView }) => <ModelerView plan={plan} />}</Await>;
}
