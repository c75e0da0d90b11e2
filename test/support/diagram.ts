import { createModdle } from '../../src/bpmn/moddle.js';

const overlaps = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const within = (a, b) => a.x >= b.x && a.y >= b.y && a.x + a.width <= b.x + b.width && a.y + a.height <= b.y + b.height;
const span = (a, b) => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});

/** Whatever a reader of the plan's diagram would stumble over, as sentences. */
export async function diagramFaults(xml) {
  const { rootElement, elementsById, warnings } = await createModdle().fromXML(xml);
  const drawn = new Map(rootElement.diagrams[0].plane.planeElement.map((drawing) => [drawing.bpmnElement, drawing]));
  const shapes = [...drawn].filter(([, { bounds }]) => bounds);
  const faults = warnings.map(({ message }) => message);
  const inside = (element, scope) => element && (element.$parent === scope || inside(element.$parent, scope));

  const kinds = ['FlowNode', 'SequenceFlow', 'Association', 'DataAssociation', 'DataObjectReference'];
  for (const element of Object.values(elementsById)) {
    if (kinds.some((kind) => element.$instanceOf(`bpmn:${kind}`)) && !drawn.has(element))
      faults.push(`${element.id} is not drawn`);
  }
  for (const [a, { bounds }] of shapes) {
    for (const [b, other] of shapes) {
      if (a === b || inside(b, a) || a.attachedToRef === b || b.attachedToRef === a) continue;
      if (inside(a, b) ? !within(bounds, other.bounds) : overlaps(bounds, other.bounds))
        faults.push(`${a.id} crosses the border of ${b.id}`);
    }
  }
  for (const [edge, { waypoint }] of [...drawn].filter(([, { bounds }]) => !bounds)) {
    const touches = (point, end) => within(span(point, point), drawn.get(end).bounds);
    const source = edge.$type === 'bpmn:DataOutputAssociation' ? edge.$parent : edge.sourceRef;
    if (!touches(waypoint[0], source) || !touches(waypoint.at(-1), edge.targetRef))
      faults.push(`${edge.id} has a loose end`);
    for (const piece of waypoint.slice(1).map((point, index) => span(waypoint[index], point))) {
      if (piece.width > 0 && piece.height > 0) faults.push(`${edge.id} is slanted`);
      for (const [shape, { bounds }] of shapes) {
        if (!inside(source, shape) && overlaps(piece, bounds)) faults.push(`${edge.id} runs through ${shape.id}`);
      }
    }
  }
  return faults;
}
