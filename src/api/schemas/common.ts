import { z } from 'zod';
import type { Values } from '../../tosca/value.js';
import { MAX_PAGE, MAX_VALUE_DEPTH, MAX_WAIT_SECONDS } from '../limits.js';

function isShallow(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth < MAX_VALUE_DEPTH && Object.values(value).every((inner) => isShallow(inner, depth + 1));
}

/** Whatever came from JSON is a value. */
export const values = z
  .record(z.string(), z.unknown())
  .refine((all) => isShallow(all), `Values may be nested ${MAX_VALUE_DEPTH} deep at most`) as z.ZodType<Values, Values>;

export const texts = z.record(z.string(), z.string());

export const time = z.string().meta({ format: 'date-time' });

export const diagnostics = z.array(
  z
    .object({
      severity: z.enum(['error', 'warning']),
      code: z.string(),
      message: z.string(),
      file: z.string().optional(),
      line: z.int().optional(),
      column: z.int().optional(),
      element: z.string().optional().describe('The id of the BPMN element concerned.'),
      sourceLine: z.string().optional(),
    })
    .meta({ id: 'Diagnostic' }),
);

export const problem = z
  .object({ title: z.string(), status: z.int(), detail: z.string(), code: z.string(), diagnostics })
  .meta({ id: 'Problem' });

export const flag = z.enum(['true', 'false']).transform((text) => text === 'true');

export const waiting = z.strictObject({
  wait: z.coerce
    .number()
    .min(0)
    .max(MAX_WAIT_SECONDS)
    .default(0)
    .describe('How many seconds to wait for the run to end, or to wait for an answer itself.'),
});

export const paging = z.strictObject({
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE).default(100),
});

export type Paging = z.output<typeof paging>;

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodOptional<z.ZodInt> }> {
  return z.object({
    items: z.array(item),
    next: z.int().optional().describe('The `offset` of the next page, if any.'),
  });
}

/** `read` is asked for one item more than the page holds, to tell whether there is another. */
export async function page<Item>(
  { offset, limit }: Paging,
  read: (range: Paging) => Promise<Item[]>,
): Promise<{ items: Item[]; next?: number }> {
  const items = await read({ offset, limit: limit + 1 });
  return { items: items.slice(0, limit), ...(items.length > limit && { next: offset + limit }) };
}

export function pageFrom<Item>(range: Paging, all: Item[]): Promise<{ items: Item[]; next?: number }> {
  return page(range, ({ offset, limit }) => Promise.resolve(all.slice(offset, offset + limit)));
}
