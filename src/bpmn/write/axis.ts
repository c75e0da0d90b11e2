/** A place for a straight piece of edge in a gap. `position` is known once its axis is settled. */
export interface Slot {
  position: number;
}

interface Stretch extends Slot {
  from: number;
  to: number;
}

const slotWidth = 12;

/** The columns or the lines of a diagram, and the gap before each, which holds edges and never a shape. */
export class Axis {
  readonly #gaps = new Map<number, Map<unknown, Stretch>>();
  readonly centres: number[] = [];
  length = 0;

  /** Edges of one owner share a slot, and so look like one line that branches or merges. */
  reserve(gap: number, owner: unknown, a: number, b: number): Slot {
    const stretches = this.#gaps.get(gap) ?? new Map<unknown, Stretch>();
    const stretch = stretches.get(owner) ?? { from: a, to: a, position: 0 };
    stretch.from = Math.min(stretch.from, a, b);
    stretch.to = Math.max(stretch.to, a, b);
    this.#gaps.set(gap, stretches.set(owner, stretch));
    return stretch;
  }

  /** Fixes all positions. A gap is wider than its `padding` where edges have to pass each other. */
  settle(sizes: number[], padding: (gap: number) => number): void {
    for (let gap = 0; gap <= sizes.length; gap++) {
      const stretches = [...(this.#gaps.get(gap)?.values() ?? [])];
      const width = Math.max(padding(gap), stretches.length > 0 ? 40 : 0);
      const slots = spread(stretches, this.length + width / 2);
      this.length += width + Math.max(0, slots - 1) * slotWidth;
      const size = sizes[gap] ?? 0;
      this.centres.push(this.length + size / 2);
      this.length += size;
    }
  }
}

/** Gives overlapping stretches different positions from `first` on, and returns how many it used. */
function spread(stretches: Stretch[], first: number): number {
  const byEnd = stretches.toSorted((a, b) => a.to - b.to);
  const vacant: number[] = [];
  let used = 0;
  let ended = 0;
  for (const stretch of stretches.sort((a, b) => a.from - b.from)) {
    while (byEnd[ended]!.to < stretch.from) vacant.push(byEnd[ended++]!.position);
    stretch.position = vacant.pop() ?? first + used++ * slotWidth;
  }
  return used;
}
