import type { JSX } from 'preact';
import { someOf } from '../ui/format.js';
import { Facts } from '../ui/layout.js';
import type { GraphLink, GraphNode } from './layout.js';

const MOST_NAMES = 50;

/** A node's neighbours in words, as a large topology is drawn without lines. */
export function Connections({ id, nodes, links }: { id: string; nodes: GraphNode[]; links: GraphLink[] }): JSX.Element {
  const labels = new Map(nodes.map((node) => [node.id, node.label]));
  const others = (own: keyof GraphLink, other: keyof GraphLink): string =>
    someOf(
      [...new Set(links.filter((link) => link[own] === id).map((link) => labels.get(link[other]) ?? link[other]))],
      MOST_NAMES,
    );
  return (
    <Facts
      title="Connections"
      values={{ Needs: others('source', 'target'), 'Needed by': others('target', 'source') }}
    />
  );
}
