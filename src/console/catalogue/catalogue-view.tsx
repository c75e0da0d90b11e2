import type { JSX } from 'preact';
import { list, path } from '../api/client.js';
import type { Csar } from '../api/types.js';
import { Await } from '../ui/feedback.js';
import { count, moment, someOf } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { PageHeader, Section, Table } from '../ui/layout.js';
import { useFilter, useFirst } from '../ui/long-lists.js';
import { go } from '../ui/router.js';
import { DropZone } from './drop-zone.js';
import { Examples } from './examples.js';

export function CatalogueView(): JSX.Element {
  const csars = useLoad(() => list<Csar>('/csars'), []);
  return (
    <>
      <PageHeader title="Catalogue" />
      <div class="page stack loose">
        <DropZone onAdded={({ id }) => go(path`/csars/${id}`)} />
        <Section title="In the catalogue">
          <Await loaded={csars}>
            {(all) => (all.length === 0 ? <p class="muted">No CSAR has been added yet.</p> : <Csars all={all} />)}
          </Await>
        </Section>
        <Examples />
      </div>
    </>
  );
}

function Csars({ all }: { all: Csar[] }): JSX.Element {
  const [matching, filter] = useFilter(all, 'CSARs', ({ name, description = '' }) => `${name} ${description}`);
  const [shown, more] = useFirst(matching);
  return (
    <>
      {filter}
      <Table headings={['CSAR', 'Size', 'Used by', 'Added']}>{shown.map(row)}</Table>
      {more}
    </>
  );
}

function row({ id, name, description, nodes, diagnostics, usedBy, createdAt }: Csar): JSX.Element {
  return (
    <tr>
      <td>
        <a href={path`#/csars/${id}`}>{name}</a>{' '}
        {diagnostics.length > 0 && <span class="badge wait">{count(diagnostics.length, 'finding')}</span>}
        <small>{description}</small>
      </td>
      <td class="nowrap">{count(nodes, 'node')}</td>
      <td>{someOf(usedBy, 3)}</td>
      <td class="muted nowrap">{moment(createdAt)}</td>
    </tr>
  );
}
