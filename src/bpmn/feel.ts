import type * as Feelin from 'feelin';
import { messageOf, suggestion } from '../tosca/diagnostics.js';
import { own, type Value, type Values } from '../tosca/value.js';
import { GUARD, withGuards } from './feel-guards.js';

/** An expression is malformed, or has no value for the data it was given. */
export class FeelError extends Error {
  override readonly name = 'FeelError';
}

let loaded: typeof Feelin | undefined;

/** Must have been awaited before an expression is used. `preparePlan` does so for a plan that has any. */
export async function loadFeel(): Promise<void> {
  loaded ??= await import('feelin');
}

export function feelin(): typeof Feelin {
  if (!loaded) throw new Error('loadFeel() has not been awaited');
  return loaded;
}

/** The FEEL in `=...` or `${...}`. Undefined for any other text. */
export function markedFeel(text: string): string | undefined {
  const trimmed = text.trim();
  if (trimmed.startsWith('=')) return trimmed.slice(1).trim();
  return /^[$#]\{/.test(trimmed) && trimmed.endsWith('}') ? trimmed.slice(2, -1).trim() : undefined;
}

/** For places that only take FEEL, such as conditions, where it may also be written bare. */
export function stripFeel(text: string): string {
  return markedFeel(text) ?? text.trim();
}

/**
 * Throws a `FeelError` wherever FEEL would carry on with null: an unknown name, a type mismatch.
 * Dates and durations come back as ISO text. `context.nodes` needs only the nodes in `BoundPlan.nodesRead`.
 */
export function evaluateFeel(expression: string, context: Values): Value {
  const { evaluate } = feelin();
  let problem: string | undefined;
  let json: string | undefined;
  try {
    const { plain, guarded, comparisons } = withGuards(feelin(), expression, context);
    const guard = (left: unknown, others: unknown[], index: number): unknown => {
      const unlike = others.find((other) => areUnlike(left, other));
      if (unlike !== undefined) problem ??= `"${comparisons[index]}" compares ${kindOf(left)} with ${kindOf(unlike)}.`;
      return left;
    };
    const result = evaluate(guarded, { ...context, [GUARD]: guard });
    const [warning] = result.warnings.length > 0 ? evaluate(plain, context).warnings : [];
    if (warning) problem = explain(warning, plain, context);
    json = JSON.stringify(result.value ?? null);
  } catch (error) {
    throw new FeelError(`Cannot evaluate "${expression}": ${messageOf(error)}.`, { cause: error });
  }
  if (problem) throw new FeelError(`Cannot evaluate "${expression}": ${problem}`);
  // A variable named like a built-in function, such as `count`, gives that function while it is unset.
  if (json === undefined) throw new FeelError(`Cannot evaluate "${expression}": it is a function, not a value.`);
  return JSON.parse(json) as Value;
}

/** Quotes the expression and never a value, which may be a secret. */
function explain({ type, position, details }: Feelin.Warning, expression: string, context: Values): string {
  const part = expression.slice(position.from, position.to);
  if (type === 'NO_VARIABLE_FOUND') return `there is no variable "${part}".${suggestion(part, Object.keys(context))}`;
  const sentence = details.template.replace(/\{(\w+)\}/g, (_, name: string) => kindOf(own(details.values, name)));
  return `${sentence}, at "${part}".`;
}

/** Null compares with anything, which `x != null and x > 5` relies on. A list of one stands for its item. */
function areUnlike(...values: [unknown, unknown]): boolean {
  const [a, b] = values.map((value) => kindOf(Array.isArray(value) && value.length <= 1 ? value[0] : value));
  return a !== b && a !== 'null' && b !== 'null' && !values.every(Array.isArray);
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return 'a list';
  return typeof value === 'object' ? 'a context' : `a ${typeof value}`;
}
