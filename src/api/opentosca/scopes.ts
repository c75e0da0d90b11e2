/** The plans that a service template has, and those of its instances. */
import type { Request } from 'express';
import type { TopologyView } from '../../platform/reading/describe-topology.js';
import type { Run } from '../../platform/runs/run.js';
import type { Application } from '../../store/applications.js';
import { newId } from '../../store/store.js';
import type { Context } from '../context.js';
import type { ChangeBody } from '../schemas/changes.js';
import {
  below,
  type ContainerOptions,
  findInstance,
  findTemplate,
  found,
  instanceUrl,
  type Template,
  USER,
} from './resources.js';

const LIFECYCLE = 'OpenTOSCA-Lifecycle-Interface';

export interface Plan {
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
export interface Scope {
  template: Template;
  url: string;
  plans: Plan[];
  /** Absent for a service template, whose plan has run on each of its instances. */
  instance?: Application;
}

export function buildPlanUrl({ url, entry }: Template): string {
  return below(url, 'buildplans', `${entry.name}_buildPlan`);
}

export async function buildScope(context: Context, request: Request, { location }: ContainerOptions): Promise<Scope> {
  const template = await findTemplate(context, request);
  const { id: csar, name } = template.entry;
  const topology = await context.readers.call(USER, 'outline', { csar });
  const build: Plan = {
    id: `${name}_buildPlan`,
    type: 'Build',
    exported: [LIFECYCLE, 'initiate'],
    url: buildPlanUrl(template),
    inputs: topology.inputs,
    outputs: topology.outputs,
    request(inputTexts) {
      const unique = `${name.replaceAll(/[^\p{L}\p{N}._-]/gu, '-').slice(0, 80)}-${newId().slice(0, 8)}`;
      return { kind: 'deploy', csar, name: unique, location, inputTexts };
    },
    started: ({ kind }) => kind === 'deploy',
  };
  return { template, url: template.url, plans: [build] };
}

export async function managementScope(context: Context, request: Request): Promise<Scope> {
  const [template, instance] = [await findTemplate(context, request), await findInstance(context, request)];
  const [url, application] = [instanceUrl(template, instance), instance.name];
  const plan = (id: string) => ({ id, url: below(url, 'managementplans', id), outputs: [] });
  const subject = instance.removed ? { csar: template.entry.id } : { application };
  const others = (await context.readers.call(USER, 'listPlans', subject)).filter(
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
  return { template, url, plans, instance };
}
