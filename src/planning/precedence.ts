/** Thrown with the keys of points that wait for each other within one phase. */
export class CycleError extends Error {
  readonly keys: string[];

  constructor(keys: string[]) {
    super(`The order has a cycle among ${keys.join(', ')}`);
    this.keys = keys;
  }
}

export interface Point<T> {
  readonly key: string;
  readonly phase: number;
  /** Absent on a milestone, which only passes order on. */
  readonly item: T | undefined;
  readonly before: Set<Point<T>>;
}

/**
 * A partial order of items and milestones. Phases order nothing by themselves. They only settle conflicts: an edge
 * that leads back to an earlier phase is a wish, and yields where it would close a cycle, the longest way back first.
 */
export class Precedence<T> {
  readonly #points = new Map<string, Point<T>>();

  /** The point with that key, made on first use. */
  point(key: string, phase: number, item?: T): Point<T> {
    let point = this.#points.get(key);
    if (!point) this.#points.set(key, (point = { key, phase, item, before: new Set() }));
    return point;
  }

  /** Orders the points one after another. */
  chain(points: Point<T>[]): void {
    points.forEach((point, position) => {
      const previous = points[position - 1];
      if (previous && previous !== point) point.before.add(previous);
    });
  }

  /** The items in a valid order, each with the keys of only those that directly precede it. */
  reduce(): { key: string; item: T; after: string[] }[] {
    const order = this.#sorted();
    // Only a point where paths part can be implied by another, so only those take a bit in the ancestor sets.
    const exits = new Map<Point<T>, number>();
    for (const point of order.toReversed()) {
      const weight = point.item === undefined ? (exits.get(point) ?? 0) : 1;
      for (const earlier of point.before) exits.set(earlier, Math.min(2, (exits.get(earlier) ?? 0) + weight));
    }

    interface Reduced {
      key: string;
      bit: bigint;
      ancestors: bigint;
    }
    let bits = 0n;
    const frontier = new Map<Point<T>, Reduced[]>();
    const result: { key: string; item: T; after: string[] }[] = [];
    for (const point of order) {
      if (point.item === undefined && !exits.get(point)) continue;
      const candidates = [...new Set([...point.before].flatMap((earlier) => frontier.get(earlier) ?? []))];
      const implied = candidates.reduce((union, { ancestors }) => (union ? union | ancestors : ancestors), 0n);
      const direct = candidates.length > 1 ? candidates.filter(({ bit }) => !(implied & bit)) : candidates;
      if (point.item === undefined) {
        frontier.set(point, direct);
        continue;
      }
      const ancestors = direct.reduce((union, { bit }) => (bit ? union | bit : union), implied);
      const bit = exits.get(point) === 2 ? 1n << bits++ : 0n;
      frontier.set(point, [{ key: point.key, bit, ancestors }]);
      result.push({ key: point.key, item: point.item, after: direct.map(({ key }) => key) });
    }
    return result;
  }

  #sorted(): Point<T>[] {
    for (;;) {
      const { trees, cyclic } = depthFirst(this.#points.values(), ({ before }) => before);
      const order = trees.flat();
      if (!cyclic) return order;
      for (const knot of knotsOf(order)) loosen(knot);
    }
  }
}

/** Each tree in post-order, so what belongs together stays together. */
function depthFirst<P>(roots: Iterable<P>, next: (point: P) => Iterable<P>): { trees: P[][]; cyclic: boolean } {
  const finished = new Map<P, boolean>();
  const trees: P[][] = [];
  let cyclic = false;
  for (const root of roots) {
    if (finished.has(root)) continue;
    const tree: P[] = [];
    const path: { point: P; rest: Iterator<P, undefined> }[] = [];
    const enter = (point: P): void => {
      finished.set(point, false);
      path.push({ point, rest: next(point)[Symbol.iterator]() });
    };
    enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const { value } = top.rest.next();
      if (value === undefined) {
        finished.set(top.point, true);
        tree.push(top.point);
        path.pop();
      } else if (finished.has(value)) cyclic ||= !finished.get(value);
      else enter(value);
    }
    trees.push(tree);
  }
  return { trees, cyclic };
}

/** The strongly connected components that hold a cycle, by Kosaraju's second pass. */
function knotsOf<T>(postOrder: Point<T>[]): Point<T>[][] {
  const after = new Map(postOrder.map((point): [Point<T>, Point<T>[]] => [point, []]));
  for (const point of postOrder) for (const earlier of point.before) after.get(earlier)?.push(point);
  return depthFirst(postOrder.toReversed(), (point) => after.get(point) ?? []).trees.filter(({ length }) => length > 1);
}

function loosen<T>(knot: Point<T>[]): void {
  const members = new Set(knot);
  const edges = knot.flatMap((to) =>
    [...to.before].filter((from) => members.has(from)).map((from) => ({ from, to, back: from.phase - to.phase })),
  );
  const longest = edges.reduce((most, { back }) => Math.max(most, back), 0);
  if (longest === 0) throw new CycleError(knot.map(({ key }) => key));
  for (const { from, to, back } of edges) if (back === longest) to.before.delete(from);
}
