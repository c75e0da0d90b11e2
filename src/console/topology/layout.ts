/** Lays a topology out as hosting stacks, left to right along their connections, grouped by location. */
import { graphlib, layout } from '@dagrejs/dagre';
import type { Box, Point } from '../../bpmn/write/route.js';

export const ROW = { width: 196, height: 44 };
const GAP = 28;
/** Beyond this, dagre takes seconds and the lines say nothing, so the stacks go in a grid. */
const MOST_TO_RANK = 300;
/** Nor do they say anything in a tangle, which has more than this many, and more than four for each stack. */
const MOST_UNTANGLED = 60;

export interface GraphNode {
  id: string;
  label: string;
  type: string;
  host?: string;
  location?: string;
  state?: string;
}

export interface GraphLink {
  source: string;
  target: string;
}

/** `rows` are ids from the top guest down to the host. */
export interface Stack extends Box {
  id: string;
  rows: string[];
  location?: string;
}

export interface Picture {
  width: number;
  height: number;
  stacks: Stack[];
  locations: (Box & { name: string })[];
  /** `via` leads around the stacks between the two. A link that closes a cycle leads to the left. */
  links: (GraphLink & { from: Point; via: Point[]; to: Point })[];
  hasHiddenLinks: boolean;
}

function stacksOf(nodes: GraphNode[]): Stack[] {
  const ids = new Set(nodes.map(({ id }) => id));
  const guests = Map.groupBy(nodes, ({ host }) => (host !== undefined && ids.has(host) ? host : undefined));
  return (guests.get(undefined) ?? []).map((bottom, index) => {
    const members: GraphNode[] = [];
    for (const open = [bottom]; open.length > 0; ) {
      members.push(open.pop()!);
      open.push(...(guests.get(members.at(-1)!.id) ?? []));
    }
    const rows = members.map(({ id }) => id).reverse();
    const location = members.find((one) => one.location)?.location;
    return { id: `stack ${index}`, rows, location, x: 0, y: 0, width: ROW.width, height: rows.length * ROW.height };
  });
}

export function layOutTopology(nodes: GraphNode[], allLinks: GraphLink[]): Picture {
  const stacks = stacksOf(nodes);
  const places = new Map(stacks.flatMap((stack) => stack.rows.map((id, row) => [id, { stack, row }])));
  const links = allLinks.filter(({ source, target }) => {
    const [from, to] = [places.get(source), places.get(target)];
    return from && to && from.stack !== to.stack;
  });
  const isTangle = links.length > Math.max(MOST_UNTANGLED, 4 * stacks.length);
  const isRanked = links.length > 0 && !isTangle && stacks.length + links.length <= MOST_TO_RANK;
  const groups = Map.groupBy(stacks, ({ location }) => location);
  const idOf = (node: string): string => places.get(node)!.stack.id;
  const edges = links.map(({ source, target }) => ({ v: idOf(source), w: idOf(target) }));
  const routes = isRanked ? rank(groups, edges) : arrangeInGrid(groups);

  const port = (node: string, side: 0 | 1): Point => {
    const { stack, row } = places.get(node)!;
    return { x: stack.x + side * ROW.width, y: stack.y + (row + 0.5) * ROW.height };
  };
  const locations = [...groups].flatMap(([name, members]) => (name ? [{ name, ...around(members) }] : []));
  const bends = routes.flat().map((point) => ({ ...point, width: 0, height: 0 }));
  const whole = around([...stacks, ...locations, ...bends]);
  return {
    width: whole.x + whole.width,
    height: whole.y + whole.height,
    stacks,
    locations,
    links: routes.map((via, index) => {
      const link = links[index]!;
      const leadsLeft = port(link.target, 0).x < port(link.source, 0).x;
      return { ...link, from: port(link.source, leadsLeft ? 0 : 1), via, to: port(link.target, leadsLeft ? 1 : 0) };
    }),
    hasHiddenLinks: links.length > routes.length,
  };
}

function rank(groups: Map<string | undefined, Stack[]>, edges: { v: string; w: string }[]): Point[][] {
  const graph = new graphlib.Graph({ compound: true });
  graph.setGraph({
    rankdir: 'LR',
    nodesep: 26,
    edgesep: 26,
    ranksep: groups.has(undefined) && groups.size === 1 ? 84 : 48,
    marginx: GAP,
    marginy: GAP,
  });
  for (const [location, members] of groups) {
    if (location) graph.setNode(`location ${location}`, {});
    for (const stack of members) {
      graph.setNode(stack.id, stack);
      if (location) graph.setParent(stack.id, `location ${location}`);
    }
  }
  for (const edge of edges) graph.setEdge(edge, {});
  layout(graph);
  const stacks = [...groups.values()].flat();
  const columns = new Set(stacks.map(({ x }) => x));
  for (const stack of stacks) Object.assign(stack, { x: stack.x - stack.width / 2, y: stack.y - stack.height / 2 });
  return edges.map((edge) => (graph.edge(edge).points as Point[]).filter(({ x }) => columns.has(x)));
}

function arrangeInGrid(groups: Map<string | undefined, Stack[]>): [] {
  let top = 2 * GAP;
  for (const members of groups.values()) {
    for (let first = 0; first < members.length; first += 4) {
      const line = members.slice(first, first + 4);
      line.forEach((stack, column) => Object.assign(stack, { x: 2 * GAP + column * (ROW.width + GAP), y: top }));
      top += Math.max(...line.map(({ height }) => height)) + GAP;
    }
    top += 1.5 * GAP;
  }
  return [];
}

/** With room for a name above. */
function around(boxes: Box[]): Box {
  const x = Math.min(...boxes.map((box) => box.x)) - 14;
  const y = Math.min(...boxes.map((box) => box.y)) - 30;
  const width = Math.max(...boxes.map((box) => box.x + box.width)) + 14 - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) + 14 - y };
}
