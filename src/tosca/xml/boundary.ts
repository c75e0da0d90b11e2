import { type Diagnostics, suggestion } from '../diagnostics.js';
import { type Expression, literal } from '../expression.js';
import type { Output } from '../topology.js';
import { field } from './aliases.js';
import { demand, setting } from './names.js';
import { hasField } from './stacks.js';
import type { Anchor } from './templates.js';
import { childrenAt, type XmlElement } from './xml-tree.js';

/** Each property mapping becomes an output. As in OpenTOSCA, one that leads nowhere is left out. */
export function readOutputs(
  boundary: XmlElement | undefined,
  anchors: Map<string, Anchor>,
  diagnostics: Diagnostics,
): Output[] {
  const outputs = new Map<string, Output>();
  for (const mapping of childrenAt(boundary, 'Properties', 'PropertyMappings', 'PropertyMapping')) {
    const name = stepsOf(demand(mapping, 'serviceTemplatePropertyRef', diagnostics)).at(-1) ?? '';
    const target = demand(mapping, 'targetPropertyRef', diagnostics);
    const drop = (reason: string) => {
      diagnostics.warning('unresolved-mapping', `The output "${name}" is left out: ${reason}`, mapping.at);
      return undefined;
    };
    const read = (id: string, steps: string[]): Expression | undefined => {
      const anchor = anchors.get(id);
      if (!anchor) return drop(`no node has the id "${id}".${suggestion(id, anchors.keys())}`);
      const { node, capability } = anchor;
      const owner = node.capabilities.find((candidate) => candidate.name === capability) ?? node;
      // The path may begin at the wrapper element.
      const [property = '', ...path] = steps.slice(steps.length > 1 && hasField(owner, steps[1] ?? '') ? 1 : 0);
      if (!hasField(owner, property)) {
        const wanted = steps.at(-1) ?? '';
        return drop(`"${id}" has no property "${wanted}".${suggestion(wanted, Object.keys(owner.properties))}`);
      }
      const value = field({ node: node.name, steps: [] }, property);
      return { ...value, ...(capability && { capability }), path: path.map(literal), at: mapping.at };
    };

    const pieces = /^concat\s*\((.*)\)$/s.exec(target)?.[1];
    const value =
      pieces === undefined ? read(setting(mapping, 'targetObjectRef') ?? '', stepsOf(target)) : concat(pieces, read);
    if (value && outputs.has(name)) drop('an earlier mapping has the same name.');
    else if (value) outputs.set(name, { name, value, at: mapping.at });
  }
  return [...outputs.values()];
}

/** The element names along a simple XPath, whether they are written plainly or with `local-name()`. */
function stepsOf(xpath: string): string[] {
  const steps = xpath.match(/(?:[^/'"]|'[^']*'|"[^"]*")+/g) ?? [];
  return steps
    .filter((step) => step !== 'text()')
    .map((step) => /local-name\(\)\s*=\s*['"]([^'"]*)/.exec(step)?.[1] ?? step.slice(step.indexOf(':') + 1).trim());
}

/** OpenTOSCA's own form, which is not XPath: `concat('http://', Box.Properties.VMIP)`. */
function concat(pieces: string, read: (id: string, steps: string[]) => Expression | undefined): Expression | undefined {
  const args = (pieces.match(/'[^']*'|"[^"]*"|[^,\s]+/g) ?? []).map((piece) => {
    if (/^['"]/.test(piece)) return literal(piece.slice(1, -1));
    const [id = '', property = ''] = piece.split('.Properties.');
    return read(id, [property]);
  });
  return args.every((argument) => argument !== undefined) ? { kind: 'call', name: 'concat', args } : undefined;
}
