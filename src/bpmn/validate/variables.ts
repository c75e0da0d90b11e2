import { suggestion } from '../../tosca/diagnostics.js';
import type { BoundProcess } from '../bind/processes.js';
import { MAX_SUGGESTIONS } from '../catalog.js';
import { idOf, isHandler, triggerOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import { type Moment, Timeline } from './timeline.js';

export const APPROVALS = new Set(['bpmn:UserTask', 'bpmn:ManualTask']);

export type Phase = 'begin' | 'end';

/** The variables of a process, and where each can have a value. */
export class Variables {
  /** Those that the user or a calling plan supplies. */
  readonly given: Set<string>;
  readonly #process: BoundProcess;
  readonly #settings: { name: string; element: BpmnElement }[] = [];
  readonly #assigned = new Set<string>();
  #suggested = 0;
  #isSet: ((name: string, element: BpmnElement, phase: Phase) => boolean) | undefined;

  constructor(process: BoundProcess, given: string[]) {
    this.#process = process;
    this.given = new Set([...given, ...process.inputs.map(({ name }) => name)]);
    const { tasks, mappings, loops } = process.plan;
    for (const element of process.scopes.flatMap(({ nodes }) => nodes)) {
      const set = (name: string) => {
        this.#settings.push({ name, element });
        this.#assigned.add(name);
      };
      const task = tasks.get(idOf(element));
      const mapped = mappings.get(idOf(element));
      const loop = loops.get(idOf(element));
      for (const { name } of (task ?? mapped)?.outputs ?? []) set(name);
      if (task?.binding.kind === 'feel') set(task.binding.variable);
      if (loop?.kind === 'multi-instance' && loop.output) set(loop.output.collection);
      if (APPROVALS.has(element.$type)) set('approved');
      if (triggerOf(element) === 'error' && element.$type !== 'bpmn:EndEvent') set('error');
    }
  }

  /** Every name that means something at the element, whether or not it has a value by then. */
  namesAt(element: BpmnElement): string[] {
    return [...this.localsAt(element), ...this.given, ...this.#assigned];
  }

  get assigned(): string[] {
    return [...this.#assigned];
  }

  suggest(name: string, element: BpmnElement, locals: string[]): string {
    return this.#suggested++ < MAX_SUGGESTIONS ? suggestion(name, [...locals, ...this.namesAt(element)]) : '';
  }

  isAssigned(name: string): boolean {
    return this.#assigned.has(name);
  }

  /** Whether some way to this point gives the variable a value. */
  has(name: string, element: BpmnElement, phase: Phase): boolean {
    if (this.given.has(name) || this.localsAt(element).includes(name)) return true;
    if (!this.#assigned.has(name)) return false;
    this.#isSet ??= this.#follow();
    return this.#isSet(name, element, phase);
  }

  /** What the loops and the input mappings of sub-processes around the element give to it alone. */
  localsAt(element: BpmnElement): string[] {
    const { loops, mappings } = this.#process.plan;
    return enclosing(element).flatMap((activity) => {
      const loop = loops.get(idOf(activity));
      const inputs = activity === element ? [] : (mappings.get(idOf(activity))?.inputs ?? []);
      const names = inputs.map(({ name }) => name);
      if (loop) names.push('loopCounter');
      if (loop?.kind === 'multi-instance' && loop.elementVariable) names.push(loop.elementVariable);
      return names;
    });
  }

  #follow(): (name: string, element: BpmnElement, phase: Phase) => boolean {
    const timeline = new Timeline(this.#process.element, this.#process.scopes);
    const isSet = timeline.spread(
      this.#settings.map(({ name, element }): [string, Moment] => {
        // A handler may run at any time, so what it sets counts from the beginning of its scope.
        const around = enclosing(element).findLast(isHandler)?.$parent;
        return [name, around ? timeline.spanOf(around).begin : timeline.spanOf(element).end];
      }),
    );
    return (name, element, phase) => isSet(name, timeline.spanOf(element)[phase]);
  }
}

/** The element, then the sub-processes and the process around it. */
function enclosing(element: BpmnElement): BpmnElement[] {
  const chain: BpmnElement[] = [];
  for (let inner = element; inner.$parent; inner = inner.$parent) chain.push(inner);
  return chain;
}
