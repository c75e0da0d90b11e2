import { z } from 'zod';
import { diagnostics, time } from './common.js';

const [text, maybeText] = [z.string(), z.string().optional()];

export const csar = z
  .object({
    id: text,
    name: text,
    digest: text,
    description: maybeText,
    createdAt: time,
    addedBy: text,
    nodes: z.int(),
    relationships: z.int(),
    size: z.int().describe('In bytes, unpacked.'),
    diagnostics,
    usedBy: z.array(text).describe('The applications that keep it from being deleted.'),
  })
  .meta({ id: 'Csar' });

const parameter = z
  .object({
    name: text,
    type: z.object({ base: z.enum(['string', 'integer', 'float', 'boolean', 'list', 'map', 'any']), name: maybeText }),
    required: z.boolean().describe('It needs a value, and has no default.'),
    secret: z.boolean().describe('Its default, if any, is not shown.'),
    default: z.unknown().optional(),
    description: maybeText,
    constraints: z.array(z.object({ operator: text, operand: z.unknown() })).optional(),
    entries: z.unknown().optional().describe("The type of a list's or a map's entries."),
    fields: z.array(z.unknown()).optional().describe("A data type's properties, as parameters."),
  })
  .meta({ id: 'Parameter' });

const from = z
  .object({ kind: z.enum(['caller', 'value', 'input', 'attribute', 'output', 'artifact', 'expression']), text })
  .meta({ id: 'Source', description: 'Where a value comes from.' });

const operations = z.array(
  z
    .object({
      interface: text,
      name: text,
      role: maybeText,
      description: maybeText,
      artifact: maybeText,
      implemented: z.boolean(),
      inputs: z.array(z.object({ name: text, type: text, required: z.boolean(), from })),
      outputs: z.array(z.object({ name: text, attribute: maybeText })),
    })
    .meta({ id: 'Operation' }),
);

const fields = z.array(z.object({ name: text, type: text, from: from.optional() }));
const template = { name: text, types: z.array(text), properties: fields, attributes: fields, operations };

export const topology = z
  .object({
    name: text,
    version: text,
    description: maybeText,
    inputs: z.array(parameter),
    outputs: z.array(z.object({ name: text, description: maybeText, from })),
    nodes: z.array(
      z.object({
        ...template,
        description: maybeText,
        kind: z.enum(['machine', 'provider', 'component']),
        host: maybeText,
        location: maybeText,
        scaling: z.object({ min: z.int(), max: z.int().optional(), initial: z.int() }).optional(),
        stateful: z.boolean(),
      }),
    ),
    relationships: z.array(z.object({ ...template, kind: text, source: text, target: text })),
    operations: operations.describe('Those of the whole application, which a plan calls on `Topology`.'),
  })
  .meta({ id: 'Topology' });

export const planOrigin = z.enum(['shipped', 'saved', 'generated']);

export const planEntry = z
  .object({
    name: text,
    origin: planOrigin,
    kind: z.enum(['build', 'termination', 'management']),
    language: text.describe('Only `bpmn` can run.'),
    inputs: z.array(parameter).optional(),
    savedBy: maybeText,
    savedAt: time.optional(),
  })
  .meta({ id: 'PlanEntry' });

export const planMetrics = z
  .object({
    path: text,
    elements: z.int().describe('All XML elements outside the diagram.'),
    elementsWithDiagram: z.int(),
    attributes: z.int(),
    bytes: z.int(),
    operations: z.int(),
    elementsPerOperation: z.number().nullable(),
    depth: z.int(),
    controlFlowComplexity: z.number(),
    kinds: z.record(text, z.int()),
  })
  .meta({ id: 'PlanMetrics' });

export const assessment = z
  .object({ valid: z.boolean(), diagnostics, metrics: planMetrics.optional() })
  .meta({ id: 'PlanAssessment' });

export const comparison = z
  .object({
    plans: z.array(planMetrics),
    sameOperations: z.boolean(),
    sameOrder: z.boolean(),
    shared: z.int(),
    differingOperations: z.array(z.object({ operation: text, counts: z.array(z.int()) })),
    differingOrders: z.array(z.object({ first: text, second: text, orders: z.array(text) })),
    truncated: z.boolean(),
    diagnostics,
    chart: text.describe('The main figures as SVG.'),
  })
  .meta({ id: 'Comparison' });
