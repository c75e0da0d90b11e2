import type { JSX } from 'preact';
import type { BpmnElement } from '../../../bpmn/moddle.js';
import type { OperationRef } from '../../../planning/step-graph.js';
import type { Operation } from '../../api/types.js';
import { SelectField, TextField } from '../../ui/fields.js';
import { shortType } from '../../ui/format.js';
import { Section } from '../../ui/layout.js';
import { taskFor } from '../operations.js';
import type { Editor, GroupProps } from './editor.js';
import { Mappings } from './mappings.js';

const VENDOR_MAPPINGS = /^(camunda:inputOutput|zeebe:ioMapping)$/i;

export function OperationGroup({ editor }: GroupProps): JSX.Element {
  const known = editor.injector.get('operations');
  const ref = known.boundTo(editor.model);
  const all = known.of(ref?.target);
  const siblings = all.filter((one) => one.interface === ref?.interface);
  const operation = siblings.find(({ name }) => name === ref?.operation);

  /** Keeps the operation's name where the new node or interface has it. */
  function choose(target: string, among: Operation[], name = ref?.operation): void {
    const next = among.find((one) => one.name === name) ?? among.find((one) => one.implemented) ?? among[0];
    const instance = target === ref?.target ? ref.instance : undefined;
    if (next) bind(editor, ref, { target, instance, interface: next.interface, operation: next.name });
  }
  const outputs = operation?.outputs.map(({ name }) => name) ?? [];
  return (
    <>
      <Section title="Operation">
        <SelectField
          label="Node"
          options={known.targets.filter(({ operations }) => operations.length > 0).map(({ name }) => name)}
          value={ref?.target}
          onChange={(target) => choose(target, known.of(target))}
        />
        {ref && (
          <>
            <SelectField
              label="Interface"
              options={[...new Set(all.map((one) => one.interface))].map((value) => ({
                value,
                label: shortType(value),
              }))}
              value={ref.interface}
              onChange={(name) =>
                choose(
                  ref.target,
                  all.filter((one) => one.interface === name),
                )
              }
            />
            <SelectField
              label="Operation"
              options={siblings.map(({ name }) => name)}
              hint={operation?.description ?? operation?.artifact}
              value={ref.operation}
              onChange={(name) => choose(ref.target, siblings, name)}
            />
          </>
        )}
      </Section>
      {operation && operation.inputs.length > 0 && (
        <Section title="Inputs">
          {editor.model.extensionElements?.values?.some(({ $type }) => VENDOR_MAPPINGS.test($type)) && (
            <p class="notice wait">This task also has Camunda mappings. They apply, but are not shown here.</p>
          )}
          {operation.inputs.map((input) => (
            <InputField key={input.name} editor={editor} input={input} />
          ))}
        </Section>
      )}
      {operation && (
        <>
          <Mappings
            editor={editor}
            title="More inputs"
            type="tosca:Input"
            except={operation.inputs.map(({ name }) => name)}
            hint='Text, or FEEL after =. The name "instance" selects one instance.'
          />
          <Mappings
            editor={editor}
            title="Outputs"
            type="tosca:Output"
            hint={`Each becomes a variable.${outputs.length > 0 ? ` The operation gives ${outputs.join(', ')}.` : ''}`}
          />
        </>
      )}
    </>
  );
}

/** Only a service task has the attribute; any other binds by its label. A label of the user's own is kept. */
function bind(editor: Editor, old: OperationRef | undefined, ref: OperationRef): void {
  const { name, implementation } = taskFor(ref);
  if (!editor.is('ServiceTask', 'SendTask')) return editor.set({ name });
  const isOwnLabel = editor.model.name && old && editor.model.implementation && editor.model.name !== taskFor(old).name;
  editor.set({ implementation, ...(!isOwnLabel && { name }) });
}

function InputField({ editor, input }: GroupProps & { input: Operation['inputs'][number] }): JSX.Element {
  const { name, from, required } = input;
  const mapping = editor.mappings('tosca:Input').find((one) => one.name === name);
  const feeding = editor.element.incoming
    .map(({ source }) => source?.businessObject as BpmnElement)
    .find((one) => one.$instanceOf('bpmn:DataObjectReference') && one.name?.endsWith(`.${name}`));
  let source = `From the model: ${from.text}`;
  if (from.kind === 'caller') source = `${required ? 'Required' : 'Optional'}: set it here, or as an input of the plan`;
  if (feeding) source = `From the data object ${feeding.name}`;
  return (
    <TextField
      label={name}
      placeholder="text, or = FEEL"
      hint={mapping ? 'From this task' : source}
      value={mapping?.value as string | undefined}
      onChange={(value) => editor.replaceMapping('tosca:Input', mapping, value ? { name, value } : undefined)}
    />
  );
}
