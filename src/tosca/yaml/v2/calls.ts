/** The functions of TOSCA 2.0. */
import type { Expression } from '../../expression.js';
import { artifactCall, inputCall, pureCall } from '../calls.js';
import type { Call } from '../grammar.js';
import { unknown, unsupported } from '../shape.js';
import { error, looseness, positionOf, type YamlNode } from '../tree.js';
import type { ValueReader } from '../values.js';
import { fieldAt } from './paths.js';

const MANY = Number.POSITIVE_INFINITY;

function taking(min: number, max: number, names: string): [string, [number, number]][] {
  return names.split(/\s+/).map((name) => [`$${name}`, [min, max]]);
}

/** The least and the most arguments. */
const ARITIES = new Map([
  ...taking(0, 0, 'node_index relationship_index'),
  ...taking(0, MANY, 'value'),
  ...taking(1, 1, 'not length round floor ceil'),
  ...taking(1, 2, 'join'),
  ...taking(1, MANY, 'get_input concat union intersection sum product and or'),
  ...taking(2, MANY, 'get_property get_attribute available_allocation'),
  ...taking(
    2,
    2,
    `get_artifact xor equal greater_than greater_or_equal less_than less_or_equal in_range valid_values
    matches has_prefix has_suffix contains has_entry has_key has_all_entries has_all_keys has_any_entry has_any_key
    difference quotient remainder`,
  ),
  ...taking(3, 3, 'token'),
]);

export function readCall(call: Call, reader: ValueReader): Expression | undefined {
  const { name, argument } = call;
  const arity = ARITIES.get(name);
  const isDeclared = (): boolean => reader.reading.types.declaresFunction(name.slice(1), argument.file);
  // The drafts had it, and profiles that were written for them declare it.
  if (name === '$in_range' && !isDeclared()) {
    looseness(
      argument,
      'unknown-function',
      'TOSCA 2.0 has no "$in_range". Join $greater_or_equal and $less_or_equal with $and.',
    );
  }
  if (!arity) {
    if (!isDeclared()) return unknown(argument, 'function', name, ARITIES.keys());
    return unsupported(argument, `Calling the CSAR's own function "${name}"`, 'Give the value as an input.');
  }
  const args = argument.kind === 'list' ? argument.items : [argument];
  const [min, max] = arity;
  if (args.length < min || args.length > max) {
    const count = min === max ? min : max === MANY ? `${min} or more` : `${min} or ${max}`;
    return error(argument, 'bad-function-call', `"${name}" takes a list of ${count} arguments.`);
  }
  const bare = { name: name.slice(1), argument };
  switch (bare.name) {
    case 'get_input':
      return inputCall(args, reader, bare);
    case 'get_artifact':
      return artifactCall(args, reader, bare);
    case 'get_property':
    case 'get_attribute':
      return fieldAt(args, reader, bare);
    case 'available_allocation':
      return unsupported(argument, `The function "${name}"`, 'Use "allocation" in the requirement.');
    case 'value':
      return subject(args, reader, argument);
    default:
      return pureCall(args, reader, bare);
  }
}

function subject(path: YamlNode[], reader: ValueReader, at: YamlNode): Expression | undefined {
  if (!reader.validating) {
    return error(
      at,
      'bad-function-call',
      '"$value" has a meaning only in a validation clause. For text, write "$$value".',
    );
  }
  const args = path.map((step) => reader.expression(step));
  const expression: Expression = { kind: 'call', name: 'value', args, at: positionOf(at) };
  return reader.typed(expression, reader.validating, path);
}
