/** The properties panel: the settings and findings of the selected element. */
import type { Element } from 'bpmn-js/lib/model/Types.js';
import { type FunctionComponent, type JSX, render } from 'preact';
import { toneOf } from '../../ui/feedback.js';
import { TextField } from '../../ui/fields.js';
import type { Injector } from '../services.js';
import { Editor, type GroupProps } from './editor.js';
import * as groups from './groups.js';
import { OperationGroup } from './operation-group.js';

const GROUPS: [(editor: Editor) => unknown, FunctionComponent<GroupProps>][] = [
  [(editor) => editor.is('Task', 'CallActivity'), groups.OrderGroup],
  [(editor) => editor.model.$type === 'bpmn:Task' || editor.is('ServiceTask', 'SendTask'), OperationGroup],
  [(editor) => editor.is('ScriptTask'), groups.ScriptGroup],
  [(editor) => editor.is('CallActivity'), groups.CallGroup],
  [(editor) => editor.is('DataObjectReference'), groups.DataGroup],
  [(editor) => editor.is('SequenceFlow'), groups.FlowGroup],
  [(editor) => editor.is('Process'), groups.PlanGroup],
  [({ model }) => model.eventDefinitions?.[0]?.$type === 'bpmn:TimerEventDefinition', groups.TimerGroup],
  [(editor) => editor.is('Event', 'ReceiveTask'), groups.TriggerGroup],
  [({ model }) => model.loopCharacteristics, groups.LoopGroup],
  [(editor) => editor.is('ScriptTask', 'CallActivity', 'SubProcess'), groups.VariablesGroup],
];

function titleOf(editor: Editor): string {
  if (editor.is('Process', 'Collaboration')) return 'Plan';
  if (editor.is('UserTask', 'ManualTask')) return 'Approval';
  return editor.model.$type
    .replace(/^bpmn:|Reference$/g, '')
    .replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

function Panel({ editor }: GroupProps): JSX.Element {
  return (
    <>
      <h2>{titleOf(editor)}</h2>
      {editor.is('FlowElement', 'Process', 'Participant', 'Lane') && (
        <TextField label="Label" {...editor.text('name')} />
      )}
      {editor.injector
        .get('findings')
        .of(editor.model.id!)
        .map(({ severity, message }) => (
          <p class={`notice ${toneOf(severity)}`}>{message}</p>
        ))}
      {GROUPS.map(([applies, Group]) => Boolean(applies(editor)) && <Group editor={editor} />)}
    </>
  );
}

function mount(injector: Injector, parent: HTMLElement): void {
  const eventBus = injector.get('eventBus');
  const show = (): void => {
    const [selected = injector.get('canvas').getRootElement()] = injector.get('selection').get();
    const element: Element = selected.labelTarget ?? selected;
    render(element.businessObject && <Panel key={element.id} editor={new Editor(injector, element)} />, parent);
  };
  eventBus.once('import.done', () => {
    eventBus.on(['selection.changed', 'commandStack.changed', 'findings.changed', 'root.set'], show);
    show();
  });
  eventBus.on('diagram.destroy', () => render(null, parent));
}
mount.$inject = ['injector', 'config.propertiesPanel'];

export const propertiesModule = { __init__: [mount] };
