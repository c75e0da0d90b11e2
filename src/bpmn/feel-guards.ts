/** Rewrites FEEL where feelin would give a wrong answer without a word. */
import type * as Feelin from 'feelin';
import type { Values } from '../tosca/value.js';

type SyntaxNode = ReturnType<typeof Feelin.parseExpression>['topNode'];

/** Is called with a comparison's left side, which it returns, what that is compared with, and an index into `comparisons`. */
export const GUARD = 'topoplan_compared';

export interface Guarded {
  /** With its numbers spelt so that feelin reads their exponents. */
  plain: string;
  /** The same, with each comparison's left side passed through `GUARD`. */
  guarded: string;
  comparisons: string[];
}

export function withGuards(feelin: typeof Feelin, expression: string, context: Values): Guarded {
  const comparisons: string[] = [];
  if (!/[<>=]|\b(in|between)\b|\de/i.test(expression)) return { plain: expression, guarded: expression, comparisons };

  function written(node: SyntaxNode, guard: boolean): string {
    const text = expression.slice(node.from, node.to);
    if (node.name === 'NumericLiteral') return text.replace(/^([-\s]*\d+)(?=e)/i, '$1.0');
    let [result, position] = ['', node.from];
    for (let child = node.firstChild; child; child = child.nextSibling) {
      let part = written(child, guard);
      if (guard && node.name === 'Comparison' && !child.prevSibling) {
        const others = boundsIn(node).map((bound) => written(bound, false));
        part = `${GUARD}(${part}, [${others.join(', ')}], ${comparisons.push(text) - 1})`;
      }
      result += expression.slice(position, child.from) + part;
      position = child.to;
    }
    return result + expression.slice(position, node.to);
  }

  const { topNode } = feelin.parseExpression(expression, context, undefined);
  return { plain: written(topNode, false), guarded: written(topNode, true), comparisons };
}

/** The operands after a comparison's operator, `between` and `and`, or the start of its interval. */
function boundsIn(comparison: SyntaxNode): SyntaxNode[] {
  const operators = ['CompareOp', 'between', 'and'].flatMap((name) => comparison.getChildren(name));
  const interval = comparison.getChild('PositiveUnaryTest')?.firstChild?.getChild('Interval');
  return [...operators, ...(interval?.firstChild ? [interval.firstChild] : [])].flatMap(
    (node) => node.nextSibling ?? [],
  );
}
