/** Runs by their id, as a server shows them. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ElementEvent } from '../../engine/contract.js';
import { type Application, applicationById } from '../../store/applications.js';
import { lastEventPosition, loadEvents, loadRun, loadRunSpec } from '../../store/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { lastRuns } from '../runs/last-run.js';
import { POLL_MS } from '../runs/mailbox.js';
import { type Run, type RunEvent, type RunSpec, type RunStatus, withTrueStatus } from '../runs/run.js';

export interface RunView extends Omit<Run, 'status'> {
  /** The application's name. */
  application: string;
  /** `queued`: on record, and yet to begin. */
  status: RunStatus | 'queued';
}

export async function runById({ store }: Platform, id: string): Promise<{ application: Application; run: Run }> {
  const stored = await loadRun<Run>(store, id);
  if (!stored) throw refusal('unknown-run', `There is no run "${id}".`);
  const application = await applicationById(store, stored.application);
  const run = withTrueStatus(stored, application);
  // It may have ended, and let go of its application, between the two readings.
  if (run.status !== 'interrupted') return { application, run };
  const again = (await loadRun<Run>(store, id)) ?? stored;
  return { application, run: withTrueStatus(again, application) };
}

export async function viewOf({ store }: Platform, run: Run, application: string): Promise<RunView> {
  const isQueued = run.status === 'interrupted' && (await lastEventPosition(store, run.id)) === 0;
  return { ...run, application, status: isQueued ? 'queued' : run.status };
}

export async function getRun(platform: Platform, id: string): Promise<RunView> {
  const { application, run } = await runById(platform, id);
  return viewOf(platform, run, application.name);
}

/** Whether it has ended or waits, and has let go of its application. */
export async function isAtRest(platform: Platform, id: string): Promise<boolean> {
  const { application, run } = await runById(platform, id);
  if (run.status === 'running' || run.status === 'interrupted') return false;
  return !application.owner || run.number !== application.runs;
}

/** Resolves once the run is at rest, or after that long. */
export async function untilAtRest(platform: Platform, id: string, ms: number, signal?: AbortSignal): Promise<void> {
  const end = Date.now() + ms;
  for (let pause = 10; Date.now() < end && !signal?.aborted; pause = Math.min(pause * 1.2, 3 * POLL_MS)) {
    if (await isAtRest(platform, id)) return;
    await sleep(pause);
  }
}

/** The name of a run's application, provided that steering the application means steering this run. */
export async function steerable(platform: Platform, id: string): Promise<string> {
  const { application, run } = await runById(platform, id);
  const { last, unfinished } = await lastRuns(platform, application);
  if (!application.removed && (id === last.id || id === unfinished?.id)) return application.name;
  const since = application.removed ? 'has been undeployed' : `is at run ${last.number} (${last.title})`;
  throw refusal('earlier-run', `Run ${run.number} can no longer be steered: "${application.name}" ${since}.`);
}

export interface RunPlans {
  /** The part that the run follows. Element events without `part` belong to it. */
  main: string;
  /** The run's own plan, and one for each topology task that has begun. */
  parts: { part: string; file: string; xml: string; generated: boolean; called: { name: string; xml: string }[] }[];
}

export async function plansOfRun(platform: Platform, id: string): Promise<RunPlans> {
  await runById(platform, id);
  const { main, parts } = await loadRunSpec<RunSpec>(platform.store, id);
  return {
    main,
    parts: Object.entries(parts).map(([part, { plan, called, generated }]) => ({
      part,
      file: plan.file,
      xml: plan.xml,
      generated,
      called: Object.entries(called).map(([name, { xml }]) => ({ name, xml })),
    })),
  };
}

export type ElementState = ElementEvent & { part?: string };

const RUNS_REMEMBERED = 32;

/** Folds events into the state of each element. It remembers a few runs, so polling reads only what is new. */
export class ElementStates {
  readonly #platform: Platform;
  readonly #runs = new Map<string, { position: number; states: Map<string, ElementState> }>();

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  /** `position` is that of the last event that was taken in. Elements that were never reached are left out. */
  async of(run: string): Promise<{ position: number; elements: ElementState[] }> {
    const known = this.#runs.get(run) ?? { position: 0, states: new Map<string, ElementState>() };
    this.#runs.delete(run);
    this.#runs.set(run, known);
    if (this.#runs.size > RUNS_REMEMBERED) this.#runs.delete(this.#runs.keys().next().value!);
    for (;;) {
      const events = await loadEvents<RunEvent>(this.#platform.store, run, known.position);
      if (events.length === 0) return { position: known.position, elements: [...known.states.values()] };
      // Another request may have taken some of them in meanwhile.
      for (const event of events.filter(({ position }) => position > known.position)) {
        known.position = event.position;
        if (event.type !== 'element') continue;
        const { part, plan, element, state } = event;
        known.states.set(JSON.stringify([part, plan, element]), { part, plan, element, state });
      }
    }
  }
}
