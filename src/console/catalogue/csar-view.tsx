import type { JSX } from 'preact';
import { get, pathOf, remove } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Csar, Subject, Topology } from '../api/types.js';
import { PlanList } from '../plans/plan-list.js';
import { Connections } from '../topology/connections.js';
import { TopologyGraph } from '../topology/topology-graph.js';
import { Await, Diagnostics, Problem } from '../ui/feedback.js';
import { count, moment, shortType, someOf, valueText } from '../ui/format.js';
import { useAction, useLoad } from '../ui/hooks.js';
import { Icon, IconButton } from '../ui/icon.js';
import { Facts, PageHeader, PanelTitle, Section, Tabs } from '../ui/layout.js';
import { go, useQuery } from '../ui/router.js';

export function CsarView({ id }: { id: string }): JSX.Element {
  const at = pathOf({ kind: 'csars', id });
  const loaded = useLoad(() => Promise.all([get<Csar>(at), get<Topology>(`${at}/topology`)]), []);
  return <Await loaded={loaded}>{([csar, topology]) => <CsarPage csar={csar} topology={topology} />}</Await>;
}

function CsarPage({ csar, topology }: { csar: Csar; topology: Topology }): JSX.Element {
  const subject: Subject = { kind: 'csars', id: csar.id };
  const [{ tab = 'Topology', node: picked }, setQuery] = useQuery();
  const { start, error } = useAction();
  const node = topology.nodes.find(({ name }) => name === picked);
  const nodes = topology.nodes.map(({ name, types, host, location }) => {
    return { id: name, label: name, type: types[0] ?? '', host, location };
  });
  const discard = () =>
    confirm(`Delete ${csar.name} from the catalogue?`) && start(() => remove(pathOf(subject)).then(() => go('/csars')));
  return (
    <>
      <PageHeader title={csar.name} trail={[{ label: 'Catalogue', to: '/csars' }]}>
        {useSession().mayChange && (
          <>
            <IconButton icon="trash" label="Delete from the catalogue" onClick={discard} />
            <a class="button primary" href={`#${pathOf(subject)}/deploy`}>
              <Icon name="play" /> Deploy
            </a>
          </>
        )}
      </PageHeader>
      <Problem error={error} />
      <div class="split">
        <div class="work">
          <Tabs names={['Topology', 'Plans']} current={tab} onPick={(name) => setQuery({ tab: name })} />
          {tab === 'Plans' ? (
            <PlanList subject={subject} />
          ) : (
            <TopologyGraph
              nodes={nodes}
              links={topology.relationships}
              selected={picked}
              onSelect={(name) => setQuery({ node: name })}
            />
          )}
        </div>
        <aside class="panel">
          {node ? (
            <>
              <PanelTitle title={node.name} onClose={() => setQuery({ node: undefined })} />
              <NodeDetails node={node} />
              <Connections id={node.name} nodes={nodes} links={topology.relationships} />
            </>
          ) : (
            <Overview csar={csar} topology={topology} />
          )}
        </aside>
      </div>
    </>
  );
}

function Overview({ csar, topology }: { csar: Csar; topology: Topology }): JSX.Element {
  const inputs = topology.inputs.map((one) => [
    one.name,
    one.required ? 'required' : valueText(one.default) || 'optional',
  ]);
  return (
    <>
      {csar.description && <p>{csar.description}</p>}
      <Section title="Diagnostics">
        {csar.diagnostics.length === 0 && <p class="notice good">No problems found.</p>}
        <Diagnostics list={csar.diagnostics} />
      </Section>
      <Facts
        title="About"
        values={{
          Size: `${count(csar.nodes, 'node')}, ${count(csar.relationships, 'relationship')}`,
          Added: `${moment(csar.createdAt)} by ${csar.addedBy}`,
          'Used by': someOf(csar.usedBy, 20),
        }}
      />
      <Facts title="Inputs" values={Object.fromEntries(inputs)} />
      <Facts title="Outputs" values={Object.fromEntries(topology.outputs.map(({ name, from }) => [name, from.text]))} />
    </>
  );
}

function NodeDetails({ node }: { node: Topology['nodes'][number] }): JSX.Element {
  const { types, host, location, scaling, stateful, description } = node;
  const operations = node.operations
    .filter(({ implemented }) => implemented)
    .map((one) => [`${shortType(one.interface)}.${one.name}`, one.artifact ?? 'implemented']);
  const instances = scaling && `${scaling.initial} (${scaling.min} to ${scaling.max ?? 'any number'})`;
  return (
    <>
      {description && <p>{description}</p>}
      <Facts
        title="Node"
        values={{
          Type: types[0],
          Host: host,
          Location: location,
          Instances: instances,
          Data: stateful ? 'stateful' : '',
        }}
      />
      <Facts title="Properties" values={Object.fromEntries(node.properties.map((one) => [one.name, one.from?.text]))} />
      <Facts title="Operations" values={Object.fromEntries(operations)} />
    </>
  );
}
