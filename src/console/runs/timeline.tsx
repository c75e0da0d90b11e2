import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { list, path } from '../api/client.js';
import type { Invocation, Run } from '../api/types.js';
import { moveByArrows } from '../ui/arrow-keys.js';
import { Await, Empty, toneOf } from '../ui/feedback.js';
import { duration } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { useFilter, useFirst } from '../ui/long-lists.js';
import { criticalPath, type Span } from './critical-path.js';
import type { RunRecord } from './run-record.js';
import { isLive } from './use-run.js';

/** Of more hosts than these, those on the critical path come first. */
const LANES_IN_VIEW = 12;

interface Props {
  run: Run;
  record: RunRecord;
  selected?: string;
  onSelect: (element: string) => void;
}

export function Timeline(props: Props): JSX.Element {
  const { run, record, selected } = props;
  const every = isLive(run) ? 1000 : undefined;
  const known = useRef<Invocation[]>([]);
  async function load(): Promise<Invocation[]> {
    // While the run goes on, what has ended stays as it is.
    const open = known.current.findIndex(({ status }) => status !== 'done');
    const settled = every === undefined ? [] : known.current.slice(0, open < 0 ? undefined : open);
    const rest = await list<Invocation>(path`/runs/${run.id}/invocations`, {}, { from: settled.length });
    return (known.current = [...settled, ...rest]);
  }
  const loaded = useLoad(load, [run.endedAt], { every });
  // The page is drawn again for every few events, and the bars need not be.
  const lanes = useMemo(
    () => loaded.data && <Lanes {...props} invocations={loaded.data} />,
    [loaded.data, selected, every ?? record.position],
  );
  return <Await loaded={loaded}>{() => lanes}</Await>;
}

function Lanes({ run, record, invocations, selected, onSelect }: Props & { invocations: Invocation[] }): JSX.Element {
  const now = run.endedAt ? Date.parse(run.endedAt) : Date.now();
  const spans = invocations.map((one) => {
    const start = Date.parse(one.startedAt);
    return { ...one, start, end: one.endedAt ? Date.parse(one.endedAt) : Math.max(start, now) };
  });
  const critical = criticalPath(spans, record.steps);
  const labels = new Map(spans.map(({ instance, label }) => [instance, label]));
  const all = [...Map.groupBy(spans, ({ machine, instance }) => machine ?? instance)];
  const isCritical = (own: Span[]): number => Number(own.some(({ number }) => critical.has(number)));
  if (all.length > LANES_IN_VIEW && !isLive(run)) all.sort((one, other) => isCritical(other[1]) - isCritical(one[1]));
  const [matching, filter] = useFilter(all, 'hosts', ([machine]) => labels.get(machine) ?? machine);
  const [lanes, more] = useFirst(matching);
  if (spans.length === 0) return <Empty title="No operation has begun yet" />;
  const first = spans.reduce((least, { start }) => Math.min(least, start), Number.POSITIVE_INFINITY);
  const length = spans.reduce((most, { end }) => Math.max(most, end - first), 1);
  const drawn = lanes.flatMap(([, own]) => own);
  const tabStop = (drawn.find(({ element }) => element === selected) ?? drawn[0])?.number;
  const percent = (ms: number): string => `${(100 * ms) / length}%`;
  return (
    <div class="padded timeline" onKeyDown={moveByArrows}>
      <p class="row muted">
        <i class="bar good critical" /> The critical path: the operations that decided how long the run took.
      </p>
      {filter}
      <div class="lane axis">
        <span>Host</span>
        <div>
          {[0, 1, 2, 3].map((quarter) => (
            <span>{duration((length * quarter) / 4000)}</span>
          ))}
        </div>
      </div>
      {lanes.map(([machine, own]) => (
        <div class="lane" key={machine}>
          <span title={machine}>
            {labels.get(machine) ?? machine} <small>{own.findLast(({ location }) => location)?.location}</small>
          </span>
          <div>
            {own.map(({ number, element, operation, label, status, start, end }) => (
              <button
                type="button"
                key={number}
                class={`bar ${toneOf(status)} ${critical.has(number) ? 'critical' : ''}`}
                style={{ left: percent(start - first), width: percent(end - start) }}
                title={`${operation} ${label}: ${status}, ${duration((end - start) / 1000)}`}
                tabindex={number === tabStop ? 0 : -1}
                aria-pressed={element === selected}
                onClick={() => onSelect(element)}
              >
                {(end - start) / length > 0.045 && `${operation} ${label}`}
              </button>
            ))}
          </div>
        </div>
      ))}
      {more}
    </div>
  );
}
