import { readdir, readFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { type CatalogueEntry, getCsar, listCsars, openCatalogued, usersOf } from '../../platform/catalogue.js';
import type { Platform } from '../../platform/platform.js';
import { zipOf } from '../../tosca/archive/write-zip.js';
import { refusal, suggestion } from '../../tosca/diagnostics.js';
import { type Call, route } from '../http/route.js';
import { addToCatalogue, uploadIn } from '../http/uploads.js';
import { packageFile } from '../package-files.js';
import { page, pageFrom, pageOf, paging } from '../schemas/common.js';
import { csar } from '../schemas/csars.js';
import type { TaskResult } from '../workers/tasks.js';

const ADDED = { 201: 'Added', 200: 'The catalogue has these files under this name already' };

async function allShown(platform: Platform, entries: CatalogueEntry[]): Promise<z.input<typeof csar>[]> {
  const users = await usersOf(platform, entries);
  return entries.map(({ warnings, findings, ...rest }) => ({
    ...rest,
    diagnostics: [...warnings, ...findings],
    usedBy: users.get(rest.id) ?? [],
  }));
}

async function shown(platform: Platform, entry: CatalogueEntry): Promise<z.input<typeof csar>> {
  return (await allShown(platform, [entry]))[0]!;
}

function added({ platform, request, response }: Call, { entry, isNew }: TaskResult<'addUpload'>) {
  response.status(isNew ? 201 : 200).location(`${request.baseUrl}/csars/${entry.id}`);
  return shown(platform, entry);
}

async function examples(): Promise<{ name: string; description: string }[]> {
  const folders = (await readdir(packageFile('csars'), { withFileTypes: true })).filter((one) => one.isDirectory());
  return Promise.all(
    folders.map(async ({ name }) => {
      const readme = await readFile(packageFile('csars', name, 'README.md'), 'utf8').catch(() => '');
      const paragraph = readme.split(/\n\s*\n/).find((text) => !text.startsWith('#')) ?? '';
      return { name, description: paragraph.replaceAll(/\s+/g, ' ').trim() };
    }),
  );
}

export const csarRoutes = [
  route({
    id: 'listCsars',
    method: 'get',
    path: '/csars',
    summary: 'List the catalogue',
    role: 'viewer',
    query: paging,
    reply: pageOf(csar),
    handle: ({ platform, query }) => page(query, async (range) => allShown(platform, await listCsars(platform, range))),
  }),
  route({
    id: 'uploadCsar',
    method: 'post',
    path: '/csars',
    summary: 'Upload a CSAR',
    description: 'A zip, or one definitions file. One with errors is refused with its diagnostics.',
    role: 'operator',
    query: z.strictObject({ name: z.string().optional().describe('The file name, such as `shop.csar`.') }),
    upload: true,
    reply: csar,
    statuses: ADDED,
    handle: async (call) =>
      added(call, await addToCatalogue(call, call.token.name, await uploadIn(call, call.request, call.query.name))),
  }),
  route({
    id: 'getCsar',
    method: 'get',
    path: '/csars/{csar}',
    summary: 'Read a CSAR, with its diagnostics',
    description: '`csar` is an id, or a name for the newest version.',
    role: 'viewer',
    reply: csar,
    handle: async ({ platform, params }) => shown(platform, await getCsar(platform, params.csar)),
  }),
  route({
    id: 'downloadCsar',
    method: 'get',
    path: '/csars/{csar}/archive',
    summary: 'Download a CSAR',
    description: 'Its files are as they were uploaded, with any secrets in them.',
    role: 'operator',
    streams: 'application/zip',
    async handle({ platform, params, response }) {
      const { name, files } = await openCatalogued(platform, params.csar);
      await pipeline(zipOf(files), response.attachment(`${name}.csar`).type('zip'));
    },
  }),
  route({
    id: 'deleteCsar',
    method: 'delete',
    path: '/csars/{csar}',
    summary: 'Delete a CSAR that no application uses',
    role: 'operator',
    handle: ({ helpers, token, params }) => helpers.call(token.name, 'deleteCsar', params.csar),
  }),
  route({
    id: 'listExamples',
    method: 'get',
    path: '/examples',
    summary: 'List the examples that come with topoplan',
    role: 'viewer',
    query: paging,
    reply: pageOf(z.object({ name: z.string(), description: z.string() })),
    handle: async ({ query }) => pageFrom(query, await examples()),
  }),
  route({
    id: 'addExample',
    method: 'post',
    path: '/examples/{example}',
    summary: 'Add an example to the catalogue, with its drawn plans',
    role: 'operator',
    reply: csar,
    statuses: ADDED,
    async handle(call) {
      const [{ example }, names] = [call.params, (await examples()).map(({ name }) => name)];
      if (!names.includes(example)) {
        throw refusal('unknown-example', `There is no example "${example}".${suggestion(example, names)}`);
      }
      return added(call, await call.helpers.call(call.token.name, 'addExample', example));
    },
  }),
];
