import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Request, Router } from 'express';
import { z } from 'zod';
import { serialize } from '../../bpmn/write/xml.js';
import { type CatalogueEntry, listCsars, openCatalogued, usersOf } from '../../platform/catalogue.js';
import { messageOf, refusal } from '../../tosca/diagnostics.js';
import type { Context } from '../context.js';
import { problemOf } from '../http/problems.js';
import { parsed, readJson, signalOf } from '../http/route.js';
import { addToCatalogue, type Upload, uploadIn } from '../http/uploads.js';
import {
  below,
  type ContainerOptions,
  CSAR,
  csarName,
  findTemplate,
  found,
  links,
  TEMPLATE,
  type Template,
  templateOf,
  USER,
} from './resources.js';

const byUrl = z.object({ name: z.string(), url: z.string() });

function csarDto({ entry, csarId, csarUrl, url }: Template): object {
  const { name, description = '' } = entry;
  const rest = links(csarUrl, ['servicetemplates', 'content'], { servicetemplate: url });
  return { id: csarId, name, display_name: name, description, version: '', authors: [], ...rest };
}

function templateDto({ entry: { name }, url }: Template): object {
  return { id: name, name, ...links(url, ['buildplans', 'instances', 'nodetemplates']) };
}

export function csarRoutes(context: Context, { uploadUrls }: ContainerOptions): Router {
  const { platform, helpers } = context;
  const everyVersion = (): Promise<CatalogueEntry[]> => listCsars(platform, { offset: 0, limit: 2 ** 31 - 1 });

  return Router()
    .get('/csars', async (request, response) => {
      const newest = (await everyVersion()).filter(({ name }, index, all) => name !== all[index - 1]?.name);
      const csars = newest.map((entry) => csarDto(templateOf(request, entry)));
      response.json({ csars, ...links(`http://${request.host}/csars`) });
    })
    .post('/csars', async (request, response) => {
      if (request.is('json')) await readJson(request, response);
      const upload = request.is('json')
        ? await download(request, uploadUrls, signalOf(response, context.closing))
        : await uploadIn(context, request);
      try {
        const { entry } = await addToCatalogue(context, USER, upload);
        response.status(201).location(templateOf(request, entry).csarUrl).end();
      } catch (error) {
        const problem = problemOf(error, context.log);
        if (problem.status !== 422) throw error;
        response.status(409).json({ ...problem, title: 'Conflict', status: 409 });
      }
    })
    .get(CSAR, async (request, response) => void response.json(csarDto(await findTemplate(context, request))))
    .delete(CSAR, async (request, response) => {
      const versions = (await everyVersion()).filter(({ name }) => name === csarName(request));
      const used = await usersOf(platform, versions);
      // One that is in use comes first, so that its refusal leaves all of them.
      const order = new Set([...versions.filter(({ id }) => used.has(id)), ...versions]);
      for (const { id } of order) await helpers.call(USER, 'deleteCsar', id);
      response.status(versions.length > 0 ? 204 : 304).end();
    })
    .get(`${CSAR}/content`, async (request, response) => {
      const { entry, csarUrl } = await findTemplate(context, request);
      const { list } = (await openCatalogued(platform, entry.id)).files;
      const all = list.map(({ path }) => [path, below(csarUrl, 'content', ...path.split('/'))] as const);
      if (request.accepts('json', 'xml') !== 'xml')
        return void response.json(links(`${csarUrl}/content`, [], Object.fromEntries(all)));
      const children = all.map(([rel, href]) => ({ tag: 'Link', attributes: { rel, href } }));
      response.type('xml').send(serialize({ tag: 'Links', children }));
    })
    .get(`${CSAR}/content/*path`, async (request, response) => {
      const { files } = await openCatalogued(platform, csarName(request));
      const { path } = found(files.get((request.params.path as string[]).join('/')), 'file');
      await pipeline(files.stream(path), response.type('application/octet-stream'));
    })
    .get(`${CSAR}/servicetemplates`, async (request, response) => {
      const template = await findTemplate(context, request);
      response.json({ service_templates: [templateDto(template)], ...links(`${template.csarUrl}/servicetemplates`) });
    })
    .get(TEMPLATE, async (request, response) => void response.json(templateDto(await findTemplate(context, request))))
    .get(`${TEMPLATE}/boundarydefinitions/properties`, async (request, response) => {
      const { url } = await findTemplate(context, request);
      response.json({ property_mappings: [], ...links(`${url}/boundarydefinitions/properties`) });
    });
}

async function download(request: Request, allowed: string[], signal: AbortSignal): Promise<Upload> {
  const { name, url: given } = parsed(byUrl, request.body, 'body');
  const url = URL.parse(given);
  const folderOf = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/?$/, '/');
  if (!url || !allowed.some((prefix) => folderOf(url).startsWith(folderOf(new URL(prefix))))) {
    throw refusal('forbidden', 'The server may not fetch this address. List it with --opentosca-upload-url.');
  }
  const { authorization } = request.headers;
  try {
    // A redirect could lead off the list.
    const reply = await fetch(url, { redirect: 'error', signal, headers: { ...(authorization && { authorization }) } });
    if (!reply.ok || !reply.body) throw new Error(`status ${reply.status}`);
    // An error before anyone reads is met again by the reader.
    return { name, content: Readable.fromWeb(reply.body).on('error', () => undefined) };
  } catch (error) {
    const reason = messageOf((error as Error).cause ?? error);
    throw refusal('bad-request', `The CSAR cannot be fetched from ${url.origin}: ${reason}.`);
  }
}
