import { z } from 'zod';
import { listLocations } from '../../platform/locations.js';
import { route } from '../http/route.js';
import { pageFrom, pageOf, paging } from '../schemas/common.js';

export const locationRoutes = [
  route({
    id: 'listLocations',
    method: 'get',
    path: '/locations',
    summary: 'List the locations',
    role: 'viewer',
    query: paging,
    reply: pageOf(
      z.object({
        name: z.string(),
        driver: z.string(),
        level: z.enum(['machine', 'platform']),
        summary: z.string(),
        vacancies: z.int().optional().describe('How many more hosts it can give, where that is limited.'),
        usable: z.boolean().describe("False for the server's own machine, unless it was started with `--allow-local`."),
      }),
    ),
    async handle({ platform, allowLocal, query }) {
      const locations = await platform.locations();
      const all = (await listLocations(platform)).map(async (one) => ({
        ...one,
        usable: allowLocal || !(await locations.get(one.name)).local,
      }));
      return pageFrom(query, await Promise.all(all));
    },
  }),
  route({
    id: 'checkLocation',
    method: 'post',
    path: '/locations/{location}/check',
    summary: "Log in to a location's hosts or cloud",
    role: 'operator',
    reply: z.object({
      name: z.string(),
      driver: z.string(),
      ok: z.boolean(),
      findings: z.array(z.object({ subject: z.string(), ok: z.boolean(), detail: z.string() })),
    }),
    handle: async ({ helpers, token, params }) =>
      (await helpers.call(token.name, 'checkLocations', [params.location]))[0]!,
  }),
];
