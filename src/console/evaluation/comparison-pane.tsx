import type { JSX } from 'preact';
import { FIGURES } from '../../bpmn/metrics/figure-titles.js';
import type { Comparison } from '../api/types.js';
import { download } from '../ui/download.js';
import { Diagnostics } from '../ui/feedback.js';
import { count } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Section, Table } from '../ui/layout.js';

function verdict({ sameOperations, sameOrder, shared }: Comparison): string {
  if (!sameOperations) return `The plans call different operations. They have ${count(shared, 'operation')} in common.`;
  return `The plans call the same operations, ${sameOrder ? 'in the same order' : 'but in different orders'}.`;
}

function rows(all: [string, (string | number | null)[]][]): JSX.Element[] {
  return all.map(([title, cells]) => (
    <tr>
      <td>{title}</td>
      {cells.map((cell) => (
        <td class="figure">{cell?.toLocaleString() ?? '–'}</td>
      ))}
    </tr>
  ));
}

export function ComparisonPane({ comparison }: { comparison: Comparison }): JSX.Element {
  const { plans, chart, differingOperations, differingOrders, truncated, diagnostics } = comparison;
  const names = plans.map(({ path }) => path);
  return (
    <div class="stack loose padded">
      <div class="row spread">
        <h2>{verdict(comparison)}</h2>
        <button type="button" class="button" onClick={() => download('comparison.svg', chart, 'image/svg+xml')}>
          <Icon name="download" /> Chart as SVG
        </button>
      </div>
      <Diagnostics list={diagnostics} />
      <Table headings={['Figure', ...names]}>
        {rows(FIGURES.map(({ name, title }) => [title, plans.map((plan) => plan[name])]))}
      </Table>
      <img class="chart" alt="The main figures as bars" src={`data:image/svg+xml,${encodeURIComponent(chart)}`} />
      {differingOperations.length > 0 && (
        <Section title="Operations that differ">
          <Table headings={['Calls of', ...names]}>
            {rows(differingOperations.map(({ operation, counts }) => [operation, counts]))}
          </Table>
        </Section>
      )}
      {differingOrders.length > 0 && (
        <Section title="Orders that differ">
          <Table headings={['The first against the second', ...names]}>
            {rows(differingOrders.map(({ first, second, orders }) => [`${first}, ${second}`, orders]))}
          </Table>
        </Section>
      )}
      {truncated && <p class="muted">There are more differences than are listed.</p>}
    </div>
  );
}
