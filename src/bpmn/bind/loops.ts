import { childOf, describe, extensions, labelOf, textOf } from '../elements.js';
import { stripFeel } from '../feel.js';
import type { BpmnElement } from '../moddle.js';
import type { MultiInstance, StandardLoop } from '../plan.js';
import type { BindingContext } from './binding-context.js';
import { dataNameOf, loopDataOf, modelLink } from './data-objects.js';

function feelOf(text: string | undefined): string | undefined {
  return text === undefined ? undefined : stripFeel(text);
}

/** The FEEL in a child such as `loopCondition`. */
export function expressionOf(holder: BpmnElement, property: string): string | undefined {
  return feelOf(textOf(childOf(holder, property), 'body'));
}

export function bindLoop(activity: BpmnElement, context: BindingContext): MultiInstance | StandardLoop | undefined {
  const loop = activity.loopCharacteristics;
  if (!loop) return undefined;
  const refuse = (problem: string) => context.file.error('bad-loop', `The ${describe(activity)} ${problem}`, activity);
  if (loop.$type === 'bpmn:StandardLoopCharacteristics') {
    const condition = expressionOf(loop, 'loopCondition');
    const maximum = loop.loopMaximum as number | undefined;
    if (maximum === undefined && condition === undefined) {
      refuse('would repeat for ever. Give its loop a condition or a maximum.');
    } else if (maximum !== undefined && !(maximum >= 0)) {
      refuse('has a loop maximum that is not a whole number of at least 0.');
    }
    return { kind: 'standard', testBefore: loop.testBefore === true, condition, maximum };
  }

  const [zeebe] = extensions(loop, 'zeebe:loopCharacteristics');
  const collection =
    feelOf(textOf(zeebe, 'inputCollection') ?? textOf(loop, 'camunda:collection')) ??
    standardCollection(activity, loop, context);
  const cardinality = expressionOf(loop, 'loopCardinality');
  if ((collection === undefined) === (cardinality === undefined)) {
    refuse('is a multi-instance activity. Give it either a collection or a loop cardinality.');
  }
  const results = textOf(zeebe, 'outputCollection') ?? variableOf(loop, 'loopDataOutputRef', context);
  const result = feelOf(textOf(zeebe, 'outputElement')) ?? variableOf(loop, 'outputDataItem', context);
  if (results !== undefined && result === undefined) refuse(`collects "${results}". Give it an output element.`);
  return {
    kind: 'multi-instance',
    sequential: loop.isSequential === true,
    collection,
    cardinality,
    elementVariable:
      textOf(zeebe, 'inputElement') ??
      textOf(loop, 'camunda:elementVariable') ??
      variableOf(loop, 'inputDataItem', context),
    completionCondition: expressionOf(loop, 'completionCondition'),
    output: results !== undefined && result !== undefined ? { collection: results, element: result } : undefined,
  };
}

/** A data object that names a node stands for its instances. Any other name is a variable. */
function standardCollection(activity: BpmnElement, loop: BpmnElement, context: BindingContext): string | undefined {
  const data = loopDataOf(activity);
  if (!data) return feelOf(variableOf(loop, 'loopDataInputRef', context));
  const link = modelLink(data, context.catalog);
  return 'problem' in link ? dataNameOf(data) || data.id : `nodes.${link.node}.${link.attribute ?? 'instances'}`;
}

/** Tools write a variable's name where the standard wants a reference, which then resolves to nothing. */
function variableOf(loop: BpmnElement, property: string, { file }: BindingContext): string | undefined {
  const item = childOf(loop, property);
  return item ? labelOf(item) || item.id : file.danglingReference(loop, property);
}
