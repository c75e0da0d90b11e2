import type { Axis, Slot } from './axis.js';
import { type FlowNode, isSymbol, type Link } from './flow.js';
import type { Cell, Grid } from './grid.js';

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** An edge's points, given the boxes of its ends. To be called once the axes are settled. */
export type Route = (from: Box, to: Box) => Point[];

type Side = 'above' | 'below';

const centreX = ({ x, width }: Box): number => x + width / 2;
const centreY = ({ y, height }: Box): number => y + height / 2;
const leftOf = (box: Box): Point => ({ x: box.x, y: centreY(box) });
const rightOf = (box: Box, shift = 0): Point => ({ x: box.x + box.width, y: centreY(box) + shift });
const tipOf = (box: Box, side: Side): Point => ({ x: centreX(box), y: side === 'above' ? box.y : box.y + box.height });
const opposite = (side: Side): Side => (side === 'above' ? 'below' : 'above');

/** Finds for each link the orthogonal way with the fewest bends that passes through no occupied cell. */
export class Router {
  /** Who draws in the stretch of a column that lies below a cell (or above the column's first). */
  readonly #shafts = new Map<string, FlowNode>();

  constructor(
    private readonly grid: Grid,
    private readonly xAxis: Axis,
    private readonly yAxis: Axis,
  ) {}

  route(link: Link): Route {
    const source = this.grid.cells.get(link.from.attachedTo ?? link.from)!;
    const target = this.grid.cells.get(link.to)!;
    const direct = source.column < target.column ? this.#direct(link, source, target) : undefined;
    return direct ?? this.#detour(link, source, target);
  }

  #direct(link: Link, source: Cell, target: Cell): Route | undefined {
    const { attachedTo } = link.from;
    if (source.line === target.line) {
      return source.right === target.column && !attachedTo ? (from, to) => [rightOf(from), leftOf(to)] : undefined;
    }
    const side = target.line > source.line ? 'below' : 'above';
    if (attachedTo && side === 'above') return undefined;

    if (isSymbol(link.from) && target.left < source.column && this.#claim(source, side, target.line)) {
      return (from, to) => [tipOf(from, side), { x: centreX(from), y: centreY(to) }, leftOf(to)];
    }
    const mayLand = isSymbol(link.to) && !attachedTo && source.right > target.column;
    if (mayLand && this.#claim(target, opposite(side), source.line)) {
      return (from, to) => turn(leave(link.from, source, from, side), centreX(to), tipOf(to, opposite(side)));
    }

    let slot: Slot;
    if (target.left <= source.column) {
      slot = this.xAxis.reserve(source.column + 1, link.from, source.line, target.line);
    } else if (source.right >= target.column && !attachedTo) {
      slot = this.xAxis.reserve(target.column, link.to, source.line, target.line);
    } else {
      return undefined;
    }
    return (from, to) => [...turn(leave(link.from, source, from, side), slot.position, leftOf(to)), leftOf(to)];
  }

  /** Along the gap beside the target's line: for loops, and where both lines are in the way. */
  #detour(link: Link, source: Cell, target: Cell): Route {
    const level = source.line === target.line;
    const arrival = source.line > target.line || (level && link.from.attachedTo) ? 'below' : 'above';
    const side = level ? arrival : opposite(arrival);
    const gap = target.line + (arrival === 'below' ? 1 : 0);
    const along = this.yAxis.reserve(gap, link.to, source.column, target.column);
    const leavesByTip = isSymbol(link.from) ? level : gap === source.line;
    const out = leavesByTip ? undefined : this.xAxis.reserve(source.column + 1, link.from, source.line, target.line);
    const into = isSymbol(link.to) ? undefined : this.xAxis.reserve(target.column, link.to, target.line, target.line);
    return (from, to) => {
      const run = { x: 0, y: along.position };
      const head = out
        ? turn(leave(link.from, source, from, side), out.position, run)
        : [tipOf(from, side), { ...run, x: centreX(from) }];
      if (!into) return turn(head, centreX(to), tipOf(to, arrival));
      return [...turn(head, into.position, leftOf(to)), leftOf(to)];
    };
  }

  /** Takes the column from a cell to a line, if neither a shape nor another node's edge is there. */
  #claim(cell: Cell, side: Side, line: number): boolean {
    if (side === 'below' ? cell.below <= line : cell.above >= line) return false;
    const shaft = `${cell.column} ${side === 'below' ? cell.line : cell.above}`;
    if (!this.#shafts.has(shaft)) this.#shafts.set(shaft, cell.node);
    return this.#shafts.get(shaft) === cell.node;
  }
}

/** The start of an edge to another line. It keeps off the centre, where edges to later nodes of its own line run. */
function leave(node: FlowNode, cell: Cell, box: Box, side: Side): Point[] {
  if (cell.right === Infinity && !node.attachedTo) return [rightOf(box)];
  const sign = side === 'below' || node.attachedTo ? 1 : -1;
  if (!isSymbol(node)) return [rightOf(box, sign * 20)];
  const tip = tipOf(box, sign > 0 ? 'below' : 'above');
  return [tip, { x: tip.x, y: tip.y + sign * 10 }];
}

/** Continues level to `x`, then straight up or down to the height of `goal`. */
function turn(points: Point[], x: number, goal: Point): Point[] {
  return [...points, { x, y: points.at(-1)!.y }, { x, y: goal.y }];
}
