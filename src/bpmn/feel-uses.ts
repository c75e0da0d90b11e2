import type { Values } from '../tosca/value.js';
import { feelin } from './feel.js';

type SyntaxNode = ReturnType<ReturnType<typeof feelin>['parseExpression']>['topNode'];

/** FEEL's parser slows down with length, and its interpreter recurses on depth. */
const MAX_LENGTH = 10_000;
const MAX_DEPTH = 200;
const MAX_NAME_LENGTH = 200;

export interface FeelUses {
  /** Why the expression cannot be evaluated at all. */
  problem?: string;
  /** The free names. One in a filter is `uncertain`, for it may be a field of the list's items. */
  names: { name: string; uncertain: boolean }[];
  /** Each `nodes.NAME.ATTRIBUTE`. A use of `nodes` as a whole has neither. */
  reads: { node?: string; attribute?: string }[];
}

/** Every name that may follow `nodes.` in the text. FEEL finds the end of a name such as `web-1` only if it knows it. */
export function nodeCandidates(expression: string): string[] {
  return [...expression.matchAll(/\bnodes\s*\.\s*/g)].flatMap((match) => {
    const from = match.index + match[0].length;
    const rest = expression.slice(from, from + MAX_NAME_LENGTH);
    return [...rest.matchAll(/[\p{L}\p{M}\p{N}_]+/gu)].map((word) => rest.slice(0, word.index + word[0].length));
  });
}

/** Only the keys of `context` matter, at any depth: they tell the parser where names end. */
export function feelUses(expression: string, context: Values): FeelUses {
  const uses: FeelUses = { names: [], reads: [] };
  if (expression === '') return { ...uses, problem: 'it is empty' };
  if (expression.length > MAX_LENGTH) return { ...uses, problem: `it is longer than ${MAX_LENGTH} characters` };
  const textOf = ({ from, to }: SyntaxNode) => expression.slice(from, to).replace(/\s+/g, ' ');
  /** The `.key` or `get value(..., "key")` that is applied to a value. */
  const stepFrom = (value: SyntaxNode | undefined): { key: string; result: SyntaxNode } | undefined => {
    const { parent, nextSibling } = value ?? {};
    if (parent?.name === 'PathExpression' && parent.lastChild) return { key: textOf(parent.lastChild), result: parent };
    const call = parent?.name === 'PositionalParameters' ? parent.parent : undefined;
    if (!call?.firstChild || textOf(call.firstChild) !== 'get value' || nextSibling?.name !== 'StringLiteral') {
      return undefined;
    }
    const key = expression.slice(nextSibling.from + 1, nextSibling.to - 1);
    return key.includes('\\') ? undefined : { key, result: call };
  };

  const visit = (node: SyntaxNode, outer: ReadonlySet<string>, uncertain: boolean, depth: number): void => {
    uses.problem ??= depth > MAX_DEPTH ? `it is nested more than ${MAX_DEPTH} deep` : syntaxProblem(node, expression);
    if (uses.problem !== undefined) return;
    if (node.name === 'VariableName' && node.parent?.name !== 'QualifiedName') {
      const name = textOf(node);
      const invoked = node.parent?.name === 'FunctionInvocation' && node.prevSibling === null;
      if (outer.has(name) || name === '?') return;
      if (invoked) {
        if (!isBuiltIn(name)) uses.problem = `there is no function "${name}"`;
      } else if (name === 'nodes') {
        const step = stepFrom(node);
        uses.reads.push({ node: step?.key, attribute: stepFrom(step?.result)?.key });
      } else {
        uses.names.push({ name, uncertain });
      }
    }
    let bound = outer;
    for (let child = node.firstChild; child; child = child.nextSibling) {
      const filters = node.name === 'FilterExpression' && child.prevSibling !== null;
      visit(child, bound, uncertain || filters, depth + 1);
      const declared = declaredBy(child).map((name) => textOf(name).replace(/^"|"$/g, ''));
      if (child.name === 'InExpressions') declared.push('partial');
      if (declared.length > 0) bound = new Set([...bound, ...declared]);
    }
  };
  visit(feelin().parseExpression(expression, context, undefined).topNode, new Set(), false, 0);
  return uses;
}

function isBuiltIn(name: string): boolean {
  try {
    return feelin().evaluate(name).warnings.length === 0;
  } catch {
    return false;
  }
}

/** The names that a part of an expression binds for the parts after it. */
function declaredBy(node: SyntaxNode): SyntaxNode[] {
  if (node.name === 'InExpressions') return node.getChildren('InExpression').flatMap(declaredBy);
  if (node.name === 'FormalParameters') return node.getChildren('FormalParameter').flatMap(declaredBy);
  const declares = ['InExpression', 'FormalParameter', 'ContextEntry'].includes(node.name);
  return declares && node.firstChild ? [node.firstChild] : [];
}

function syntaxProblem(node: SyntaxNode, expression: string): string | undefined {
  // `a == 1` parses, as a comparison with the test `= 1`, and is always null.
  if (node.name === 'SimplePositiveUnaryTest' && node.prevSibling?.name === 'CompareOp') {
    return 'FEEL compares with =, !=, <, <=, > and >=';
  }
  if (!node.type.isError) return undefined;
  const rest = expression.slice(node.from, node.from + 20).trim();
  if (/^(&&|\|\||!)/.test(rest)) return 'FEEL writes "and", "or" and "not(...)"';
  if (expression.includes("'")) return 'FEEL puts text in double quotes';
  return rest === '' ? 'it ends too early' : `it goes wrong at "${rest}"`;
}
