import { z } from 'zod';
import { time, values } from './common.js';

export const runStatus = z.enum(['queued', 'running', 'interrupted', 'waiting', 'done', 'failed', 'cancelled']);

export const failures = z.array(
  z.object({
    code: z.string(),
    message: z.string(),
    element: z.string().optional(),
    outcome: z.string().optional().describe('`unknown` if the operation may have happened.'),
  }),
);

export const run = z
  .object({
    id: z.string(),
    application: z.string(),
    number: z.int().describe('From 1, within the application.'),
    kind: z.string(),
    title: z.string(),
    status: runStatus,
    startedBy: z.string(),
    startedAt: time,
    endedAt: time.optional(),
    failures,
    waits: z.array(
      z.object({
        kind: z.enum(['approval', 'message', 'signal', 'timer']),
        element: z.string(),
        name: z.string(),
        due: time.optional(),
      }),
    ),
    outputs: values,
    removed: z.boolean().optional().describe('It left nothing of the application.'),
  })
  .meta({ id: 'Run' });

export const runWithElements = z
  .object({
    ...run.shape,
    elements: z
      .array(
        z.object({
          element: z.string().describe('The id of a flow node or a sequence flow.'),
          state: z.enum(['inactive', 'active', 'done', 'failed']),
          plan: z.string().optional().describe('The called plan that it belongs to.'),
          part: z.string().optional().describe("The topology task's plan that it belongs to."),
        }),
      )
      .optional()
      .describe('An element that is not listed is inactive.'),
    position: z.int().optional().describe('The last event that `elements` reflects. Stream on with `after`.'),
  })
  .meta({ id: 'RunWithElements' });

export const runPlans = z
  .object({
    main: z.string().describe('The part that the run follows. Elements without `part` belong to it.'),
    parts: z.array(
      z.object({
        part: z.string(),
        file: z.string(),
        xml: z.string(),
        generated: z.boolean(),
        called: z.array(z.object({ name: z.string(), xml: z.string() })),
      }),
    ),
  })
  .meta({ id: 'RunPlans' });

export const invocation = z
  .object({
    number: z.int(),
    element: z.string(),
    part: z.string().optional().describe('The part of the run whose plan has `element`.'),
    instance: z.string(),
    label: z.string(),
    interface: z.string(),
    operation: z.string(),
    attempt: z.int(),
    status: z.enum(['running', 'done', 'failed', 'cancelled', 'unknown', 'skipped']),
    startedAt: time,
    endedAt: time.optional(),
    seconds: z.number().optional(),
    host: z.string().optional().describe('How the host was reached.'),
    machine: z.string().optional().describe('The id of the instance at the bottom of its stack.'),
    location: z.string().optional(),
    plugin: z.string().optional(),
    artifact: z.string().optional(),
    inputs: values.optional(),
    outputs: values.optional(),
    exitStatus: z.int().optional(),
    failure: z.object({ code: z.string(), message: z.string(), lastLines: z.array(z.string()) }).optional(),
  })
  .meta({ id: 'Invocation' });

export const applicationSummary = z
  .object({
    name: z.string(),
    csar: z.string().describe("The CSAR's name."),
    createdAt: time,
    state: z.enum(['deployed', 'undeployed', 'frozen', ...runStatus.exclude(['done']).options]),
    run: run.describe('The run that `resume` would go on with, else the last one.'),
  })
  .meta({ id: 'ApplicationSummary' });

export const application = z
  .object({
    ...applicationSummary.shape,
    nodes: z.array(
      z.object({
        id: z.string(),
        node: z.string(),
        label: z.string(),
        type: z.string(),
        state: z.string(),
        drift: z.enum(['unhealthy', 'unreachable']).optional(),
        failure: z.object({ operation: z.string(), message: z.string() }).optional(),
        host: z.string().optional().describe('The id of the instance that hosts it.'),
        location: z.string().optional(),
        attributes: values,
      }),
    ),
    relationships: z.array(z.object({ id: z.string(), name: z.string(), source: z.string(), target: z.string() })),
    outputs: values,
  })
  .meta({ id: 'Application' });
