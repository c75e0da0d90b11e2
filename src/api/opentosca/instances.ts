import { type Request, Router } from 'express';
import { applicationsOf } from '../../platform/reading/applications-of.js';
import { lastRuns } from '../../platform/runs/last-run.js';
import type { Run } from '../../platform/runs/run.js';
import type { Application } from '../../store/applications.js';
import { listRuns } from '../../store/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import { asText, own, type Values } from '../../tosca/value.js';
import type { Context } from '../context.js';
import { buildPlanUrl } from './plans.js';
import {
  below,
  findInstance,
  findTemplate,
  found,
  INSTANCE,
  instanceUrl,
  links,
  numberOf,
  TEMPLATE,
  type Template,
  USER,
} from './resources.js';

const NODE = `${TEMPLATE}/nodetemplates/:node`;
const UNDER_WAY: Partial<Record<Run['kind'], string>> = {
  deploy: 'CREATING',
  undeploy: 'DELETING',
  migrate: 'MIGRATING',
};

function asTexts(values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, asText(value)]));
}

async function stateOf({ platform }: Context, application: Application): Promise<string> {
  if (application.removed) return 'DELETED';
  const { change } = await lastRuns(platform, application);
  if (change.status === 'done') return 'CREATED';
  return change.endedAt ? 'ERROR' : (UNDER_WAY[change.kind] ?? 'ADAPTING');
}

async function instanceDto(context: Context, template: Template, application: Application): Promise<object> {
  const [build] = await listRuns<Run>(context.platform.store, application.id, { from: 1, limit: 1 });
  const children = ['managementplans', 'state', 'properties', 'boundarydefinitions/interfaces'];
  return {
    id: numberOf(application.id),
    state: await stateOf(context, application),
    created_at: application.createdAt,
    csar_id: template.csarId,
    service_template_id: template.entry.name,
    ...links(instanceUrl(template, application), children, {
      build_plan_instance: below(buildPlanUrl(template), 'instances', build!.id),
    }),
  };
}

async function nodeTemplates(context: Context, request: Request) {
  const { entry, url } = await findTemplate(context, request);
  const { nodes } = await context.helpers.call(USER, 'topology', { csar: entry.id });
  const all = nodes.map(({ name, types }) => ({
    id: name,
    name,
    node_type: types[0],
    ...links(below(url, 'nodetemplates', name), ['instances']),
  }));
  return { node_templates: all, ...links(`${url}/nodetemplates`) };
}

async function nodeInstances(context: Context, request: Request) {
  const { entry, csarId, url } = await findTemplate(context, request);
  const live = (await applicationsOf(context.platform, entry.name)).filter(({ removed }) => !removed);
  const all = [];
  for (const application of live) {
    const { nodes } = await context.readers.call(USER, 'status', application.name);
    for (const { id, node, type, state, attributes } of nodes.filter((one) => one.node === request.params.node)) {
      const number = numberOf(application.id, id);
      const dto = {
        id: number,
        node_template_id: node,
        node_template_type: type,
        state: state.toUpperCase(),
        created_at: application.createdAt,
        csar_id: csarId,
        service_template_id: entry.name,
        service_template_instance_id: numberOf(application.id),
        ...links(below(url, 'nodetemplates', node, 'instances', number), ['state', 'properties']),
      };
      all.push({ dto, properties: asTexts(attributes) });
    }
  }
  return all;
}

export function instanceRoutes(context: Context): Router {
  const nodeInstance = async (request: Request) =>
    found(
      (await nodeInstances(context, request)).find(({ dto }) => `${dto.id}` === request.params.id),
      'node instance',
    );

  return Router()
    .get(`${TEMPLATE}/instances`, async (request, response) => {
      const template = await findTemplate(context, request);
      const applications = await applicationsOf(context.platform, template.entry.name);
      const all = await Promise.all(applications.map((one) => instanceDto(context, template, one)));
      response.json({ service_template_instances: all, ...links(`${template.url}/instances`) });
    })
    .get(INSTANCE, async (request, response) => {
      response.json(
        await instanceDto(context, await findTemplate(context, request), await findInstance(context, request)),
      );
    })
    .delete(INSTANCE, async (request, response) => {
      if ((await findInstance(context, request)).removed) return void response.status(204).end();
      throw refusal('busy', 'This instance still runs, and would be lost track of. Run its termination plan instead.');
    })
    .get(`${INSTANCE}/state`, async (request, response) => {
      response.type('text').send(await stateOf(context, await findInstance(context, request)));
    })
    .get(`${INSTANCE}/properties`, async (request, response) => {
      const { name, removed } = await findInstance(context, request);
      response.json(removed ? {} : asTexts(await context.readers.call(USER, 'outputs', name)));
    })
    .get(
      `${TEMPLATE}/nodetemplates`,
      async (request, response) => void response.json(await nodeTemplates(context, request)),
    )
    .get(NODE, async (request, response) => {
      const all = (await nodeTemplates(context, request)).node_templates;
      response.json(
        found(
          all.find(({ id }) => id === request.params.node),
          'node template',
        ),
      );
    })
    .get(`${NODE}/instances`, async (request, response) => {
      const allows = (filter: string, value: string | number): boolean =>
        [request.query[filter] ?? `${value}`].flat().includes(`${value}`);
      const all = (await nodeInstances(context, request))
        .map(({ dto }) => dto)
        .filter((dto) => allows('state', dto.state) && allows('serviceInstanceId', dto.service_template_instance_id));
      response.json({ node_template_instances: all, ...links(`http://${request.host}${request.path}`) });
    })
    .get(`${NODE}/instances/:id`, async (request, response) => void response.json((await nodeInstance(request)).dto))
    .get(`${NODE}/instances/:id/state`, async (request, response) => {
      response.type('text').send((await nodeInstance(request)).dto.state);
    })
    .get(`${NODE}/instances/:id/properties{/:name}`, async (request, response) => {
      const [{ properties }, { name }] = [await nodeInstance(request), request.params];
      if (name === undefined) response.json(properties);
      else response.type('text').send(found(own(properties, name), 'property'));
    });
}
