import type ElementRegistry from 'diagram-js/lib/core/ElementRegistry.js';
import type EventBus from 'diagram-js/lib/core/EventBus.js';
import type Overlays from 'diagram-js/lib/features/overlays/Overlays.js';
import type { Diagnostic } from '../api/types.js';

const TYPE = 'finding';

/** Puts the validator's findings on the shapes that they are about. Fires `findings.changed`. */
export class Findings {
  static $inject = ['eventBus', 'overlays', 'elementRegistry'];

  readonly #eventBus: EventBus;
  readonly #overlays: Overlays;
  readonly #registry: ElementRegistry;
  #byElement = new Map<string | undefined, Diagnostic[]>();

  constructor(eventBus: EventBus, overlays: Overlays, registry: ElementRegistry) {
    this.#eventBus = eventBus;
    this.#overlays = overlays;
    this.#registry = registry;
  }

  of(id: string): Diagnostic[] {
    return this.#byElement.get(id) ?? [];
  }

  show(diagnostics: Diagnostic[]): void {
    this.#byElement = Map.groupBy(diagnostics, ({ element }) => element);
    this.#overlays.remove({ type: TYPE });
    for (const [id, own] of this.#byElement) {
      if (id === undefined || !this.#registry.get(id)?.parent) continue;
      const html = Object.assign(document.createElement('span'), {
        className: `finding ${own.some(({ severity }) => severity === 'error') ? 'bad' : 'wait'}`,
        textContent: '!',
        title: own.map(({ message }) => message).join('\n'),
      });
      this.#overlays.add(id, TYPE, { position: { top: -10, left: -10 }, scale: false, html });
    }
    this.#eventBus.fire('findings.changed');
  }
}

export const findingsModule = { findings: ['type', Findings] };
