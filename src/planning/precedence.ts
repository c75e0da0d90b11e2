/** Thrown with the keys of a cycle's points. */
export class CycleError extends Error {
  readonly keys: string[];

  constructor(keys: string[]) {
    super(`The order has a cycle: ${keys.join(' -> ')}`);
    this.keys = keys;
  }
}

export interface Point<T> {
  readonly key: string;
  /** Absent on a milestone, which only passes order on. */
  item?: T;
  readonly before: Set<Point<T>>;
}

/** A partial order of items and milestones. */
export class Precedence<T> {
  readonly #points = new Map<string, Point<T>>();

  /** The point with that key, made on first use. */
  point(key: string, item?: T): Point<T> {
    let point = this.#points.get(key);
    if (!point) this.#points.set(key, (point = { key, before: new Set() }));
    point.item ??= item;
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

  /** Depth first, so that what belongs together stays together. */
  #sorted(): Point<T>[] {
    const order: Point<T>[] = [];
    const finished = new Map<Point<T>, boolean>();
    for (const root of this.#points.values()) {
      if (finished.has(root)) continue;
      finished.set(root, false);
      const path = [{ point: root, rest: root.before.values() }];
      for (let top = path.at(-1); top; top = path.at(-1)) {
        const { value: next } = top.rest.next();
        if (!next) {
          finished.set(top.point, true);
          order.push(top.point);
          path.pop();
        } else if (!finished.has(next)) {
          finished.set(next, false);
          path.push({ point: next, rest: next.before.values() });
        } else if (!finished.get(next)) {
          throw new CycleError(path.slice(path.findIndex(({ point }) => point === next)).map(({ point }) => point.key));
        }
      }
    }
    return order;
  }
}
