import type Canvas from 'diagram-js/lib/core/Canvas.js';
import type ElementRegistry from 'diagram-js/lib/core/ElementRegistry.js';
import type EventBus from 'diagram-js/lib/core/EventBus.js';

/** Marks shapes and flows with their state in a run. It touches only what has changed, and never the model. */
export class RunOverlay {
  static $inject = ['eventBus', 'canvas', 'elementRegistry'];

  readonly #canvas: Canvas;
  readonly #registry: ElementRegistry;
  #shown: ReadonlyMap<string, string> = new Map();

  constructor(eventBus: EventBus, canvas: Canvas, registry: ElementRegistry) {
    this.#canvas = canvas;
    this.#registry = registry;
    eventBus.on('diagram.clear', () => void (this.#shown = new Map()));
  }

  show(states: ReadonlyMap<string, string>): void {
    for (const id of new Set([...this.#shown.keys(), ...states.keys()])) {
      const [before, now] = [this.#shown.get(id), states.get(id)];
      if (before === now || !this.#registry.get(id)?.parent) continue;
      if (before) this.#canvas.removeMarker(id, `run-${before}`);
      if (now) this.#canvas.addMarker(id, `run-${now}`);
    }
    this.#shown = states;
  }
}

export const runOverlayModule = { __init__: ['runOverlay'], runOverlay: ['type', RunOverlay] };
