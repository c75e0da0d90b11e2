import { append } from '../../tosca/collections.js';
import { Axis } from './axis.js';
import { type Flow, type FlowNode, isSymbol, type Link } from './flow.js';
import { type Cell, placeOnGrid } from './grid.js';
import { type Box, type Point, Router } from './route.js';

interface Size {
  width: number;
  height: number;
}

/** A laid-out flow, measured from its own top left corner. */
export interface Layout extends Size {
  boxes: Map<FlowNode, Box>;
  edges: Map<Link, Point[]>;
  /** The content of each sub-process, which has the size of its box. */
  bodies: Map<FlowNode, Layout>;
}

const eventSize = 36;
const boundaryPitch = 44;
const margin = 40;

/** Left to right, in time that grows with the number of nodes and links, not with the area. */
export function layOut(flow: Flow): Layout {
  const grid = placeOnGrid(flow);
  const [xAxis, yAxis] = [new Axis(), new Axis()];
  const router = new Router(grid, xAxis, yAxis);
  const routes = flow.links.map((link) => ({ link, route: router.route(link) }));

  const bodies = new Map<FlowNode, Layout>();
  const boundaries = new Map<FlowNode, FlowNode[]>();
  for (const node of flow.nodes) {
    if (node.body) bodies.set(node, layOut(node.body));
    if (node.attachedTo) append(boundaries, node.attachedTo, node);
  }
  const sizeOf = (node: FlowNode): Size => bodies.get(node) ?? naturalSize(node, boundaries.get(node)?.length ?? 0);
  const widths = grid.columns.map((cells) => largest(cells, (node) => sizeOf(node).width));
  const taskWidths = grid.columns.map((cells) => largest(cells, (node) => (node.body ? 0 : sizeOf(node).width)));
  const heights = grid.lines.map((cells) =>
    largest(cells, (node) => Math.max(80, sizeOf(node).height) + (boundaries.has(node) ? 2 * eventSize : 0)),
  );

  const labelled = new Set(flow.links.filter(({ name }) => name).map(({ to }) => grid.cells.get(to)!.column));
  xAxis.settle(widths, (gap) => (labelled.has(gap) ? 110 : widths[gap] === 0 ? 0 : margin));
  yAxis.settle(heights, (gap) => (grid.bandStarts.has(gap) || gap === heights.length ? margin : 20));

  const boxes = new Map<FlowNode, Box>();
  for (const { node, column, line } of grid.cells.values()) {
    const { height } = sizeOf(node);
    const width = node.body || isSymbol(node) ? sizeOf(node).width : taskWidths[column]!;
    const box = { x: xAxis.centres[column]! - width / 2, y: yAxis.centres[line]! - height / 2, width, height };
    boxes.set(node, box);
    boundaries.get(node)?.forEach((event, index) => {
      const x = box.x + width - (index + 1) * boundaryPitch;
      boxes.set(event, { x, y: box.y + height - eventSize / 2, width: eventSize, height: eventSize });
    });
  }
  const edges = new Map(routes.map(({ link, route }) => [link, route(boxes.get(link.from)!, boxes.get(link.to)!)]));
  return { width: xAxis.length, height: yAxis.length, boxes, edges, bodies };
}

function largest(cells: Cell[], measure: (node: FlowNode) => number): number {
  return cells.reduce((most, { node }) => Math.max(most, measure(node)), 0);
}

/** A task is as wide as its longest word, since modelers would break the word. */
function naturalSize(node: FlowNode, boundaryEvents: number): Size {
  if (node.tag === 'dataObjectReference') return { width: 36, height: 50 };
  if (isSymbol(node)) {
    const size = node.tag.endsWith('Gateway') ? 50 : eventSize;
    return { width: size, height: size };
  }
  const letters = (node.name ?? '').split(/\s/).reduce((most, { length }) => Math.max(most, length), 0);
  const forLabel = Math.min(300, Math.ceil((letters * 7 + 16) / 20) * 20);
  return { width: Math.max(100, forLabel, boundaryEvents * boundaryPitch + 12), height: 80 };
}
