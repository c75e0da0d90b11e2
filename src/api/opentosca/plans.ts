import { type Request, Router } from 'express';
import { z } from 'zod';
import { asText, type Value } from '../../tosca/value.js';
import type { Context } from '../context.js';
import { parsed, readJson } from '../http/route.js';
import { findPlanInstance, listPlanInstances, planInstanceDtos, stateOf } from './plan-instances.js';
import { below, type ContainerOptions, found, INSTANCE, links, TEMPLATE, USER } from './resources.js';
import { buildScope, managementScope, type Plan, type Scope } from './scopes.js';

const BPMN = 'http://www.omg.org/spec/BPMN/20100524/MODEL';
const PLAN_TYPES = 'http://docs.oasis-open.org/tosca/ns/2011/12/PlanTypes';

/** Clients send these with any plan, for the container's own use. */
const BOOKKEEPING =
  /^(CorrelationID|csarID|serviceTemplateID|containerApiAddress|instanceDataAPIUrl|csarEntrypoint|planCallbackAddress_invoker|OpenTOSCAContainerAPI.*)$/;

const parameters = z.array(
  z.object({ name: z.string(), value: z.union([z.string(), z.number(), z.boolean()]).nullish() }),
);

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

  async function planInstance(request: Request) {
    const scope = await scopeOf(request);
    const plan = planIn(scope, request);
    const one = await findPlanInstance(context, scope, plan, String(request.params.run));
    return { run: one.run, dto: async () => (await planInstanceDtos(context, scope, plan, [one]))[0]! };
  }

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
    .get(`${PLAN}/instances`, async (request, response) => {
      const scope = await scopeOf(request);
      const plan = planIn(scope, request);
      const all = await planInstanceDtos(context, scope, plan, await listPlanInstances(context, scope, plan));
      response.json({ plan_instances: all, ...links(`${plan.url}/instances`) });
    })
    .get(`${PLAN}/instances/:run`, async (request, response) => {
      response.json(await (await planInstance(request)).dto());
    })
    .get(`${PLAN}/instances/:run/state`, async (request, response) => {
      response.type('text').send(stateOf((await planInstance(request)).run));
    })
    .get(`${PLAN}/instances/:run/logs`, async (request, response) => {
      const { dto } = await planInstance(request);
      response.json({ plan_instance_events: (await dto()).logs });
    });
}

export function planRoutes(context: Context, options: ContainerOptions): Router[] {
  return [
    scopeRoutes(context, TEMPLATE, 'buildplans', (request) => buildScope(context, request, options)),
    scopeRoutes(context, INSTANCE, 'managementplans', (request) => managementScope(context, request)),
  ];
}
