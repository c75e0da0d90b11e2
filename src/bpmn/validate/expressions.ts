import { suggestion } from '../../tosca/diagnostics.js';
import type { Values } from '../../tosca/value.js';
import { attributesOf, unknownAttribute } from '../bind/data-objects.js';
import type { BoundProcess } from '../bind/processes.js';
import { describe } from '../elements.js';
import { type FeelUses, feelUses, nodeCandidates } from '../feel-uses.js';
import type { ExpressionSite } from './expression-sites.js';
import type { Variables } from './variables.js';

const keysOnly = (names: string[]): Values => Object.fromEntries(names.map((name) => [name, null]));

/** Checks the syntax and the names of each expression, and notes in the plan which nodes it reads. */
export function checkExpressions(sites: ExpressionSite[], process: BoundProcess, variables: Variables): void {
  // Only names with more than letters and digits change how an expression parses.
  const compound = (names: string[]) => names.filter((name) => /\W/.test(name));
  const everywhere = compound(variables.namesAt(process.element));
  const parsed = new Map<string, FeelUses>();
  for (const site of sites) {
    const { expression, element, locals } = site;
    const near = compound([...locals, ...variables.localsAt(element)]);
    const names = [...everywhere, ...near].filter((name) => expression.includes(name));
    const key = [expression, ...names].join('\0');
    const uses =
      parsed.get(key) ?? feelUses(expression, { ...keysOnly(names), nodes: nodesNamed(expression, process) });
    parsed.set(key, uses);
    const subject = `The expression "${expression.slice(0, 200)}" of the ${describe(element)}`;
    if (uses.problem === undefined) {
      checkNames(uses, site, subject, process, variables);
      checkReads(uses, site, subject, process);
    } else {
      process.file.error('bad-expression', `${subject} is not valid FEEL: ${uses.problem}.`, element);
    }
  }
}

function nodesNamed(expression: string, { catalog }: BoundProcess): Values {
  const nodes = nodeCandidates(expression).flatMap((name) => catalog.node(name) ?? []);
  return Object.fromEntries(nodes.map((node) => [node.name, keysOnly(attributesOf(node))]));
}

function checkNames(
  uses: FeelUses,
  site: ExpressionSite,
  subject: string,
  process: BoundProcess,
  variables: Variables,
) {
  const { element, phase, locals, open } = site;
  if (open === 'anything') return;
  for (const { name, uncertain } of uses.names) {
    if (uncertain || locals.includes(name) || variables.has(name, element, phase)) continue;
    if (open === 'operation') {
      const problem = `reads "${name}", which is no variable and no declared output of the operation`;
      process.file.warning('unknown-output', `${subject} ${problem}.${suggestion(name, locals)}`, element);
    } else if (variables.isAssigned(name)) {
      const problem = `reads "${name}" before anything has set it. Set it earlier, or make it an input with a default.`;
      process.file.error('unset-variable', `${subject} ${problem}`, element);
    } else {
      const hint = process.catalog.node(name)
        ? ` Write "nodes.${name}" to read the node.`
        : variables.suggest(name, element, locals) || ' Declare it as an input of the plan.';
      process.file.error('unknown-variable', `${subject} reads the unknown variable "${name}".${hint}`, element);
    }
  }
}

function checkReads({ reads }: FeelUses, site: ExpressionSite, subject: string, process: BoundProcess) {
  const { file, catalog, plan } = process;
  const read = new Set<string>();
  for (const { node: name, attribute } of reads) {
    if (name === undefined) {
      for (const node of catalog.nodes) read.add(node.name);
      continue;
    }
    read.add(name);
    const node = catalog.node(name);
    const problem = node && attribute !== undefined ? unknownAttribute(node, attribute) : undefined;
    if (!node) file.error('unknown-node', `${subject} cannot be evaluated. ${catalog.unknownNode(name)}`, site.element);
    else if (problem) file.error('unknown-attribute', `${subject} cannot be evaluated. ${problem}`, site.element);
  }
  if (reads.length > 0) plan.nodesRead.set(site.expression, [...read]);
}
