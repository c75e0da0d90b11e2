import { z } from 'zod';
import { diagnostics, texts, values } from './common.js';

const file = z.string().max(1000).describe('The name that diagnostics show. Nothing is read from it.');

export const planSource = z.strictObject({ xml: z.string(), file: file.default('plan.bpmn') });

export const given = {
  inputs: values.optional(),
  inputTexts: texts.optional().describe('Inputs as typed: each is converted by its declared type.'),
};

const allowLocal = z.boolean().optional().describe("Lets the CSAR's code run on the server's machine.");
const csar = z.string().describe('The id of a CSAR in the catalogue, or its name for the newest version.');
const application = z.string();

const plan = z
  .union([z.string(), planSource.extend({ called: z.record(z.string(), planSource).optional() })])
  .describe('The name of a shipped, saved or generated plan; or BPMN, with the plans that it calls by name.');

const common = {
  ...given,
  plan: plan.optional(),
  allowLocal,
  discardData: z.array(z.string()).optional().describe('The stateful nodes whose data may be lost.'),
  ifRevision: z.int().optional().describe("A preview's `revision`. Refuses if the application has changed since."),
};

const placed = {
  location: z.string().optional().describe('The location of every host.'),
  placements: texts.optional().describe('Locations by node.'),
};

function change<Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) {
  const id = `${kind[0]!.toUpperCase()}${kind.slice(1)}Request`;
  return z.strictObject({ kind: z.literal(kind), ...common, ...shape }).meta({ id });
}

export const operationCall = {
  node: z.string().describe('A node or a relationship. `forum[1]` selects one instance.'),
  operation: z.string().describe('`operation`, or `Interface/operation`.'),
};

export const changeBody = z
  .discriminatedUnion('kind', [
    change('deploy', { csar, name: z.string().optional(), splits: z.array(z.string()).optional(), ...placed }),
    change('undeploy', { application, force: z.boolean().optional() }),
    change('update', { application, csar: csar.optional(), ...placed }),
    change('scale', { application, node: z.string(), count: z.int().min(0) }),
    change('check', { application }),
    change('heal', { application }),
    change('migrate', { application, placements: texts, strategy: z.enum(['start-first', 'stop-first']).optional() }),
    change('rollback', { application }),
    change('run', { application, ...placed })
      .extend({ plan })
      .meta({ id: 'RunPlanRequest' }),
    change('invoke', { application, ...operationCall }),
  ])
  .meta({ id: 'ChangeRequest' });

export type ChangeBody = z.output<typeof changeBody>;

export const continuations = {
  resume: z.strictObject({
    ...given,
    csar: csar.optional(),
    allowLocal,
    skip: z
      .union([z.boolean(), z.array(z.string())])
      .optional()
      .describe('Counts the failed steps as done: all of them, or these (`node.operation`).'),
    retry: z.boolean().optional().describe('Runs the steps whose outcome is unknown again.'),
  }),
  approve: z.strictObject({ ...given, task: z.string().optional(), reject: z.boolean().optional() }),
  send: z.strictObject({ ...given, message: z.string() }),
};

export type Continuation = {
  [Kind in keyof typeof continuations]: { kind: Kind; application: string } & z.output<(typeof continuations)[Kind]>;
}[keyof typeof continuations];

export const preview = z
  .object({
    application,
    kind: z.string(),
    title: z.string(),
    revision: z.int(),
    changes: z.array(z.object({ name: z.string(), action: z.string(), reasons: z.array(z.string()) })),
    steps: z.array(z.object({ label: z.string(), host: z.string().optional(), runner: z.string() })),
    deletes: z.array(z.string()).describe('Every node instance that it deletes.'),
    warnings: diagnostics,
    plan: z.string().describe('The BPMN that will run.'),
  })
  .meta({ id: 'Preview' });
