import type { Listener } from './waits.js';

/** Node's timers overflow at 24.8 days, and stand still while the machine sleeps. So the clock is read again. */
const LONGEST_SLEEP_MS = 60_000;

/** Keeps one Node timer for each timer that the plan waits for. */
export class Alarms {
  readonly #handles = new Map<Listener, NodeJS.Timeout>();
  readonly #ring: (timer: Listener) => void;

  constructor(ring: (timer: Listener) => void) {
    this.#ring = ring;
  }

  setTo(listeners: Listener[]): void {
    const timers = new Set(listeners.filter(({ kind }) => kind === 'timer'));
    for (const [timer, handle] of this.#handles) {
      if (timers.has(timer)) continue;
      clearTimeout(handle);
      this.#handles.delete(timer);
    }
    for (const timer of timers) if (!this.#handles.has(timer)) this.#sleep(timer);
  }

  #sleep(timer: Listener): void {
    const left = () => (timer.due ?? 0) - Date.now();
    const wake = () => (left() > 0 ? this.#sleep(timer) : this.#ring(timer));
    this.#handles.set(timer, setTimeout(wake, Math.max(0, Math.min(left(), LONGEST_SLEEP_MS))));
  }
}
