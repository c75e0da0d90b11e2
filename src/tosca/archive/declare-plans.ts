/** Declares plans in a definitions file by inserting text, so that all else in it stays as it was written. */
import { posix } from 'node:path';
import { dump } from 'js-yaml';
import { SaxesParser } from 'saxes';
import xmlbuilder from 'xmlbuilder';
import { Diagnostics } from '../diagnostics.js';
import type { ShippedPlan } from '../topology.js';
import { TOSCA } from '../xml/names.js';
import { defaultGrammar } from '../yaml/grammar.js';
import { parseYaml } from '../yaml/parse-yaml.js';
import { child } from '../yaml/shape.js';
import { positionOf, type YamlNode } from '../yaml/tree.js';

export type DeclaredPlan = Pick<ShippedPlan, 'name' | 'kind' | 'file'>;

const BPMN = 'http://www.omg.org/spec/BPMN/20100524/MODEL';

export function declareInYaml(text: string, entry: string, plans: DeclaredPlan[]): string {
  const root = parseYaml(text, { path: entry, diagnostics: new Diagnostics(), grammar: defaultGrammar });
  const topology = (child(root, 'topology_template') ?? child(root, 'service_template')) as YamlNode;
  const existing = topology.kind === 'map' ? topology.entries.get('workflows') : undefined;
  const workflows = Object.fromEntries(
    plans.map(({ name, file }) => [name, { implementation: posix.relative(posix.dirname(entry), file) }]),
  );
  const [holder, added] = existing ? [existing, workflows] : [topology, { workflows }];

  // The reader's offsets may be into a re-indented text, so lines and columns are used.
  const lines = text.split(/(?<=\n)/);
  const placeOf = (offset: number) => {
    const { line = 1, column = 1 } = positionOf({ ...holder, offset, keyOffset: offset });
    return { line, indent: column - 1, offset: lines.slice(0, line - 1).join('').length + column - 1 };
  };
  const [key, start] = [placeOf(holder.keyOffset), placeOf(holder.offset)];
  if (holder.kind === 'map' && text[start.offset] === '{') {
    return insert(text, start.offset + 1, JSON.stringify(added).slice(1, -1) + (holder.entries.size > 0 ? ',' : ''));
  }
  const indent = holder.kind === 'map' ? lines[start.line - 1]!.search(/\S/) : key.indent + 2;
  const endOfKeyLine = lines.slice(0, key.line).join('').trimEnd().length;
  return insert(text, endOfKeyLine, indented(dump(added, { lineWidth: -1 }), ' '.repeat(indent)));
}

export function declareInXml(text: string, entry: string, plans: DeclaredPlan[]): string {
  const { offset, hasPlans, namespace } = placeForPlans(text);
  const elements = plans.map(({ name, kind, file }) => ({
    ...(hasPlans && { '@xmlns': namespace }),
    '@id': `${name}-plan`,
    '@name': name,
    '@planType': `${TOSCA}/PlanTypes/${kind === 'build' ? 'BuildPlan' : 'ManagementPlan'}`,
    '@planLanguage': BPMN,
    PlanModelReference: { '@reference': encodeURI(posix.relative(posix.dirname(entry), file)) },
  }));
  const roots = hasPlans ? elements.map((Plan) => ({ Plan })) : [{ Plans: { '@xmlns': namespace, Plan: elements } }];
  const written = roots.map((root) => xmlbuilder.create(root, { headless: true }).end({ pretty: true })).join('\n');
  const indent = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset - 1) + 1))?.[0] ?? '';
  return insert(text, offset, indented(written, indent));
}

/** Behind the start tag of the main service template's `Plans`, else behind its topology. */
function placeForPlans(text: string): { offset: number; hasPlans: boolean; namespace: string } {
  const parser = new SaxesParser({ xmlns: true });
  const places: { offset: number; hasPlans: boolean; namespace: string; isMain: boolean }[] = [];
  const open: string[] = [];
  const isInService = (): boolean => open.length === 2 && open[1] === 'ServiceTemplate';
  parser.on('opentag', ({ local, uri, attributes, isSelfClosing }) => {
    if (local === 'ServiceTemplate' && open.length === 1) {
      places.push({ offset: 0, hasPlans: false, namespace: uri, isMain: !attributes.substitutableNodeType?.value });
    }
    if (local === 'Plans' && !isSelfClosing && isInService()) {
      Object.assign(places.at(-1)!, { offset: parser.position, hasPlans: true });
    }
    open.push(local);
  });
  parser.on('closetag', ({ local }) => {
    open.pop();
    if (local === 'TopologyTemplate' && isInService()) places.at(-1)!.offset ||= parser.position;
  });
  parser.write(text).close();
  return places.find(({ isMain }) => isMain) ?? places[0]!;
}

/** Each line on a new line. */
function indented(block: string, indent: string): string {
  return block.trimEnd().replace(/^/gm, indent).replace(/^/, '\n');
}

function insert(text: string, offset: number, added: string): string {
  return text.slice(0, offset) + (text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added) + text.slice(offset);
}
