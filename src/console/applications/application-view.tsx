import type { JSX } from 'preact';
import { get, path, pathOf } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Application, Subject } from '../api/types.js';
import { type ChangeKind, CHANGES } from '../changes/change-kinds.js';
import { PlanList } from '../plans/plan-list.js';
import { Connections } from '../topology/connections.js';
import { TopologyGraph } from '../topology/topology-graph.js';
import { Await, Badge, toneOf } from '../ui/feedback.js';
import { moment } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { Facts, PageHeader, PanelTitle, Section, Tabs } from '../ui/layout.js';
import { useQuery, withQuery } from '../ui/router.js';
import { History, type Instance, Instances, stateOf } from './tables.js';

const ON_THE_WHOLE: ChangeKind[] = ['update', 'scale', 'migrate', 'check', 'heal', 'invoke', 'undeploy'];
const ON_A_NODE: ChangeKind[] = ['invoke', 'scale', 'migrate'];

export function ApplicationView({ name }: { name: string }): JSX.Element {
  const loaded = useLoad(() => get<Application>(path`/applications/${name}`), [], { every: 1500 });
  return <Await loaded={loaded}>{(application) => <ApplicationPage application={application} />}</Await>;
}

function ApplicationPage({ application }: { application: Application }): JSX.Element {
  const { name, state, nodes, relationships } = application;
  const subject: Subject = { kind: 'applications', id: name };
  const [{ tab = 'Topology', instance }, setQuery] = useQuery();
  const select = (id?: string): void => setQuery({ instance: id });
  const selected = nodes.find(({ id }) => id === instance);
  return (
    <>
      <PageHeader
        title={name}
        trail={[{ label: 'Applications', to: '/applications' }]}
        status={<Badge state={state} />}
      >
        <ChangeLinks subject={subject} kinds={ON_THE_WHOLE} />
      </PageHeader>
      <div class="split">
        <div class="work">
          <Tabs
            names={['Topology', 'Instances', 'Plans', 'History']}
            current={tab}
            onPick={(one) => setQuery({ tab: one })}
          />
          {tab === 'Topology' && (
            <TopologyGraph
              nodes={nodes.map((node) => ({ ...node, state: stateOf(node) }))}
              links={relationships}
              selected={instance}
              onSelect={select}
            />
          )}
          {tab === 'Instances' && <Instances nodes={nodes} onSelect={select} />}
          {tab === 'Plans' && <PlanList subject={subject} />}
          {tab === 'History' && <History application={application} />}
        </div>
        <aside class="panel">
          {selected ? (
            <>
              <PanelTitle title={selected.label} onClose={() => select()} />
              <InstanceDetails subject={subject} instance={selected} />
              <Connections id={selected.id} nodes={nodes} links={relationships} />
            </>
          ) : (
            <Overview application={application} />
          )}
        </aside>
      </div>
    </>
  );
}

function ChangeLinks({ subject, kinds, node }: { subject: Subject; kinds: ChangeKind[]; node?: string }): JSX.Element {
  const links = kinds.map((kind) => (
    <a
      class={kind === 'undeploy' ? 'button danger' : 'button'}
      title={CHANGES[kind].summary}
      href={`#${withQuery(`${pathOf(subject)}/${kind}`, { node })}`}
    >
      {CHANGES[kind].title}
    </a>
  ));
  return <div class="row">{useSession().mayChange && links}</div>;
}

function Overview({
  application: { run, outputs, csar, createdAt, nodes },
}: {
  application: Application;
}): JSX.Element {
  const states = [...Map.groupBy(nodes, stateOf)].map(([state, { length }]) => `${length} ${state}`);
  return (
    <>
      <Facts title="Outputs" values={outputs} />
      <Section title="Latest run">
        <a class={`notice row spread ${toneOf(run.status)}`} href={path`#/runs/${run.id}`}>
          <span>
            #{run.number} {run.title}
          </span>
          <Badge state={run.status} />
        </a>
      </Section>
      <Facts title="About" values={{ CSAR: csar, Created: moment(createdAt), Instances: states.join(', ') }} />
      <p class="muted">Select a node to see its attributes.</p>
    </>
  );
}

function InstanceDetails({ subject, instance }: { subject: Subject; instance: Instance }): JSX.Element {
  const { node, type, location, failure, attributes } = instance;
  return (
    <>
      <ChangeLinks subject={subject} kinds={ON_A_NODE} node={node} />
      {failure && (
        <p class="notice bad">
          {failure.operation} failed: {failure.message}
        </p>
      )}
      <Facts title="Instance" values={{ State: stateOf(instance), Type: type, Location: location }} />
      <Facts title="Attributes" values={attributes} />
    </>
  );
}
