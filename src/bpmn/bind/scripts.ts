import { own } from '../../tosca/value.js';
import { describe, extensions, labelOf, textOf } from '../elements.js';
import { markedFeel, stripFeel } from '../feel.js';
import type { BpmnElement } from '../moddle.js';
import { splitInstance } from '../operation-ref.js';
import type { ModelLink, TaskBinding } from '../plan.js';
import type { BindingContext } from './binding-context.js';
import { nodeNamed } from './data-objects.js';
import { MAX_LABEL_LENGTH, splits } from './operations.js';

const LANGUAGES: Record<string, 'sh' | 'python' | 'feel'> = {
  sh: 'sh',
  shell: 'sh',
  shellscript: 'sh',
  python: 'python',
  python3: 'python',
  feel: 'feel',
};

export function bindScript(task: BpmnElement, links: ModelLink[], context: BindingContext): TaskBinding | undefined {
  const refuse = (code: string, problem: string) => {
    context.file.error(code, `The ${describe(task)} ${problem}`, task);
    return undefined;
  };
  const [zeebe] = extensions(task, 'zeebe:script');
  const source = textOf(zeebe, 'expression') ?? textOf(task, 'script');
  if (source === undefined) return refuse('empty-script', 'has no script. Write it into the task.');

  const format = zeebe ? 'feel' : (textOf(task, 'scriptFormat') ?? (markedFeel(source) === undefined ? '' : 'feel'));
  const language = own(LANGUAGES, format.toLowerCase().replace(/^(text|application)\/(x-)?/, ''));
  if (!language) {
    const problem = format ? `is written in ${format}, which plans do not run` : 'names no language';
    return refuse('unsupported-script', `${problem}. Set its script format to sh, python or feel.`);
  }
  if (language === 'feel') {
    const variable =
      textOf(task, 'resultVariable') ?? textOf(task, 'camunda:resultVariable') ?? textOf(zeebe, 'resultVariable');
    if (variable !== undefined) return { kind: 'feel', expression: stripFeel(source), variable };
    return refuse('no-result-variable', 'computes a value for no variable. Set its result variable.');
  }

  const named = textOf(task, 'node');
  const places = named === undefined ? placesInLabel(labelOf(task)) : [named];
  for (const { target, instance } of places.map(splitInstance)) {
    const node = nodeNamed(target, context.catalog)?.name;
    if (node)
      return {
        kind: 'script',
        node,
        language,
        source: dedented(task),
        ...(instance && { instance: { value: instance } }),
      };
  }
  if (named !== undefined) {
    return refuse('unknown-node', `has nowhere to run. ${context.catalog.unknownNode(splitInstance(named).target)}`);
  }
  const node = nodeOfDataObjects(links);
  if (node !== undefined) return { kind: 'script', node, language, source: dedented(task) };
  return refuse('unbound-task', 'names no single node to run on. End its label with the node, or set tosca:node.');
}

/** `Node`, `Node.anything`, `Node: anything` or `anything Node`, longer names first. */
function placesInLabel(label: string): string[] {
  if (label.length > MAX_LABEL_LENGTH) return [];
  const leading = splits(label, '.:').map(([before]) => before);
  return [label, ...leading.reverse(), ...splits(label, ' ').map(([, after]) => after)];
}

/** A data object that names a whole node says more about the place than one that names an attribute. */
function nodeOfDataObjects(links: ModelLink[]): string | undefined {
  const whole = links.filter(({ attribute }) => attribute === undefined);
  const [node, other] = new Set((whole.length > 0 ? whole : links).map((link) => link.node));
  return other === undefined ? node : undefined;
}

/** Without the indentation that it shares with the XML around it, which Python and here-documents would mind. */
function dedented(task: BpmnElement): string {
  const lines = String(task.script)
    .replace(/^\s*\n/, '')
    .trimEnd()
    .split('\n');
  const indents = lines.filter((line) => line.trim() !== '').map((line) => line.length - line.trimStart().length);
  const shared = indents.reduce((least, indent) => Math.min(least, indent));
  return lines.map((line) => line.slice(shared)).join('\n');
}
