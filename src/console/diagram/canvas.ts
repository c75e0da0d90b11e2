/** What the viewer and the modeler share. */
import type Canvas from 'diagram-js/lib/core/Canvas.js';
import type { Element } from 'bpmn-js/lib/model/Types.js';

export interface Services {
  get<Service>(name: string): Service;
}

/** Shapes take the theme's colours. The fallbacks are for exported pictures. */
export const THEMED = {
  bpmnRenderer: {
    defaultFillColor: 'var(--surface, white)',
    defaultStrokeColor: 'var(--ink, black)',
    defaultLabelColor: 'var(--text, black)',
  },
};

export function withoutTheme(svg: string): string {
  return svg.replace(/var\(--(?:surface|ink|text), (white|black)\)/g, '$1');
}

/** The plan, with a diagram of ours if it has none. */
export async function withDiagram(xml: string): Promise<string> {
  return /<([\w.-]+:)?BPMNShape\b/.test(xml) ? xml : (await import('./lay-out.js')).layOutPlan(xml);
}

const MARGIN = 24;
/** Keeps the zoom buttons and the bpmn.io logo off the diagram. */
const FOOTER = 40;
/** The least scale at which labels can be read. */
export const READABLE = 0.6;

/** Shows the whole diagram; or its start, readably, if the whole would be smaller than `smallest`. `left` stays free. */
export function fit(services: Services, { smallest = 0, left = 0 } = {}): void {
  const canvas = services.get<Canvas>('canvas');
  canvas.resized();
  const { inner, outer } = canvas.viewbox();
  const [width, height] = [outer.width - left - 2 * MARGIN, outer.height - FOOTER - 2 * MARGIN];
  if (width <= 0 || height <= 0) return;
  const whole = Math.min(1, width / inner.width, height / inner.height);
  const scale = whole >= smallest ? whole : READABLE;
  const slack = (room: number, size: number): number => Math.max(0, room / scale - size) / 2;
  canvas.viewbox({
    x: inner.x - (left + MARGIN) / scale - (left > 0 ? 0 : slack(width, inner.width)),
    y: inner.y - MARGIN / scale - slack(height, inner.height),
    width: outer.width / scale,
    height: outer.height / scale,
  });
}

export function elementById(services: Services, id: string): Element | undefined {
  return services.get<{ get(id: string): Element | undefined }>('elementRegistry').get(id);
}

/** Selects an element and brings it into view, also from inside a collapsed sub-process. */
export function reveal(services: Services, id: string | undefined): void {
  const element = id === undefined ? undefined : elementById(services, id);
  const isDrawn = element?.parent !== undefined;
  if (isDrawn) services.get<Canvas>('canvas').scrollToElement(element, 80);
  services.get<{ select(element: unknown): void }>('selection').select(isDrawn ? element : null);
}
