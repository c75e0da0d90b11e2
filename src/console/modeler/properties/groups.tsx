/** The settings of each kind of element, but for an operation's. */
import type { Shape } from 'bpmn-js/lib/model/Types.js';
import type { JSX } from 'preact';
import type { BpmnElement } from '../../../bpmn/moddle.js';
import { SelectField, TextField } from '../../ui/fields.js';
import { Section } from '../../ui/layout.js';
import { SWAP_STEPS, swappableFlow } from '../swap-steps.js';
import type { GroupProps } from './editor.js';
import { Mappings } from './mappings.js';

export function OrderGroup({ editor: { element, injector } }: GroupProps): JSX.Element {
  const button = (label: string, side: 'incoming' | 'outgoing') => {
    const flow = swappableFlow(element as Shape, side);
    const swap = () => injector.get('commandStack').execute(SWAP_STEPS, { flow });
    return (
      <button
        type="button"
        class="button"
        disabled={!flow}
        title="Change places with the task beside it"
        onClick={swap}
      >
        {label}
      </button>
    );
  };
  return (
    <div class="row pair">
      {button('← Earlier', 'incoming')}
      {button('Later →', 'outgoing')}
    </div>
  );
}

export function ScriptGroup({ editor }: GroupProps): JSX.Element {
  const nodes = editor.injector.get('operations').topology.nodes.map(({ name }) => name);
  return (
    <Section title="Script">
      <SelectField label="Language" options={['sh', 'python', 'feel']} {...editor.text('scriptFormat')} />
      {editor.model.scriptFormat === 'feel' ? (
        <TextField label="Result variable" {...editor.text('resultVariable')} />
      ) : (
        <SelectField
          label="Node"
          blank="The one in its label"
          hint="It runs on this node's host."
          options={nodes}
          {...editor.text('node')}
        />
      )}
      <TextField label="Code" lines={8} {...editor.text('script')} />
    </Section>
  );
}

export function DataGroup({ editor }: GroupProps): JSX.Element {
  const { nodes } = editor.injector.get('operations').topology;
  const { value: label, onChange: rename } = editor.text('name');
  const node = nodes.find(({ name }) => name === label) ?? nodes.find(({ name }) => label.startsWith(`${name}.`));
  const fields = node ? [...node.attributes, ...node.properties].map(({ name }) => name) : [];
  return (
    <Section title="Part of the model">
      <SelectField label="Node" options={nodes.map(({ name }) => name)} value={node?.name} onChange={rename} />
      {node && (
        <SelectField
          label="Attribute"
          blank="All of them"
          hint="An arrow into a task reads it, and one out of a task writes it."
          options={[...new Set(fields)]}
          value={label.slice(node.name.length + 1)}
          onChange={(attribute) => rename(attribute ? `${node.name}.${attribute}` : node.name)}
        />
      )}
    </Section>
  );
}

export function CallGroup({ editor }: GroupProps): JSX.Element {
  return (
    <TextField label="Called plan" hint="The name of a saved or shipped plan." {...editor.text('calledElement')} />
  );
}

export function VariablesGroup({ editor }: GroupProps): JSX.Element {
  return (
    <>
      <Mappings editor={editor} title="Inputs" type="tosca:Input" hint="Text, or FEEL after =." />
      <Mappings editor={editor} title="Outputs" type="tosca:Output" hint="Each becomes a variable." />
    </>
  );
}

export function FlowGroup({ editor }: GroupProps): JSX.Element {
  return (
    <TextField
      label="Condition"
      lines={2}
      hint="FEEL, such as: nodes.web.port = 80"
      {...editor.expression('conditionExpression')}
    />
  );
}

export function PlanGroup({ editor }: GroupProps): JSX.Element {
  return (
    <>
      <Mappings
        editor={editor}
        title="Plan inputs"
        type="tosca:Input"
        second="default"
        hint="One with no default is required."
      />
      <Mappings editor={editor} title="Plan outputs" type="tosca:Output" hint="FEEL after =, such as =nodes.web.url" />
    </>
  );
}

export function TimerGroup({ editor }: GroupProps): JSX.Element {
  const timer = editor.model.eventDefinitions![0]!;
  const kind = ['timeDate', 'timeCycle'].find((name) => timer[name]) ?? 'timeDuration';
  return (
    <TextField label="Timer" hint="ISO 8601, such as PT30S, or FEEL after =." {...editor.expression(kind, timer)} />
  );
}

export function LoopGroup({ editor }: GroupProps): JSX.Element {
  const loop = editor.model.loopCharacteristics as BpmnElement;
  if (loop.$instanceOf('bpmn:StandardLoopCharacteristics')) {
    return (
      <TextField
        label="Repeat while"
        hint="FEEL. It may use loopCounter."
        {...editor.expression('loopCondition', loop)}
      />
    );
  }
  const [collection, item] = [loop.loopDataInputRef, loop.inputDataItem] as (BpmnElement | undefined)[];
  return (
    <Section title="Loop">
      <TextField
        label="Collection"
        hint="A list, such as nodes.web.instances."
        value={collection?.name ?? collection?.id}
        onChange={(id) => editor.set({ loopDataInputRef: id ? { id } : undefined }, loop)}
      />
      <TextField
        label="Item"
        hint="The variable that holds each one."
        value={item?.name}
        onChange={(name) =>
          editor.set({ inputDataItem: name ? editor.create('bpmn:DataInput', { name }, loop) : undefined }, loop)
        }
      />
      <TextField
        label="Or how many times"
        hint="FEEL. Inside, loopCounter counts from 1."
        {...editor.expression('loopCardinality', loop)}
      />
    </Section>
  );
}

const TRIGGERS: Record<string, { type: string; reference: string; attribute: string; label: string }> = {
  'bpmn:ReceiveTask': { type: 'bpmn:Message', reference: 'messageRef', attribute: 'name', label: 'Message' },
  'bpmn:MessageEventDefinition': { type: 'bpmn:Message', reference: 'messageRef', attribute: 'name', label: 'Message' },
  'bpmn:SignalEventDefinition': { type: 'bpmn:Signal', reference: 'signalRef', attribute: 'name', label: 'Signal' },
  'bpmn:ErrorEventDefinition': {
    type: 'bpmn:Error',
    reference: 'errorRef',
    attribute: 'errorCode',
    label: 'Error code',
  },
};

/** Names the message, signal or error of an event, if it has one. */
export function TriggerGroup({ editor }: GroupProps): JSX.Element | null {
  const holder = editor.model.eventDefinitions?.[0] ?? editor.model;
  const trigger = TRIGGERS[holder.$type];
  if (!trigger) return null;
  const { type, reference, attribute, label } = trigger;
  const named = holder[reference] as BpmnElement | undefined;
  // bpmn-js adds what is newly referred to to the file's root elements.
  const name = (text: string): void => editor.set({ [reference]: editor.create(type, { [attribute]: text }) }, holder);
  return <TextField label={label} {...(named ? editor.text(attribute, named) : { value: '', onChange: name })} />;
}
