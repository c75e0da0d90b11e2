import type Modeler from 'bpmn-js/lib/Modeler.js';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { pathOf, send } from '../api/client.js';
import type { Assessment, Subject } from '../api/types.js';
import { reveal } from '../diagram/canvas.js';
import { readPlan } from '../plans/plan-api.js';
import { Problem, toneOf } from '../ui/feedback.js';
import { count } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { useFirst } from '../ui/long-lists.js';
import type { Findings } from './findings.js';

interface Props {
  subject: Subject;
  modeler: Modeler;
  xml: string;
  /** The generated plan that the count is set against. */
  yardstick: 'build' | 'termination';
}

/** Has the server validate and count the plan while it is drawn. */
export function StatusBar({ subject, modeler, xml, yardstick }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const checked = useLoad(() => send<Assessment>('POST', `${pathOf(subject)}/plan-checks`, { xml }), [xml], {
    after: 300,
  });
  const generated = useLoad(async () => {
    const plan = await readPlan({ subject, origin: 'generated', name: yardstick });
    return send<{ elements: number }>('POST', '/plan-metrics', { xml: plan.xml });
  }, []);
  const { diagnostics = [], metrics } = checked.data ?? {};
  useEffect(() => modeler.get<Findings>('findings').show(diagnostics), [checked.data]);

  const [shown, more] = useFirst(diagnostics);
  const tally = [...Map.groupBy(diagnostics, ({ severity }) => severity)];
  return (
    <footer class="status-bar" aria-busy={checked.pending}>
      <Problem error={checked.error} />
      {isOpen && diagnostics.length > 0 && (
        <div class="menu findings">
          {shown.map(({ severity, message, element }) => (
            <button type="button" onClick={() => reveal(modeler, element)}>
              <i class={`dot ${toneOf(severity)}`} /> {message}
            </button>
          ))}
          {more}
        </div>
      )}
      <div class="row spread">
        <button type="button" class="button quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {tally.map(([severity, { length }]) => (
            <span class={`badge ${toneOf(severity)}`}>{count(length, severity)}</span>
          ))}
          {tally.length === 0 && (checked.data ? <span class="badge good">No problems</span> : 'Checking…')}
        </button>
        <span class="muted" title="XML elements outside the diagram">
          {metrics && <b>{count(metrics.elements, 'element')}</b>}
          {generated.data && ` · the generated ${yardstick} plan has ${generated.data.elements.toLocaleString()}`}
        </span>
      </div>
    </footer>
  );
}
