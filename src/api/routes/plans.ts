import { z } from 'zod';
import type { Subject } from '../../platform/plan-library.js';
import { type Route, route } from '../http/route.js';
import { planSource } from '../schemas/changes.js';
import { pageFrom, pageOf, paging } from '../schemas/common.js';
import { assessment, comparison, planEntry, planMetrics, planOrigin, topology } from '../schemas/csars.js';

/** A CSAR of the catalogue and an application have these routes alike. */
function subjectRoutes(base: '/csars/{csar}' | '/applications/{application}', noun: string): Route[] {
  const subjectOf = ({ csar, application }: Record<'csar' | 'application', string>): Subject =>
    base === '/csars/{csar}' ? { csar } : { application };
  return [
    route({
      id: `get${noun}Topology`,
      method: 'get',
      path: `${base}/topology`,
      summary: 'Read the topology',
      role: 'viewer',
      reply: topology,
      handle: ({ readers, token, params }) => readers.call(token.name, 'topology', subjectOf(params)),
    }),
    route({
      id: `list${noun}Plans`,
      method: 'get',
      path: `${base}/plans`,
      summary: 'List the shipped, saved and generated plans',
      role: 'viewer',
      query: paging,
      reply: pageOf(planEntry),
      handle: async ({ readers, token, params, query }) =>
        pageFrom(query, await readers.call(token.name, 'listPlans', subjectOf(params))),
    }),
    route({
      id: `get${noun}Plan`,
      method: 'get',
      path: `${base}/plans/{plan}`,
      summary: 'Read a plan, or generate it',
      description: 'Without `origin`, a shipped plan comes before a saved one, and that before a generated one.',
      role: 'viewer',
      query: z.strictObject({ origin: planOrigin.optional() }),
      reply: z.object({ ...planEntry.shape, xml: z.string() }),
      handle: ({ helpers, token, params, query }) =>
        helpers.call(token.name, 'readPlan', subjectOf(params), params.plan, query),
    }),
    route({
      id: `save${noun}Plan`,
      method: 'put',
      path: `${base}/plans/{plan}`,
      summary: 'Save a plan under a name',
      description: 'It is kept for every version of the CSAR, even if it has errors. Other plans can call it.',
      role: 'operator',
      body: z.strictObject({ xml: z.string() }),
      reply: assessment,
      async handle({ helpers, token, params, body: { xml } }) {
        await helpers.call(token.name, 'savePlan', subjectOf(params), params.plan, xml);
        return helpers.call(token.name, 'assessPlan', subjectOf(params), { file: `${params.plan}.bpmn`, xml }, []);
      },
    }),
    route({
      id: `delete${noun}Plan`,
      method: 'delete',
      path: `${base}/plans/{plan}`,
      summary: 'Delete a saved plan',
      role: 'operator',
      handle: ({ helpers, token, params }) => helpers.call(token.name, 'deletePlan', subjectOf(params), params.plan),
    }),
    route({
      id: `check${noun}Plan`,
      method: 'post',
      path: `${base}/plan-checks`,
      summary: 'Validate and measure a plan',
      role: 'viewer',
      body: planSource.extend({ inputs: z.array(z.string()).default([]).describe('The names that it will be given.') }),
      reply: assessment,
      handle: ({ helpers, token, params, body: { inputs, ...plan } }) =>
        helpers.call(token.name, 'assessPlan', subjectOf(params), plan, inputs),
    }),
  ];
}

export const planRoutes = [
  ...subjectRoutes('/csars/{csar}', 'Csar'),
  ...subjectRoutes('/applications/{application}', 'Application'),
  route({
    id: 'measurePlan',
    method: 'post',
    path: '/plan-metrics',
    summary: 'Measure a BPMN or BPEL plan',
    role: 'viewer',
    body: planSource,
    reply: planMetrics,
    handle: ({ helpers, token, body }) => helpers.call(token.name, 'measurePlan', body),
  }),
  route({
    id: 'comparePlans',
    method: 'post',
    path: '/plan-comparisons',
    summary: 'Compare plans',
    role: 'viewer',
    body: z.strictObject({ plans: z.array(planSource) }),
    reply: comparison,
    handle: ({ helpers, token, body }) => helpers.call(token.name, 'comparePlans', body.plans),
  }),
];
