import type { Diagnostics } from '../../tosca/diagnostics.js';
import { feelin } from '../feel.js';
import type { Mapping, PlanValue } from '../plan.js';
import { attributeFeel, feelLiteral } from '../write/data.js';
import { Ids } from '../write/flow.js';
import type { XmlElement } from '../write/xml.js';
import { titleOf, type WineryElement, type WineryParameter } from './winery-elements.js';

const isFeelName = (name: string): boolean => /^[a-z_]\w*$/i.test(name);

/** Node names may contain dots, so the attribute is what follows the last. */
const splitAttribute = (value: string): string[] | undefined => /^(.+)\.([^.]+)$/.exec(value)?.slice(1);

const operators: Record<string, string> = { '==': '=', '&&': ' and ', '||': ' or ' };

/** Turns Winery's parameters and conditions into variables and FEEL. */
export class WineryData {
  /** By Winery's `Element.Parameter`. Null if several elements share that name. */
  readonly #variables = new Map<string, string | null>();
  readonly #outputs = new Map<WineryElement, { output: string; variable: string }[]>();
  readonly #nodes = new Set<string>();

  constructor(
    elements: WineryElement[],
    private readonly diagnostics: Diagnostics,
  ) {
    const planInputs = elements.filter(({ type }) => type === 'StartEvent').flatMap(({ output }) => output);
    const names = new Ids(planInputs.map(([name]) => name));
    for (const element of elements) {
      this.#nodes.add(element.node_template);
      const outputs = element.output.map(([output]) => {
        const isInput = element.type === 'StartEvent';
        const variable =
          isInput && isFeelName(output) ? output : names.from(isInput ? output : `${element.name} ${output}`);
        const key = `${element.name}.${output}`;
        this.#variables.set(key, this.#variables.has(key) ? null : variable);
        return { output, variable };
      });
      this.#outputs.set(element, outputs);
    }
  }

  /** The start event's outputs. */
  planInputs(start: WineryElement): XmlElement[] {
    return start.output.map(([name, { type, value }], index) => {
      const { variable } = this.#outputs.get(start)![index]!;
      if (variable !== name) this.#warn(start, `The input "${name}" is now "${variable}", a name that FEEL can read.`);
      const isFixed = type === 'string' && value !== '';
      if (!isFixed && value !== '' && value !== `${start.name}.${name}`) {
        this.#warn(start, `The input "${name}" loses its ${type} value "${value}". Give it when you run the plan.`);
      }
      return {
        tag: 'tosca:input',
        attributes: { name: variable, type: 'string', default: isFixed ? value : undefined },
      };
    });
  }

  inputs(element: WineryElement): Mapping[] {
    return element.input.flatMap(([name, parameter]) => {
      const from = this.#valueOf(element, name, parameter);
      return from ? [{ name, from }] : [];
    });
  }

  /** Each output of a task sets a variable. `writes` are those that also go to a `Node.attribute`. */
  outputs(task: WineryElement): { mappings: Mapping[]; writes: string[] } {
    const writes: string[] = [];
    for (const [name, { type, value }] of task.output) {
      if (type === 'topology' && splitAttribute(value)?.[1] === name) writes.push(value);
      else if (value !== '') {
        const remedy = "To store it, map the output to an attribute in the operation's definition.";
        this.#warn(task, `The output "${name}" of ${titleOf(task)} only sets a variable, not "${value}". ${remedy}`);
      }
    }
    const mappings = this.#outputs.get(task)!.map(({ output, variable }) => {
      if (!isFeelName(output)) this.#warn(task, `FEEL may not read "${output}" as one name. Check its mapping.`);
      return { name: variable, from: { feel: output } };
    });
    return { mappings, writes };
  }

  /** Winery passes conditions on as free text. Its references, quotes and C-style operators are translated. */
  condition(element: WineryElement, text: string): string {
    const tokens = /"([^"]*)"|'([^']*)'|==|&&|\|\||\$?([a-z_][\w.]*)/gi;
    const feel = text.trim().replace(tokens, (token, double?: string, single?: string, name?: string) => {
      if (name === undefined) return operators[token] ?? feelLiteral(double ?? single ?? '');
      return this.#variables.get(name) ?? name;
    });
    const subject = `The condition "${text}" of ${titleOf(element)}`;
    try {
      const known = Object.fromEntries([...this.#variables.values(), 'nodes'].map((name) => [name, '']));
      const unknown = feelin()
        .evaluate(feel, known)
        .warnings.some(({ type }) => /^NO_(VARIABLE|FUNCTION)/.test(type));
      if (unknown) this.#warn(element, `${subject} uses a name that the plan does not have. Correct it in a modeler.`);
    } catch {
      this.#warn(element, `${subject} is not FEEL. Rewrite it in a modeler before you run the plan.`);
    }
    return feel;
  }

  #valueOf(element: WineryElement, name: string, { type, value }: WineryParameter): PlanValue | undefined {
    const subject = `"${name}" of ${titleOf(element)}`;
    if (type === 'string') return { value };
    if (type === 'concat')
      return {
        feel: value
          .split(',')
          .map((piece) => this.#piece(element, piece))
          .join(' + '),
      };
    if (type === 'plan' || type === 'topology') {
      const [node, attribute] = (type === 'topology' && splitAttribute(value)) || [];
      const feel = node && attribute ? attributeFeel(node, attribute) : this.#variables.get(value);
      if (feel) return { feel };
      const form = type === 'plan' ? 'Element.Parameter, the output of exactly one element' : 'Node.Property';
      this.diagnostics.error('unknown-reference', `${subject} refers to "${value}". Write ${form}.`, element.at);
      return undefined;
    }
    const reason = type.endsWith('_artifact') ? "an operation's artifacts come from the CSAR" : 'that type is unknown';
    this.#warn(element, `${subject} (${type} "${value}") is left out: ${reason}.`);
    return undefined;
  }

  /** Winery does not mark which pieces of a `concat` are references. */
  #piece(element: WineryElement, piece: string): string {
    const variable = this.#variables.get(piece);
    if (variable) return `string(${variable})`;
    const [node, attribute] = splitAttribute(piece) ?? [];
    if (!node || !attribute) return feelLiteral(piece);
    if (!this.#nodes.has(node)) {
      if (!/^[a-z_][\w.-]*$/i.test(piece)) return feelLiteral(piece);
      this.#warn(
        element,
        `"${piece}" is read as an attribute of the node "${node}". If it is text, put it in quotes in the BPMN.`,
      );
    }
    return `string(${attributeFeel(node, attribute)})`;
  }

  #warn({ at }: WineryElement, message: string): void {
    this.diagnostics.warning('not-converted', message, at);
  }
}
