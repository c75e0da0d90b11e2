import { z } from 'zod';
import type { Platform } from '../../platform/platform.js';
import { findRun, viewOf, viewsOf } from '../../platform/reading/runs.js';
import { type ApplicationSummary, history, list } from '../../platform/reading/status.js';
import { authorise } from '../http/guards.js';
import { parsed, route } from '../http/route.js';
import { flag, page, pageOf, paging, values } from '../schemas/common.js';
import { application, applicationSummary, run } from '../schemas/runs.js';

async function shown<Summary extends ApplicationSummary>(platform: Platform, summaries: Summary[]) {
  const runs = await viewsOf(
    platform,
    summaries.map((one) => one.run),
    (index) => summaries[index]!.name,
  );
  return runs.map((view, index) => {
    const summary = summaries[index]!;
    return { ...summary, run: view, state: view.status === 'queued' ? view.status : summary.state };
  });
}

export const applicationRoutes = [
  route({
    id: 'listApplications',
    method: 'get',
    path: '/applications',
    summary: 'List the applications',
    role: 'viewer',
    query: paging,
    reply: pageOf(applicationSummary),
    handle: ({ platform, query }) => page(query, async (range) => shown(platform, await list(platform, range))),
  }),
  route({
    id: 'getApplication',
    method: 'get',
    path: '/applications/{application}',
    summary: 'Read an application, with its instances, attributes and outputs',
    role: 'viewer',
    reply: application,
    handle: async ({ platform, readers, token, params }) =>
      (await shown(platform, [await readers.call(token.name, 'status', params.application)]))[0]!,
  }),
  route({
    id: 'getOutputs',
    method: 'get',
    path: '/applications/{application}/outputs',
    summary: "Read an application's outputs",
    role: 'viewer',
    query: z.strictObject({ reveal: flag.optional().describe('Does not mask secrets. Needs the role `operator`.') }),
    reply: values,
    async handle({ platform, readers, token, params, query, request }) {
      if (query.reveal) await authorise(platform, request, 'operator');
      return readers.call(token.name, 'outputs', params.application, query);
    },
  }),
  route({
    id: 'listRuns',
    method: 'get',
    path: '/applications/{application}/runs',
    summary: "List an application's runs, newest first",
    role: 'viewer',
    query: paging,
    reply: pageOf(run),
    handle: ({ platform, params: { application: name }, query }) =>
      page(query, async (range) => viewsOf(platform, await history(platform, name, range), () => name)),
  }),
  route({
    id: 'findRun',
    method: 'get',
    path: '/applications/{application}/runs/{number}',
    summary: 'Find a run by its number, or the `last` one',
    role: 'viewer',
    reply: run,
    async handle({ platform, params }) {
      const number = params.number === 'last' ? undefined : parsed(z.coerce.number().int(), params.number, 'number');
      const found = await findRun(platform, { application: params.application, run: number });
      return viewOf(platform, found.run, params.application);
    },
  }),
];
