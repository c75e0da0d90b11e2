import { type Request, Router } from 'express';
import { deploymentsOf, instancesEverywhere, withBuilds } from '../../platform/reading/deployments.js';
import { stateOf as stateOfNode } from '../../platform/reading/status.js';
import { lastRuns, lastRunsOfAll } from '../../platform/runs/last-run.js';
import type { Run } from '../../platform/runs/run.js';
import type { Application } from '../../store/applications.js';
import { refusal } from '../../tosca/diagnostics.js';
import { asText, own, type Values } from '../../tosca/value.js';
import type { Context } from '../context.js';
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
import { buildPlanUrl } from './scopes.js';

const NODE = `${TEMPLATE}/nodetemplates/:node`;
const UNDER_WAY: Partial<Record<Run['kind'], string>> = {
  deploy: 'CREATING',
  undeploy: 'DELETING',
  migrate: 'MIGRATING',
};

function asTexts(values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, asText(value)]));
}

function stateOf({ removed }: Application, change: Run): string {
  if (removed) return 'DELETED';
  if (change.status === 'done') return 'CREATED';
  return change.endedAt ? 'ERROR' : (UNDER_WAY[change.kind] ?? 'ADAPTING');
}

async function instanceDtos({ platform }: Context, template: Template, applications: Application[]): Promise<object[]> {
  const latest = await lastRunsOfAll(platform, applications);
  const children = ['managementplans', 'state', 'properties', 'boundarydefinitions/interfaces'];
  return (await withBuilds(platform, applications)).map(({ application, run: build }, index) => ({
    id: numberOf(application.id),
    state: stateOf(application, latest[index]!.change),
    created_at: application.createdAt,
    csar_id: template.csarId,
    service_template_id: template.entry.name,
    ...links(instanceUrl(template, application), children, {
      build_plan_instance: below(buildPlanUrl(template), 'instances', build.id),
    }),
  }));
}

async function nodeTemplates(context: Context, request: Request) {
  const { entry, url } = await findTemplate(context, request);
  const { nodes } = await context.readers.call(USER, 'outline', { csar: entry.id });
  const wanted = nodes.filter(({ name }) => (request.params.node ?? name) === name);
  const all = wanted.map(({ name, type }) => ({
    id: name,
    name,
    node_type: type,
    ...links(below(url, 'nodetemplates', name), ['instances']),
  }));
  return { node_templates: all, ...links(`${url}/nodetemplates`) };
}

/** The instances of the path's node template, in every application of the CSAR. */
async function nodeInstances(context: Context, request: Request) {
  const { entry, csarId, url } = await findTemplate(context, request);
  const [nodeTemplate] = (await nodeTemplates(context, request)).node_templates;
  const instances = await instancesEverywhere(context.platform, entry.name, String(request.params.node));
  return instances.map(({ application, node }) => {
    const number = numberOf(application.id, node.id);
    const dto = {
      id: number,
      node_template_id: node.name,
      node_template_type: nodeTemplate?.node_type ?? '',
      state: stateOfNode(node).toUpperCase(),
      created_at: application.createdAt,
      csar_id: csarId,
      service_template_id: entry.name,
      service_template_instance_id: numberOf(application.id),
      ...links(below(url, 'nodetemplates', node.name, 'instances', number), ['state', 'properties']),
    };
    return { dto, application: application.name, id: node.id };
  });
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
      const applications = await deploymentsOf(context.platform, template.entry.name);
      const all = await instanceDtos(context, template, applications);
      response.json({ service_template_instances: all, ...links(`${template.url}/instances`) });
    })
    .get(INSTANCE, async (request, response) => {
      const [template, instance] = [await findTemplate(context, request), await findInstance(context, request)];
      response.json((await instanceDtos(context, template, [instance]))[0]);
    })
    .delete(INSTANCE, async (request, response) => {
      if ((await findInstance(context, request)).removed) return void response.status(204).end();
      throw refusal('busy', 'This instance still runs, and would be lost track of. Run its termination plan instead.');
    })
    .get(`${INSTANCE}/state`, async (request, response) => {
      const instance = await findInstance(context, request);
      response.type('text').send(stateOf(instance, (await lastRuns(context.platform, instance)).change));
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
      response.json(found((await nodeTemplates(context, request)).node_templates[0], 'node template'));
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
      const [{ application, id }, { name }] = [await nodeInstance(request), request.params];
      const { nodes } = await context.readers.call(USER, 'status', application);
      const properties = asTexts(
        found(
          nodes.find((node) => node.id === id),
          'node instance',
        ).attributes,
      );
      if (name === undefined) response.json(properties);
      else response.type('text').send(found(own(properties, name), 'property'));
    });
}
