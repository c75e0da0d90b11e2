import type { Element, Shape } from 'bpmn-js/lib/model/Types.js';
import { is } from 'bpmn-js/lib/util/ModelUtil.js';
import type { Injector } from '../services.js';

/** An element that the palette offers. */
export interface Blueprint {
  type: string;
  properties?: Record<string, string>;
}

function shapeOf(injector: Injector, { type, properties = {} }: Blueprint): Shape {
  const businessObject = injector.get('bpmnFactory').create(type, properties);
  const shape = injector.get('elementFactory').createShape({ type, businessObject });
  // A label that is wider than its task would be broken in mid-word.
  const letters = Math.max(0, ...(properties.name ?? '').split(' ').map(({ length }) => length));
  if (is(shape, 'bpmn:Task'))
    shape.width = Math.min(300, Math.max(shape.width, Math.ceil((letters * 7 + 16) / 20) * 20));
  return shape;
}

export function startDragging(injector: Injector, blueprint: Blueprint, event: Event): void {
  injector.get('create').start(event, shapeOf(injector, blueprint), {});
}

/** Connects a new element after the selected one. With no such element, it goes where the user clicks next. */
export function appendToSelection(injector: Injector, blueprint: Blueprint, event: Event): void {
  const [selected, another] = injector.get('selection').get() as Element[];
  if (!selected || another || !is(selected, 'bpmn:FlowNode') || is(selected, 'bpmn:EndEvent') || selected.labelTarget) {
    return startDragging(injector, blueprint, event);
  }
  const added = injector.get('autoPlace').append(selected as Shape, shapeOf(injector, blueprint));
  injector.get('directEditing').cancel();
  injector.get('canvas').scrollToElement(added, 120);
}
