import type { Expression } from './expression.js';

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
    case 'field':
      return expression.path;
    default:
      return [];
  }
}
