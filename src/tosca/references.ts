import type { Entity, Expression, Index } from './expression.js';

/** The expression itself and all below it, parents first. */
export function* subexpressions(expression: Expression): Iterable<Expression> {
  yield expression;
  for (const child of childrenOf(expression)) yield* subexpressions(child);
}

function childrenOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case 'list':
      return expression.items;
    case 'map':
      return expression.entries.flat();
    case 'call':
      return expression.args;
    case 'input':
      return expression.path;
    case 'field':
      return [...indexesOf(expression.of).filter((index) => typeof index === 'object'), ...expression.path];
    default:
      return [];
  }
}

export function indexesOf({ index, steps }: Entity): (Index | undefined)[] {
  return [index, ...steps.map((step) => ('index' in step ? step.index : undefined))];
}

/** What an expression needs besides `$value`: nothing, the inputs, or an instance model. */
export function needsOf(expression: Expression): 'nothing' | 'inputs' | 'model' {
  const parts = [...subexpressions(expression)];
  if (parts.some((part) => 'of' in part || (part.kind === 'call' && part.name.endsWith('_index')))) return 'model';
  return parts.some(({ kind }) => kind === 'input') ? 'inputs' : 'nothing';
}
