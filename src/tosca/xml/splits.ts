/** Winery's target labels, and the tags with which OpenTOSCA declares scaling plans. */
import { type Diagnostics, suggestion } from '../diagnostics.js';
import type { Region, Topology } from '../topology.js';
import { setting, WINERY } from './names.js';
import type { Templates } from './templates.js';
import { attribute, childrenAt, type XmlElement } from './xml-tree.js';

const NO_LABEL = /^(undefined|\*|)$/i;
const SELECTION = /(\w+)\s*\[([^\]]*)\]/g;

/** Labels the nodes, and returns the regions. A faulty tag is only a warning, since deploying does not need it. */
export function readSplits(
  serviceTemplate: XmlElement,
  { nodes }: Templates,
  diagnostics: Diagnostics,
): Pick<Topology, 'regions'> {
  for (const [node, element] of nodes) {
    const name = attribute(element, 'location', WINERY)?.trim() ?? '';
    if (!NO_LABEL.test(name)) node.label = { name, at: element.at };
  }
  const tags = new Map(childrenAt(serviceTemplate, 'Tags', 'Tag').map((tag) => [setting(tag, 'name'), tag]));
  const list = tags.get('scalingplans');
  const known = new Set([...nodes.keys()].map(({ name }) => name));
  const regions = namesIn(setting(list, 'value')).flatMap((name) => {
    const tag = tags.get(name);
    const region = readRegion(name, setting(tag, 'value'), known, (message) =>
      diagnostics.warning('scaling-plan', `The scaling plan "${name}" ${message}`, (tag ?? list)?.at),
    );
    return region ?? [];
  });
  return regions.length > 0 ? { regions } : {};
}

/** The listed relationships are not needed: a copy gets all that its nodes have. */
function readRegion(name: string, value = '', known: Set<string>, warn: (message: string) => void): Region | undefined {
  const [listed, , selections = ''] = value.split(';');
  const nodes = namesIn(listed);
  const strategies = [...selections.matchAll(SELECTION)].map(([, strategy, border]) => ({
    strategy,
    border: namesIn(border),
  }));
  const unknown = [...nodes, ...strategies.flatMap(({ border }) => border)].filter((node) => !known.has(node));
  if (nodes.length === 0) warn('is left out. Give it a tag with the value "NODES;RELATIONSHIPS;FirstInstance[NODE]".');
  for (const node of unknown) warn(`is left out: there is no node "${node}".${suggestion(node, known)}`);
  if (nodes.length === 0 || unknown.length > 0) return undefined;

  const chosen = strategies.filter(({ strategy }) => strategy !== 'FirstInstance');
  for (const { strategy, border } of chosen) {
    if (strategy === 'UserProvided') continue;
    warn(`selects by ${strategy}, which is not supported. It will ask for the instance of ${border.join(', ')}.`);
  }
  return { name, nodes, userProvided: chosen.flatMap(({ border }) => border) };
}

function namesIn(list = ''): string[] {
  return [...new Set(list.split(',').map((name) => name.trim()))].filter(Boolean);
}
