import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { list, path } from '../api/client.js';
import type { Application, Run } from '../api/types.js';
import { Await, Badge } from '../ui/feedback.js';
import { elapsed, moment, shortType } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { Table } from '../ui/layout.js';
import { AT_ONCE, MoreButton, useFilter, useFirst } from '../ui/long-lists.js';

export type Instance = Application['nodes'][number];

export function stateOf({ drift, state }: Instance): string {
  return drift ?? state;
}

export function Instances(props: { nodes: Instance[]; onSelect: (id: string) => void }): JSX.Element {
  const [matching, filter] = useFilter(props.nodes, 'instances', (node) =>
    [node.label, stateOf(node), shortType(node.type), node.location].join(' '),
  );
  const [shown, more] = useFirst(matching);
  const labels = new Map(props.nodes.map(({ id, label }) => [id, label]));
  return (
    <div class="stack padded">
      {filter}
      <Table headings={['Instance', 'State', 'Type', 'Host', 'Location']}>
        {shown.map((node) => (
          <tr key={node.id}>
            <td>
              <button type="button" class="link" onClick={() => props.onSelect(node.id)}>
                {node.label}
              </button>
            </td>
            <td>
              <Badge state={stateOf(node)} />
            </td>
            <td class="muted">{shortType(node.type)}</td>
            <td>{labels.get(node.host ?? '')}</td>
            <td>{node.location}</td>
          </tr>
        ))}
      </Table>
      {more}
    </div>
  );
}

export function History({ application: { name, run } }: { application: Application }): JSX.Element {
  const [most, setMost] = useState(AT_ONCE);
  const runs = useLoad(() => list<Run>(path`/applications/${name}/runs`, {}, { most }), [run.id, run.status, most]);
  return (
    <div class="stack padded">
      <Await loaded={runs}>
        {(shown) => (
          <Table headings={['Run', 'Status', 'Started', 'Took']}>
            {shown.map((one) => (
              <tr key={one.id}>
                <td>
                  <span class="muted">#{one.number}</span> <a href={path`#/runs/${one.id}`}>{one.title}</a>
                </td>
                <td>
                  <Badge state={one.status} />
                </td>
                <td class="muted">
                  {moment(one.startedAt)} by {one.startedBy}
                </td>
                <td>{one.endedAt && elapsed(one)}</td>
              </tr>
            ))}
          </Table>
        )}
      </Await>
      <MoreButton left={(runs.data?.at(-1)?.number ?? 0) - 1} onClick={() => setMost(most * 3)} />
    </div>
  );
}
