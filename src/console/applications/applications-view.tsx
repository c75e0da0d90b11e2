import type { JSX } from 'preact';
import { list, path } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { ApplicationSummary } from '../api/types.js';
import { DropZone } from '../catalogue/drop-zone.js';
import { Examples } from '../catalogue/examples.js';
import { Await, Badge } from '../ui/feedback.js';
import { moment } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { Icon } from '../ui/icon.js';
import { PageHeader, Table } from '../ui/layout.js';
import { useFilter, useFirst } from '../ui/long-lists.js';
import { go } from '../ui/router.js';

export function ApplicationsView(): JSX.Element {
  const applications = useLoad(() => list<ApplicationSummary>('/applications'), [], { every: 3000 });
  return (
    <>
      <PageHeader title="Applications">
        {useSession().mayChange && (
          <a class="button primary" href="#/csars">
            <Icon name="plus" /> New application
          </a>
        )}
      </PageHeader>
      <div class="page stack loose">
        <Await loaded={applications}>
          {(all) =>
            all.length > 0 ? (
              <Applications all={all} />
            ) : (
              <>
                <div class="stack tight">
                  <h2>Nothing is deployed yet</h2>
                  <p class="muted">
                    Bring a TOSCA application or pick an example. You will see its topology and its plan before anything
                    runs.
                  </p>
                </div>
                <DropZone onAdded={({ id }) => go(path`/csars/${id}`)} />
                <Examples />
              </>
            )
          }
        </Await>
      </div>
    </>
  );
}

function Applications({ all }: { all: ApplicationSummary[] }): JSX.Element {
  const [matching, filter] = useFilter(all, 'applications', ({ name, state, csar }) => `${name} ${state} ${csar}`);
  const [shown, more] = useFirst(matching);
  return (
    <div class="stack">
      {filter}
      <Table headings={['Application', 'State', 'CSAR', 'Latest run', 'Started']}>{shown.map(row)}</Table>
      {more}
    </div>
  );
}

function row({ name, state, csar, run }: ApplicationSummary): JSX.Element {
  return (
    <tr key={name}>
      <td>
        <a href={path`#/applications/${name}`}>{name}</a>
      </td>
      <td>
        <Badge state={state} />
      </td>
      <td>{csar}</td>
      <td>
        <a href={path`#/runs/${run.id}`}>{run.title}</a>
      </td>
      <td class="muted">
        {moment(run.startedAt)} by {run.startedBy}
      </td>
    </tr>
  );
}
