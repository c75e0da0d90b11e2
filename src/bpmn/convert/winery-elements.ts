import { z } from 'zod';
import { Diagnostics, messageOf, type Position } from '../../tosca/diagnostics.js';
import { parseData } from '../../tosca/yaml/data.js';
import { positionOf } from '../../tosca/yaml/tree.js';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const scalar = z.union([text, z.number().transform(String), z.boolean().transform(String)]);
const parameters = z
  .record(z.string(), z.object({ type: text, value: scalar.default('') }))
  .nullish()
  .transform((map) => Object.entries(map ?? {}));

const elementSchema = z.object({
  id: z.string(),
  type: text,
  name: text,
  connections: z.array(z.string()).default([]),
  conditions: z.array(z.object({ id: z.string(), condition: text, default: z.boolean().optional() })).default([]),
  node_template: text,
  interface: text,
  node_operation: text,
  input: parameters,
  output: parameters,
  /** The diagram is laid out afresh, since Winery's shapes have other sizes and its edges no route. */
  position: z.unknown().optional(),
});

export type WineryElement = z.infer<typeof elementSchema> & { at: Position };
export type WineryParameter = WineryElement['input'][number][1];

export function titleOf({ name, id }: WineryElement): string {
  return `"${name || id}"`;
}

/** The well-formed elements of a Winery plan. The others are reported. */
export function readWineryElements(source: { file: string; text: string }, diagnostics: Diagnostics): WineryElement[] {
  const { file } = source;
  const json = source.text.replace(/^\uFEFF/, '');
  // JSON is YAML, whose parser knows lines.
  const asYaml = new Diagnostics();
  const root = parseData(json, file, asYaml);
  const remedy = "Pass the JSON file that Winery's workflow modeler saved.";
  let items: unknown;
  try {
    items = JSON.parse(json);
  } catch (error) {
    diagnostics.error('invalid-json', `${messageOf(error)}. ${remedy}`, { file, line: asYaml.list[0]?.line });
    return [];
  }
  if (!Array.isArray(items) || items.length === 0) {
    diagnostics.error('not-a-winery-plan', `This is not a list of plan elements. ${remedy}`, { file, line: 1 });
    return [];
  }

  return items.flatMap((item: object, index) => {
    const node = root?.kind === 'list' ? root.items[index] : undefined;
    const at = { file, line: node && positionOf(node).line };
    const { data, error } = elementSchema.safeParse(item);
    for (const { path, message } of error?.issues ?? []) {
      diagnostics.error('invalid-element', `Element ${[index + 1, ...path].join('.')}: ${message}. ${remedy}`, at);
    }
    if (!data) return [];
    const element = { ...data, at };
    for (const key of Object.keys(item).filter((name) => !Object.hasOwn(elementSchema.shape, name))) {
      diagnostics.warning('not-converted', `"${key}" of ${titleOf(element)} has no counterpart and is left out.`, at);
    }
    return [element];
  });
}
