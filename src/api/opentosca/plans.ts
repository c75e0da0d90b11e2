import { type Request, Router } from 'express';
import { z } from 'zod';
import { applicationsOf } from '../../platform/reading/applications-of.js';
import type { TopologyView } from '../../platform/reading/describe-topology.js';
import type { Run } from '../../platform/runs/run.js';
import type { Application } from '../../store/applications.js';
import { listRuns } from '../../store/runs.js';
import { newId } from '../../store/store.js';
import { asText, type Value } from '../../tosca/value.js';
import type { Context } from '../context.js';
import { parsed, readJson } from '../http/route.js';
import { MAX_PAGE } from '../limits.js';
import type { ChangeBody } from '../schemas/changes.js';
import {
  below,
  type ContainerOptions,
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

const LIFECYCLE = 'OpenTOSCA-Lifecycle-Interface';
const BPMN = 'http://www.omg.org/spec/BPMN/20100524/MODEL';
const PLAN_TYPES = 'http://docs.oasis-open.org/tosca/ns/2011/12/PlanTypes';

/** Clients send these with any plan, for the container's own use. */
const BOOKKEEPING =
  /^(CorrelationID|csarID|serviceTemplateID|containerApiAddress|instanceDataAPIUrl|csarEntrypoint|planCallbackAddress_invoker|OpenTOSCAContainerAPI.*)$/;

const parameters = z.array(
  z.object({ name: z.string(), value: z.union([z.string(), z.number(), z.boolean()]).nullish() }),
);

interface Plan {
  id: string;
  type: 'Build' | 'Termination' | 'Management';
  /** Its boundary interface and operation. */
  exported: [string, string];
  url: string;
  /** Absent if only the plan itself knows them. */
  inputs?: TopologyView['inputs'];
  outputs: string[];
  request(inputTexts: Record<string, string>): ChangeBody;
  started(run: Run): boolean;
}

/** The plans of a service template, or of one of its instances. */
interface Scope {
  template: Template;
  url: string;
  plans: Plan[];
  applications(): Promise<Application[]>;
}

export function buildPlanUrl({ url, entry }: Template): string {
  return below(url, 'buildplans', `${entry.name}_buildPlan`);
}

async function buildScope(context: Context, request: Request, { location }: ContainerOptions): Promise<Scope> {
  const template = await findTemplate(context, request);
  const { id: csar, name } = template.entry;
  const topology = await context.helpers.call(USER, 'topology', { csar });
  const build: Plan = {
    id: `${name}_buildPlan`,
    type: 'Build',
    exported: [LIFECYCLE, 'initiate'],
    url: buildPlanUrl(template),
    inputs: topology.inputs,
    outputs: topology.outputs.map((output) => output.name),
    request(inputTexts) {
      const unique = `${name.replaceAll(/[^\p{L}\p{N}._-]/gu, '-').slice(0, 80)}-${newId().slice(0, 8)}`;
      return { kind: 'deploy', csar, name: unique, location, inputTexts };
    },
    started: ({ kind }) => kind === 'deploy',
  };
  return { template, url: template.url, plans: [build], applications: () => applicationsOf(context.platform, name) };
}

async function managementScope(context: Context, request: Request): Promise<Scope> {
  const [template, instance] = [await findTemplate(context, request), await findInstance(context, request)];
  const [url, application] = [instanceUrl(template, instance), instance.name];
  const plan = (id: string) => ({ id, url: below(url, 'managementplans', id), outputs: [] });
  const subject = instance.removed ? { csar: template.entry.id } : { application };
  const others = (await context.helpers.call(USER, 'listPlans', subject)).filter(
    ({ kind, language }) => kind === 'management' && language === 'bpmn',
  );
  // Once it is undeployed, its name may be that of a later application.
  const live = (): string => found(instance.removed ? undefined : application, 'running instance');
  const plans: Plan[] = [
    {
      ...plan(`${template.entry.name}_terminationPlan`),
      type: 'Termination',
      exported: [LIFECYCLE, 'terminate'],
      inputs: [],
      request: () => ({ kind: 'undeploy', application: live() }),
      started: ({ kind }) => kind === 'undeploy',
    },
    ...others
      .filter(({ name }, index) => others.findIndex((one) => one.name === name) === index)
      .map(
        ({ name, origin, inputs }): Plan => ({
          ...plan(name),
          type: 'Management',
          exported: ['OpenTOSCA-Management-Feature-Interface', name],
          inputs: origin === 'generated' ? [] : inputs?.length ? inputs : undefined,
          request: (inputTexts) => ({ kind: 'run', application: live(), plan: name, inputTexts }),
          started: ({ title }) => title === `run ${name}` || title === `run ${name}.bpmn`,
        }),
      ),
  ];
  return { template, url, plans, applications: () => Promise.resolve([instance]) };
}

function planDto({ id, type, url, inputs = [], outputs: names }: Plan): object {
  return {
    id,
    name: id,
    plan_type: `${PLAN_TYPES}/${type}Plan`,
    plan_language: BPMN,
    input_parameters: inputs.map(({ name, required, default: fallback }) => parameterDto(name, fallback, required)),
    output_parameters: names.map((name) => parameterDto(name)),
    ...links(url, ['instances']),
  };
}

function parameterDto(name: string, value?: Value, required = false): object {
  return {
    name,
    type: 'String',
    required: required ? 'YES' : 'NO',
    ...(value !== undefined && { value: asText(value) }),
  };
}

function interfaceDtos({ url, plans }: Scope): { name: string }[] {
  return [...new Set(plans.map(({ exported }) => exported[0]))].map((name) => {
    const operations = plans
      .filter(({ exported }) => exported[0] === name)
      .map((plan) => [plan.exported[1], { name: plan.exported[1], _embedded: { plan: planDto(plan) } }]);
    const self = below(url, 'boundarydefinitions', 'interfaces', name);
    return { name, operations: Object.fromEntries(operations), ...links(self) };
  });
}

async function planInstanceDto({ readers }: Context, scope: Scope, plan: Plan, application: Application, run: Run) {
  const calls = await readers.call(USER, 'placedInvocations', { id: run.id });
  const showsOutputs = plan.type === 'Build' && run.status === 'done' && !application.removed;
  const values = { ...(showsOutputs && (await readers.call(USER, 'outputs', application.name))), ...run.outputs };
  return {
    correlation_id: run.id,
    state: run.status === 'done' ? 'FINISHED' : ['failed', 'cancelled'].includes(run.status) ? 'FAILED' : 'RUNNING',
    type: plan.type.toUpperCase(),
    inputs: [],
    outputs: Object.entries(values).map(([name, value]) => ({ name, type: 'String', value: asText(value) })),
    logs: calls.map(({ label, operation, status, startedAt, endedAt, failure }) => ({
      start_timestamp: startedAt,
      end_timestamp: endedAt,
      status: failure ? 'ERROR' : 'INFO',
      type: 'PLAN_LOG',
      message: `${label}.${operation}: ${failure?.message ?? status}`,
    })),
    service_template_instance_id: numberOf(application.id),
    ...links(below(plan.url, 'instances', run.id), ['state', 'logs'], {
      service_template_instance: instanceUrl(scope.template, application),
    }),
  };
}

function scopeRoutes(
  context: Context,
  base: string,
  list: string,
  scopeOf: (request: Request) => Promise<Scope>,
): Router {
  const PLAN = `${base}/${list}/:plan`;
  const planIn = ({ plans }: Scope, { params }: Request): Plan =>
    found(
      plans.find(({ id }) => id === params.plan),
      'plan',
    );

  /** Only the one that the path names, if it names one. */
  async function planInstances(request: Request) {
    const scope = await scopeOf(request);
    const plan = planIn(scope, request);
    const all = [];
    for (const application of await scope.applications()) {
      const range = plan.type === 'Build' ? { from: 1, limit: 1 } : { from: application.runs, limit: MAX_PAGE };
      for (const run of await listRuns<Run>(context.platform.store, application.id, range)) {
        if (plan.started(run) && (request.params.run ?? run.id) === run.id)
          all.push(await planInstanceDto(context, scope, plan, application, run));
      }
    }
    return { plan_instances: all, ...links(`${plan.url}/instances`) };
  }
  const planInstance = async (request: Request) =>
    found((await planInstances(request)).plan_instances[0], 'plan instance');

  return Router()
    .get(`${base}/boundarydefinitions/interfaces{/:name}`, async (request, response) => {
      const scope = await scopeOf(request);
      const [interfaces, { name }] = [interfaceDtos(scope), request.params];
      if (name === undefined) response.json({ interfaces, ...links(`${scope.url}/boundarydefinitions/interfaces`) });
      else
        response.json(
          found(
            interfaces.find((one) => one.name === name),
            'interface',
          ),
        );
    })
    .get(`${base}/${list}`, async (request, response) => {
      const { url, plans } = await scopeOf(request);
      response.json({ plans: plans.map(planDto), ...links(`${url}/${list}`) });
    })
    .get(PLAN, async (request, response) => void response.json(planDto(planIn(await scopeOf(request), request))))
    .post(`${PLAN}/instances`, async (request, response) => {
      const plan = planIn(await scopeOf(request), request);
      await readJson(request, response);
      const takes = (name: string): boolean => plan.inputs?.some((one) => one.name === name) ?? !BOOKKEEPING.test(name);
      const given = parsed(parameters, request.body ?? [], 'body').filter(
        ({ name, value }) => takes(name) && asText(value) !== '',
      );
      const body = plan.request(Object.fromEntries(given.map(({ name, value }) => [name, asText(value)])));
      response.type('text').send(await context.scheduler.start(USER, body));
    })
    .get(`${PLAN}/instances`, async (request, response) => void response.json(await planInstances(request)))
    .get(`${PLAN}/instances/:run`, async (request, response) => void response.json(await planInstance(request)))
    .get(`${PLAN}/instances/:run/state`, async (request, response) => {
      response.type('text').send((await planInstance(request)).state);
    })
    .get(`${PLAN}/instances/:run/logs`, async (request, response) => {
      response.json({ plan_instance_events: (await planInstance(request)).logs });
    });
}

export function planRoutes(context: Context, options: ContainerOptions): Router[] {
  return [
    scopeRoutes(context, TEMPLATE, 'buildplans', (request) => buildScope(context, request, options)),
    scopeRoutes(context, INSTANCE, 'managementplans', (request) => managementScope(context, request)),
  ];
}
