import type { Host, HostAccess } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { quote } from '../src/hosts/shell-text.js';
import { exists, type NodeInstance } from '../src/model/model.js';
import type { ModelView } from '../src/model/views.js';
import { groupBy } from '../src/tosca/collections.js';
import { own } from '../src/tosca/value.js';
import type { Attempt } from './attempt.js';
import type { Course } from './course.js';
import { fetchAndLearnOutputs, learnOutputs } from './made-secrets.js';
import { ALLOW_LOCAL, allocationOf, chore, folderOn, isThisMachine, ownAccess } from './machines.js';
import type { InvocationRecord, RunContext } from './run-context.js';

export interface Reach {
  host: Host;
  access: HostAccess;
}

/** How long a step of preparation may hold up the cancelling of a script that may be running. */
const PREPARATION_MS = 30_000;
const NOT_BOOTING = { bootingUntil: undefined };

/** The host of a machine, or without one the orchestrator's. Its jobs are cleaned up once the attempt is stored. */
export async function reach(attempt: Attempt, machine: NodeInstance | undefined): Promise<Reach> {
  const access = machine ? await accessTo(attempt.course, attempt.subject.view, machine) : orchestratorAccess(attempt);
  if (machine) sweepLitter(attempt.context, machine, access);
  return tracked(attempt, access, machine?.id);
}

export function orchestratorAccess({ context }: Pick<Attempt, 'context'>): HostAccess {
  return { transport: 'local', home: context.localFolder };
}

/** Notes on the record what a later process needs: each job's folder, and the boot in which it may have started. */
export function tracked(attempt: Attempt, access: HostAccess, machine = ''): Reach {
  const { context, record, cleanUps, log } = attempt;
  const host = context.hosts.get(access);
  const noteBoot = (boot: string | undefined): void => {
    if (boot !== undefined) record.boots = { ...record.boots, [machine]: boot };
  };
  // For all but a host's first script it is known by now, and is stored with the intent.
  if (record.plugin === undefined) noteBoot(host.boot());
  const saveBoot = (boot: string): Promise<void> => {
    noteBoot(boot);
    context.ledger.save(record, []);
    return context.ledger.durable();
  };
  const beforeItsLog = (id: string) => async (error: unknown) => {
    const isOver = error instanceof OperationError && error.outcome !== 'pending';
    if (isOver && log.holdsText) await fetchAndLearnOutputs(context.secrets, host, id).catch(() => log.dropHeldText());
    throw error;
  };
  const run: Host['run'] = async (job) => {
    const { id } = job;
    cleanUps.push(() => forget(context, host, machine, id));
    if (!record.jobs?.some((known) => known.id === id)) (record.jobs ??= []).push({ id, machine });
    if (!id.startsWith(context.run)) {
      return host.run(attempt.inDoubt ? { ...job, signal: AbortSignal.timeout(PREPARATION_MS) } : job);
    }
    attempt.inDoubt = false;
    const result = await host.run({ ...job, boot: own(record.boots, machine), saveBoot }).catch(beforeItsLog(id));
    if (result.exitStatus !== 0) learnOutputs(context.secrets, result.outputs);
    attempt.hasRun = true;
    return result;
  };
  return { access, host: { ...host, run } };
}

/** A job's folder may hold secrets, so one that cannot be removed now is noted on its machine. */
function forget({ working, ledger }: RunContext, host: Host, machineId: string, job: string): void {
  host.forget(job, () => {
    const machine = working.nodes.get(machineId);
    if (!machine || !exists(machine)) return;
    machine.litter = [...new Set(machine.litter).add(job)];
    ledger.saveInstances([machine]);
  });
}

function sweepLitter(context: RunContext, machine: NodeInstance, access: HostAccess): void {
  for (const job of machine.litter ?? []) forget(context, context.hosts.get(access), machine.id, job);
  delete machine.litter;
}

/** Removes the folders of attempts that had ended when their process died. A host that is gone is left out. */
export async function forgetJobs(context: RunContext, course: Course, records: InvocationRecord[]): Promise<void> {
  const jobs = records.flatMap(({ status, jobs: made = [] }) => (status === 'running' ? [] : made));
  for (const [id, onMachine] of groupBy(jobs, ({ machine }) => machine)) {
    const machine = context.working.nodes.get(id);
    if (id !== '' && !exists(machine)) continue;
    const access = machine
      ? await accessTo(course, course.view, machine).catch(() => undefined)
      : orchestratorAccess({ context });
    if (!access) continue;
    // One that is being deleted may be gone already, and must not be waited for.
    const host = context.hosts.get(machine?.state === 'deleting' ? { ...access, ...NOT_BOOTING } : access);
    for (const job of onMachine) forget(context, host, id, job.id);
  }
}

/**
 * Takes the application's files off a machine, which may serve another next, and hangs up.
 * One that does not answer can still be given back.
 */
export async function leaveMachine(
  { context, course, subject, signal }: Attempt,
  machine: NodeInstance,
): Promise<void> {
  const access = await accessTo(course, subject.view, machine).catch(() => undefined);
  if (!access) return;
  // Closing removes job folders, whose results have to be stored by then.
  await context.ledger.durable();
  const isGoing = subject.operation.provisions && machine.location === undefined;
  if (access.transport === 'ssh' && !machine.lost && machine.visited && !isGoing) {
    sweepLitter(context, machine, access);
    await chore(context.hosts.get(access), `rm -rf ${quote(folderOn(machine))}`, signal).catch(() => undefined);
  }
  await context.hosts.close(access);
}

async function accessTo(course: Course, view: ModelView, machine: NodeInstance): Promise<HostAccess> {
  const given = allocationOf(machine)?.access;
  if (given) return given;
  const access = machine.location === undefined && ownAccess(view, view.model.nodes.get(machine.id) ?? machine);
  if (!access || access.transport !== 'ssh') {
    throw new OperationError('no-address', `The host "${machine.name}" has no address. It may not have been created.`);
  }
  if (!course.target.settings.allowLocal && (await isThisMachine(access.address))) {
    throw new OperationError('local-not-allowed', `"${machine.name}" is this very machine. ${ALLOW_LOCAL}`);
  }
  return { ...access, bootingUntil: machine.bootingUntil };
}
