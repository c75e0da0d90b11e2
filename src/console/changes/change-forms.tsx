/** The questions that each kind of change asks. */
import type { FunctionComponent, JSX } from 'preact';
import { get, list, path } from '../api/client.js';
import type { Application, Csar, Location, Topology } from '../api/types.js';
import { DropZone } from '../catalogue/drop-zone.js';
import { Problem } from '../ui/feedback.js';
import { Choice, PairsField, SelectField, TextField } from '../ui/fields.js';
import { moment, shortType } from '../ui/format.js';
import { useLoad } from '../ui/hooks.js';
import { useFirst } from '../ui/long-lists.js';
import type { Answers } from './answers.js';
import type { ChangeKind } from './change-kinds.js';
import { InputsForm } from './inputs-form.js';
import { LocationPicker } from './location-picker.js';

export interface FormProps {
  topology: Topology;
  locations: Location[];
  /** Those of the application, if there is one. */
  instances: Application['nodes'];
  answers: Answers;
  answer: (changes: Answers) => void;
}

function Placements({ topology, locations, answers: { placements }, answer }: FormProps): JSX.Element {
  const [hosts, more] = useFirst(topology.nodes.filter(({ host }) => host === undefined));
  const usable = locations.filter((one) => one.usable).map(({ name }) => name);
  return (
    <details hidden={usable.length === 0}>
      <summary>Place hosts one by one</summary>
      <div class="stack tight">
        {hosts.map(({ name }) => (
          <SelectField
            label={name}
            options={usable}
            blank="Like the rest"
            value={placements?.[name]}
            onChange={(location) => answer({ placements: { ...placements, [name]: location } })}
          />
        ))}
        {more}
      </div>
    </details>
  );
}

function Deploy(props: FormProps): JSX.Element {
  const { topology, locations, answers, answer } = props;
  return (
    <>
      <TextField label="Application name" value={answers.name} onChange={(name) => answer({ name })} />
      <LocationPicker
        optional
        locations={locations}
        value={answers.location}
        onChange={(location) => answer({ location })}
      />
      <Placements {...props} />
      <InputsForm parameters={topology.inputs} texts={answers.inputs} onChange={(inputs) => answer({ inputs })} />
    </>
  );
}

function Update(props: FormProps): JSX.Element {
  const { answers, answer } = props;
  const { csar } = answers;
  const csars = useLoad(() => list<Csar>('/csars'), [csar]);
  const next = useLoad(async () => (csar ? get<Topology>(path`/csars/${csar}/topology`) : props.topology), [csar]);
  const topology = next.data ?? props.topology;
  return (
    <>
      <SelectField
        label="Version"
        blank="The one that runs now"
        options={(csars.data ?? []).map(({ id, name, createdAt }) => ({
          value: id,
          label: `${name}, ${moment(createdAt)}`,
        }))}
        value={csar}
        onChange={(id) => answer({ csar: id, inputs: {} })}
      />
      <DropZone onAdded={({ id }) => answer({ csar: id, inputs: {} })} />
      <Problem error={next.error} />
      <InputsForm
        parameters={topology.inputs}
        whenEmpty="unchanged"
        texts={answers.inputs}
        onChange={(inputs) => answer({ inputs })}
      />
      <Placements {...props} topology={topology} />
    </>
  );
}

function Scale({ topology, instances, answers, answer }: FormProps): JSX.Element {
  const { min = 0, max } = topology.nodes.find(({ name }) => name === answers.node)?.scaling ?? {};
  const now = instances.filter(({ node }) => node === answers.node).length;
  const options = topology.nodes.map(({ name, scaling }) => ({
    value: name,
    label: scaling && scaling.max !== 1 ? `${name} (${scaling.min} to ${scaling.max ?? 'any number'})` : name,
  }));
  return (
    <>
      <SelectField label="Node" options={options} value={answers.node} onChange={(node) => answer({ node })} />
      <TextField
        label="Instances"
        type="number"
        min={min}
        max={max}
        hint={answers.node && `It has ${now} now.`}
        value={answers.count}
        onChange={(count) => answer({ count })}
      />
    </>
  );
}

function Migrate({ topology, locations, instances, answers, answer }: FormProps): JSX.Element {
  const now = instances.find(({ node }) => node === answers.node)?.location;
  return (
    <>
      <SelectField
        label="Node"
        options={topology.nodes.map(({ name }) => name)}
        hint={now && `It is at ${now} now.`}
        value={answers.node}
        onChange={(node) => answer({ node })}
      />
      <LocationPicker locations={locations} value={answers.location} onChange={(location) => answer({ location })} />
      <Choice
        label="Stop the old copy first"
        hint="Needs no spare host, but the node is down meanwhile."
        checked={answers.stopFirst ?? false}
        onChange={(stopFirst) => answer({ stopFirst })}
      />
    </>
  );
}

function Pairs({ answers, answer }: FormProps): JSX.Element {
  return <PairsField label="Inputs" value={answers.pairs} onChange={(pairs) => answer({ pairs })} />;
}

function Invoke(props: FormProps): JSX.Element {
  const { topology, instances, answers, answer } = props;
  const templates = [
    ...topology.nodes,
    ...topology.relationships.filter(({ operations }) => operations.some((one) => one.implemented)),
  ];
  const operations = templates.find(({ name }) => name === answers.node)?.operations ?? [];
  const labels = instances.filter(({ node }) => node === answers.node).map(({ label }) => label);
  return (
    <>
      <SelectField
        label="Node"
        options={templates.map(({ name }) => name)}
        value={answers.node}
        onChange={(node) => answer({ node, instance: '', operation: '' })}
      />
      {labels.length > 1 && (
        <SelectField
          label="Instance"
          blank="All of them"
          options={labels}
          value={answers.instance}
          onChange={(instance) => answer({ instance })}
        />
      )}
      <SelectField
        label="Operation"
        options={operations
          .filter(({ implemented }) => implemented)
          .map((one) => ({
            value: `${one.interface}/${one.name}`,
            label: `${one.name} (${shortType(one.interface)})`,
          }))}
        value={answers.operation}
        onChange={(operation) => answer({ operation })}
      />
      <Pairs {...props} />
    </>
  );
}

function Undeploy({ answers, answer }: FormProps): JSX.Element {
  return (
    <Choice
      label="Forget it even if steps fail"
      hint="What could not be deleted then stays on its hosts."
      checked={answers.force ?? false}
      onChange={(force) => answer({ force })}
    />
  );
}

export const FORMS: Partial<Record<ChangeKind, FunctionComponent<FormProps>>> = {
  deploy: Deploy,
  update: Update,
  scale: Scale,
  migrate: Migrate,
  invoke: Invoke,
  run: Pairs,
  undeploy: Undeploy,
};
