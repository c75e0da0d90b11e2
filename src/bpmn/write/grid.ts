import { type Flow, type FlowNode, isSymbol } from './flow.js';

/** A node's place. Activities stand in odd columns, events and gateways in even ones. */
export interface Cell {
  node: FlowNode;
  column: number;
  line: number;
  /** The nearest occupied column or line in each direction. */
  left: number;
  right: number;
  above: number;
  below: number;
}

export interface Grid {
  /** Boundary events have none: they share their activity's. */
  cells: Map<FlowNode, Cell>;
  columns: Cell[][];
  lines: Cell[][];
  /** The lines with which a new band begins. */
  bandStarts: Set<number>;
}

interface Vertex extends Cell {
  /** Without the links that close a loop. */
  next: Vertex[];
  previous: Vertex[];
  /** The successors that may continue on its track: same band, by a sequence flow of its own. */
  heirs: Set<Vertex>;
  track?: Track;
}

interface Track {
  index: number;
  cells: Vertex[];
}

interface Band {
  tracks: Track[];
  /** The topmost comes last. */
  free: Track[];
}

/** Puts each node in a cell of its own, right of all that lead to it and within its row's band. */
export function placeOnGrid(flow: Flow): Grid {
  const cells = verticesOf(flow);
  const columns: Vertex[][] = [];
  for (const vertex of inFlowOrder([...cells.values()])) {
    const earliest = vertex.previous.reduce((most, { column }) => Math.max(most, column + 1), 0);
    vertex.column = earliest + ((earliest + (isSymbol(vertex.node) ? 0 : 1)) % 2);
  }
  for (const vertex of cells.values()) {
    while (columns.length <= vertex.column) columns.push([]);
    columns[vertex.column]!.push(vertex);
  }

  const names = [...(flow.rows ?? []), ...[...cells.keys()].map(({ row }) => row)];
  const bands = new Map<string | undefined, Band>(names.map((row) => [row, { tracks: [], free: [] }]));
  for (const column of columns) assignTracks(column, ({ node }) => bands.get(node.row)!);

  const lines: Cell[][] = [];
  const bandStarts = new Set<number>();
  for (const { tracks } of bands.values()) {
    bandStarts.add(lines.length);
    for (const track of tracks) {
      for (const cell of track.cells) cell.line = lines.length;
      lines.push(track.cells);
    }
  }
  for (const column of columns) column.sort((a, b) => a.line - b.line);
  noteNeighbours(lines, 'column', 'left', 'right');
  noteNeighbours(columns, 'line', 'above', 'below');
  return { cells, columns, lines, bandStarts };
}

function verticesOf({ nodes, links }: Flow): Map<FlowNode, Vertex> {
  const vertices = new Map<FlowNode, Vertex>();
  for (const node of nodes.filter(({ attachedTo }) => !attachedTo)) {
    const [column, line, left, right, above, below] = [0, 0, 0, 0, 0, 0];
    vertices.set(node, { node, column, line, left, right, above, below, next: [], previous: [], heirs: new Set() });
  }
  for (const { tag, from, to } of links) {
    const source = vertices.get(from.attachedTo ?? from)!;
    const target = vertices.get(to)!;
    source.next.push(target);
    if (tag === 'sequenceFlow' && !from.attachedTo && from.row === to.row) source.heirs.add(target);
  }
  return vertices;
}

/** A depth-first topological order. Links that close a loop are dropped, and `previous` is filled. */
function inFlowOrder(vertices: Vertex[]): Vertex[] {
  const finished = new Set<Vertex>();
  const seen = new Set<Vertex>();
  for (const root of vertices) {
    if (seen.has(root)) continue;
    seen.add(root);
    const path = [{ vertex: root, rest: root.next.values() }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const { vertex } = top;
      const successor = top.rest.next().value;
      if (!successor) {
        vertex.next = vertex.next.filter((next) => finished.has(next));
        for (const heir of vertex.heirs) if (!finished.has(heir)) vertex.heirs.delete(heir);
        for (const next of vertex.next) next.previous.push(vertex);
        finished.add(vertex);
        path.pop();
      } else if (!seen.has(successor)) {
        seen.add(successor);
        path.push({ vertex: successor, rest: successor.next.values() });
      }
    }
  }
  return [...finished].reverse();
}

/** A node continues the track of a predecessor if it can, so that chains are straight. */
function assignTracks(column: Vertex[], bandOf: (vertex: Vertex) => Band): void {
  const endsTrack = (vertex: Vertex): boolean => vertex.track?.cells.at(-1) === vertex;
  const put = (vertex: Vertex, track: Track): void => {
    vertex.track = track;
    track.cells.push(vertex);
  };

  const passed = new Set(column);
  for (const vertex of column) {
    let topmost: Track | undefined;
    for (const before of vertex.previous) {
      if (!before.heirs.delete(vertex) || !endsTrack(before)) continue;
      passed.add(before);
      if (!topmost || before.track!.index < topmost.index) topmost = before.track;
    }
    if (topmost) put(vertex, topmost);
  }
  for (const vertex of column.filter(({ track }) => !track)) {
    const { tracks, free } = bandOf(vertex);
    const track = free.pop() ?? { index: tracks.length, cells: [] };
    tracks[track.index] = track;
    put(vertex, track);
  }

  const freed = [...passed].filter((vertex) => endsTrack(vertex) && vertex.heirs.size === 0);
  for (const vertex of freed) bandOf(vertex).free.push(vertex.track!);
  for (const { free } of new Set(freed.map(bandOf))) free.sort((a, b) => b.index - a.index);
}

function noteNeighbours(
  groups: Cell[][],
  along: 'column' | 'line',
  back: 'left' | 'above',
  on: 'right' | 'below',
): void {
  for (const group of groups) {
    group.forEach((cell, index) => {
      cell[back] = group[index - 1]?.[along] ?? -Infinity;
      cell[on] = group[index + 1]?.[along] ?? Infinity;
    });
  }
}
