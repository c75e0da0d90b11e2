import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { moveByArrows } from '../ui/arrow-keys.js';
import { Empty, toneOf } from '../ui/feedback.js';
import { clipped, shortType } from '../ui/format.js';
import { useFilter } from '../ui/long-lists.js';
import { type GraphLink, type GraphNode, layOutTopology, type Picture, ROW } from './layout.js';

interface Props {
  nodes: GraphNode[];
  links: GraphLink[];
  selected?: string;
  onSelect: (id: string) => void;
}

/** The picture shrinks to fit down to this scale, and then scrolls. */
const SMALLEST = 0.7;
/** One that is taller scrolls in any case. It keeps its size, and is drawn as it comes near. */
const TALL = 1400;
/** One that is wider keeps its size too. */
const WIDE = 2400;

export function TopologyGraph(props: Props): JSX.Element {
  const [matching, filter] = useFilter(props.nodes, 'nodes', ({ label, type, state, location }) =>
    [label, shortType(type), state, location].join(' '),
  );
  const { links } = props;
  const nodes = withHosts(matching, props.nodes);
  const shape = JSON.stringify([nodes.map(({ id, host, location }) => [id, host, location]), links]);
  const picture = useMemo(() => layOutTopology(nodes, links), [shape]);
  return (
    <>
      {(filter || picture.hasHiddenLinks) && (
        <div class="row spread above-picture">
          {filter}
          {picture.hasHiddenLinks && (
            <small>There are too many connections to draw. Select a node to list its own.</small>
          )}
        </div>
      )}
      <Stacks {...props} nodes={nodes} picture={picture} />
    </>
  );
}

function withHosts(some: GraphNode[], all: GraphNode[]): GraphNode[] {
  const hosts = new Map(all.map(({ id, host }) => [id, host]));
  const kept = new Set<string | undefined>(some.map(({ id }) => id));
  for (const id of kept) if (id !== undefined) kept.add(hosts.get(id));
  return all.filter(({ id }) => kept.has(id));
}

function Stacks({ nodes, picture, selected, onSelect }: Props & { picture: Picture }): JSX.Element {
  const [seenTo, setSeenTo] = useState(0);
  if (nodes.length === 0) return <Empty title="There are no nodes" />;
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const { width, height } = picture;
  const minWidth = width > WIDE ? width : width * SMALLEST;
  const size =
    height > TALL
      ? { minWidth, maxWidth: width, maxHeight: 'none' }
      : { minWidth, maxWidth: width * 1.15, minHeight: (height * minWidth) / width };
  const noteScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }): void => {
    const bottom = (height * (box.scrollTop + box.clientHeight)) / box.scrollHeight;
    if (bottom > seenTo) setSeenTo(bottom + TALL / 2);
  };
  const stacks = picture.stacks
    .filter(({ y }) => y < seenTo + 2 * TALL)
    .map((stack) => ({ ...stack, drawn: stack.rows.slice(0, Math.ceil((seenTo + 2 * TALL - stack.y) / ROW.height)) }));
  const tabStop = stacks.some(({ drawn }) => drawn.includes(selected!)) ? selected : stacks[0]?.rows[0];
  return (
    <div class="topology" onScroll={noteScroll}>
      <svg viewBox={`0 0 ${width} ${height}`} style={size} role="group" aria-label="Topology" onKeyDown={moveByArrows}>
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {picture.locations.map(({ name, ...box }) => (
          <g class="location">
            <rect {...box} rx="12" />
            <text x={box.x + 14} y={box.y + 20}>
              {clipped(name, 26)}
            </text>
          </g>
        ))}
        {picture.links.map((link) => (
          <path class={[link.source, link.target].includes(selected!) ? 'link near' : 'link'} d={curve(link)} />
        ))}
        {stacks.map(({ x, y, rows, drawn, ...stack }) => (
          <g key={stack.id} transform={`translate(${x} ${y})`}>
            <rect class="hosting" width={stack.width} height={stack.height} rx="8" />
            {drawn.map((id, row) => (
              <Row
                node={byId.get(id)!}
                row={row}
                host={byId.get(id)!.host === rows[row + 1] ? undefined : byId.get(byId.get(id)!.host!)}
                isSelected={id === selected}
                isTabStop={id === tabStop}
                onSelect={() => onSelect(id)}
              />
            ))}
          </g>
        ))}
      </svg>
    </div>
  );
}

/** `host` is given where it is not the row below. */
function Row(props: {
  node: GraphNode;
  host?: GraphNode;
  row: number;
  isSelected: boolean;
  isTabStop: boolean;
  onSelect: () => void;
}): JSX.Element {
  const { label, type, state } = props.node;
  const detail = props.host ? `on ${props.host.label}` : shortType(type);
  return (
    <g
      class={`node ${state ? toneOf(state) : 'plain'}`}
      transform={`translate(0 ${props.row * ROW.height})`}
      role="button"
      tabindex={props.isTabStop ? 0 : -1}
      aria-label={state ? `${label}, ${state}` : label}
      aria-pressed={props.isSelected}
      onClick={props.onSelect}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' && event.key !== ' ') return;
        event.preventDefault();
        props.onSelect();
      }}
    >
      <title>{`${label}\n${type}`}</title>
      <rect x="3" y="3" width={ROW.width - 6} height={ROW.height - 6} rx="6" />
      <circle cx="17" cy="22" r="4" />
      <text x="30" y="20">
        {clipped(label, 22)}
      </text>
      <text class="detail" x="30" y="34">
        {state ? `${clipped(detail, 14)} · ${state}` : clipped(detail, 26)}
      </text>
    </g>
  );
}

function curve({ from, via, to }: Picture['links'][number]): string {
  const way = to.x < from.x ? -1 : 1;
  const half = (way * ROW.width) / 2;
  const stops = [from, ...via.flatMap(({ x, y }) => [x - half, x + half].map((edge) => ({ x: edge, y }))), to];
  const pieces = stops.slice(1).map(({ x, y }, index) => {
    const before = stops[index]!;
    const bend = way * Math.max(30, Math.abs(x - before.x) / 2);
    return `C${before.x + bend} ${before.y} ${x - bend} ${y} ${x} ${y}`;
  });
  return `M${from.x} ${from.y}${pieces.join('')}`;
}
