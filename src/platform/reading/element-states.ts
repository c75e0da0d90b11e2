import type { ElementEvent } from '../../engine/contract.js';
import { loadEvents } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import type { RunEvent } from '../runs/run.js';
import { recent } from './recent.js';

export type ElementState = ElementEvent & { part?: string };

const RUNS_REMEMBERED = 32;

const memoryOf = recent(RUNS_REMEMBERED, () => ({ position: 0, states: new Map<string, ElementState>() }));

/**
 * Folds a run's events into the state of each element that it has reached. Polling reads only what is new.
 * `position` is that of the last event that was taken in.
 */
export async function elementStates(
  { store }: Platform,
  run: string,
): Promise<{ position: number; elements: ElementState[] }> {
  const known = memoryOf(store, run);
  for (;;) {
    const events = await loadEvents<RunEvent>(store, run, known.position);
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
