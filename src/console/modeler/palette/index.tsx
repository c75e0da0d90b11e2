/** A palette of the four BPMN4TOSCA elements, and of every operation of the CSAR. */
import { type ComponentChildren, type JSX, render } from 'preact';
import { useState } from 'preact/hooks';
import { TOPOLOGY } from '../../../bpmn/bind/topology-operations.js';
import { Section } from '../../ui/layout.js';
import { useFirst } from '../../ui/long-lists.js';
import { taskFor } from '../operations.js';
import type { Injector } from '../services.js';
import { appendToSelection, type Blueprint, startDragging } from './placing.js';

const ELEMENTS: (Blueprint & { title: string; icon: string })[] = [
  { title: 'Node management task', icon: 'service-task', type: 'bpmn:ServiceTask' },
  {
    title: 'Topology management task',
    icon: 'subprocess-collapsed',
    type: 'bpmn:ServiceTask',
    properties: taskFor({ target: TOPOLOGY, operation: 'heal' }),
  },
  { title: 'Script task', icon: 'script-task', type: 'bpmn:ScriptTask', properties: { scriptFormat: 'sh' } },
  { title: 'Data object', icon: 'data-object', type: 'bpmn:DataObjectReference' },
  { title: 'Approval', icon: 'user-task', type: 'bpmn:UserTask', properties: { name: 'Go ahead?' } },
  { title: 'Call of another plan', icon: 'call-activity', type: 'bpmn:CallActivity' },
];

function Entry(props: { injector: Injector; blueprint: Blueprint; label: string; children: ComponentChildren }) {
  const { injector, blueprint, label, children } = props;
  return (
    <button
      type="button"
      draggable
      aria-label={label}
      onClick={(event) => appendToSelection(injector, blueprint, event)}
      onDragStart={(event) => startDragging(injector, blueprint, event)}
    >
      {children}
    </button>
  );
}

function Palette({ injector }: { injector: Injector }): JSX.Element {
  const [search, setSearch] = useState('');
  const words = search
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
  const matching = injector.get('operations').targets.flatMap(({ name: target, operations }) => {
    const offered = operations
      // A host's lifecycle is its location's work, and the whole application's is built in.
      .filter(({ implemented }) => implemented || !operations.some((one) => one.implemented))
      .filter(({ name }) => words.every((word) => `${name} ${target}`.toLowerCase().includes(word)));
    return offered.length > 0 ? [{ target, offered }] : [];
  });
  const [shown, more] = useFirst(matching);
  return (
    <>
      <Section title="Elements">
        <div class="menu">
          {ELEMENTS.map((element) => (
            <Entry injector={injector} blueprint={element} label={element.title}>
              <i class={`bpmn-icon-${element.icon}`} /> <span>{element.title}</span>
            </Entry>
          ))}
        </div>
      </Section>
      <Section title="Operations">
        <input
          type="search"
          placeholder="Search"
          aria-label="Search operations"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <small>Drag one in, or click it to add it after the selected shape.</small>
        <div>
          {shown.map(({ target, offered }) => (
            <details key={target} open={words.length > 0}>
              <summary>{target}</summary>
              <div class="menu nested">
                {offered.map(({ interface: name, name: operation }) => {
                  const properties = taskFor({ target, interface: name, operation });
                  return (
                    <Entry
                      injector={injector}
                      blueprint={{ type: 'bpmn:ServiceTask', properties }}
                      label={properties.name}
                    >
                      <span>{operation}</span>
                    </Entry>
                  );
                })}
              </div>
            </details>
          ))}
        </div>
        {matching.length === 0 && <p class="muted">No operation matches.</p>}
        {more}
      </Section>
    </>
  );
}

function mount(injector: Injector, parent: HTMLElement): void {
  // No plan with a data store can run.
  injector.get('palette').registerProvider(1, {
    getPaletteEntries:
      () =>
      ({ 'create.data-store': _dataStore, ...entries }) =>
        entries,
  });
  render(<Palette injector={injector} />, parent);
  injector.get('eventBus').on('diagram.destroy', () => render(null, parent));
}
mount.$inject = ['injector', 'config.operationsPalette'];

export const paletteModule = { __init__: [mount] };
