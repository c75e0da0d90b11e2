/** A directed graph over numbered vertices. Nothing here recurses, so depth is no limit. */
export class Graph<Vertex> {
  /** Those that the root reaches, in reverse postorder: an edge to a lower number closes a loop. The root is 0. */
  readonly vertices: Vertex[];
  readonly #numbers: Map<Vertex, number>;
  readonly #successors: number[][];
  readonly #predecessors: number[][];

  constructor(root: Vertex, next: (vertex: Vertex) => readonly Vertex[]) {
    const edges = new Map([[root, next(root)]]);
    const finished: Vertex[] = [];
    const path = [{ vertex: root, followed: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const vertex = edges.get(top.vertex)?.[top.followed++];
      if (vertex === undefined) {
        finished.push(top.vertex);
        path.pop();
      } else if (!edges.has(vertex)) {
        edges.set(vertex, next(vertex));
        path.push({ vertex, followed: 0 });
      }
    }
    this.vertices = finished.reverse();
    this.#numbers = new Map(this.vertices.map((vertex, number) => [vertex, number]));
    this.#successors = this.vertices.map((vertex) => (edges.get(vertex) ?? []).map((to) => this.numberOf(to)));
    this.#predecessors = this.vertices.map(() => []);
    this.#successors.forEach((targets, from) => {
      for (const to of targets) this.#predecessors[to]?.push(from);
    });
  }

  /** -1 if the root does not reach it. */
  numberOf(vertex: Vertex): number {
    return this.#numbers.get(vertex) ?? -1;
  }

  at(number: number): Vertex {
    return this.vertices[number] as Vertex;
  }

  successors(number: number): number[] {
    return this.#successors[number] ?? [];
  }

  /** In rising order. */
  predecessors(number: number): number[] {
    return this.#predecessors[number] ?? [];
  }

  /** The strongly connected components, each before those that it leads to (Kosaraju). */
  components(): number[][] {
    const placed = new Set<number>();
    const components: number[][] = [];
    for (const first of this.vertices.keys()) {
      if (placed.has(first)) continue;
      placed.add(first);
      const members = [first];
      for (const member of members) {
        for (const before of this.predecessors(member)) {
          if (!placed.has(before)) members.push(before);
          placed.add(before);
        }
      }
      components.push(members);
    }
    return components;
  }

  /** Gives each vertex's immediate dominator: the last vertex on every path to it (Cooper, Harvey and Kennedy). */
  dominators(): (number: number) => number {
    const parents = new Int32Array(this.vertices.length).fill(-1).fill(0, 0, 1);
    const parentOf = (number: number) => parents[number] ?? -1;
    const meet = (first: number, second: number) => {
      let [one, other] = [first, second];
      while (one !== other) {
        if (one > other) one = parentOf(one);
        else other = parentOf(other);
      }
      return one;
    };
    for (let changed = true; changed; ) {
      changed = false;
      for (let number = 1; number < parents.length; number++) {
        // From the latest, so that a chain with an edge from every link is climbed once.
        const parent = this.predecessors(number)
          .filter((before) => parentOf(before) >= 0)
          .reduceRight(meet);
        changed ||= parent !== parentOf(number);
        parents[number] = parent;
      }
    }
    return parentOf;
  }
}
