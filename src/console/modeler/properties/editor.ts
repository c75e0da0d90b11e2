import type { Element } from 'bpmn-js/lib/model/Types.js';
import { extensions } from '../../../bpmn/elements.js';
import type { BpmnElement } from '../../../bpmn/moddle.js';
import type { Injector } from '../services.js';

export type MappingType = 'tosca:Input' | 'tosca:Output';

/** Edits what lies behind one shape. Each change is one command, so that it can be undone. */
export class Editor {
  readonly injector: Injector;
  readonly element: Element;
  readonly model: BpmnElement;

  constructor(injector: Injector, element: Element) {
    this.injector = injector;
    this.element = element;
    this.model = element.businessObject;
  }

  is(...types: string[]): boolean {
    return types.some((type) => this.model.$instanceOf(`bpmn:${type}`));
  }

  set(properties: Record<string, unknown>, on = this.model): void {
    const modeling = this.injector.get('modeling');
    if (on === this.model) modeling.updateProperties(this.element, properties);
    else modeling.updateModdleProperties(this.element, on, properties);
  }

  create(type: string, properties: object, parent = this.model): BpmnElement {
    return Object.assign(this.injector.get('bpmnFactory').create(type, properties), { $parent: parent });
  }

  /** The value and handler of a field for a text attribute. */
  text(name: string, on = this.model): { value: string; onChange: (text: string) => void } {
    return {
      value: (on[name] as string | undefined) ?? '',
      onChange: (text) => this.set({ [name]: text || undefined }, on),
    };
  }

  /** The same for a child element that holds an expression. */
  expression(name: string, on = this.model): ReturnType<Editor['text']> {
    return {
      value: (on[name] as BpmnElement | undefined)?.body ?? '',
      onChange: (body) =>
        this.set({ [name]: body ? this.create('bpmn:FormalExpression', { body }, on) : undefined }, on),
    };
  }

  mappings(type: MappingType): BpmnElement[] {
    return extensions(this.model, type);
  }

  /** With no `properties` it removes `old`, and with no `old` it adds. */
  replaceMapping(type: MappingType, old: BpmnElement | undefined, properties?: object): void {
    if (old && properties) return this.set({ ...properties }, old);
    const values = (this.model.extensionElements?.values ?? []).filter((one) => one !== old);
    if (properties) values.push(this.create(type, properties));
    this.set({ extensionElements: values.length > 0 ? this.create('bpmn:ExtensionElements', { values }) : undefined });
  }
}

export interface GroupProps {
  editor: Editor;
}
