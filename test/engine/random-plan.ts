import fc from 'fast-check';
import {
  approval,
  boundary,
  catchEvent,
  compensation,
  compute,
  definitions,
  element,
  end,
  error,
  flow,
  gateway,
  path,
  process,
  start,
  subProcess,
  task,
  throwEvent,
  timer,
  times,
  undoable,
} from './drawing.js';

/** A plan as nested blocks, each with one way in and one way out. */
export interface Block {
  kind: string;
  parts: Block[];
  /** Chooses branches, or the number of turns. */
  dice: number;
  id?: string;
}

export function blocks(leaves: string[], depth = 4): fc.Arbitrary<Block> {
  const dice = fc.nat(20);
  const leaf = fc.record({ kind: fc.constantFrom(...leaves), parts: fc.constant([]), dice });
  if (depth === 0) return leaf;
  const inner = blocks(leaves, depth - 1);
  const several = fc.constantFrom('sequence', 'parallel', 'exclusive', 'inclusive');
  const single = fc.constantFrom('subProcess', 'call', 'inTurn', 'atOnce', 'loop');
  return fc.oneof(
    leaf,
    {
      weight: 3,
      arbitrary: fc.record({ kind: several, parts: fc.array(inner, { minLength: 2, maxLength: 3 }), dice }),
    },
    { weight: 2, arbitrary: fc.record({ kind: single, parts: fc.tuple(inner), dice }) },
  );
}

export function named(block: Block, id = 'b'): Block {
  return { ...block, id, parts: block.parts.map((part, index) => named(part, `${id}${index}`)) };
}

const turns = ({ dice }: Block) => 1 + (dice % 2);

function isTaken({ kind, dice, parts }: Block, index: number) {
  if (kind === 'exclusive') return index === dice % parts.length;
  return kind !== 'inclusive' || (((1 + (dice % (2 ** parts.length - 1))) >> index) & 1) === 1;
}

export function draw(root: Block): string {
  const called: string[] = [];
  const enclosed = (block: Block) => {
    const { xml, first, last } = drawBlock(block);
    return (
      start(`${block.id}_in`) +
      xml +
      flow(`${block.id}_in`, first) +
      end(`${block.id}_end`) +
      flow(last, `${block.id}_end`)
    );
  };

  function drawBlock(block: Block): { xml: string; first: string; last: string } {
    const { kind, id, parts } = block;
    const alone = (xml: string) => ({ xml, first: id, last: id });
    const last = `${id}_out`;
    switch (kind) {
      case 'task':
        return alone(task(id));
      case 'nothing':
        return alone(gateway('exclusive', id));
      case 'timer':
        return alone(catchEvent(id, timer('P1D')));
      case 'approval':
        return alone(approval(id));
      case 'caught': {
        const [risky, oops, handler] = [`${id}_fails`, `${id}_oops`, `${id}_handler`];
        const xml = task(risky) + boundary(oops, risky, error('expected')) + task(handler) + gateway('exclusive', last);
        return { xml: xml + path(risky, last) + path(oops, handler, last), first: risky, last };
      }
      case 'compensated': {
        const [from, a, b] = [`${id}_from`, `${id}_a`, `${id}_b`];
        const undo = throwEvent(last, compensation());
        return alone(
          subProcess(id, start(from), task(a), task(b), undo, path(from, a, b, last), undoable(a), undoable(b)),
        );
      }
      case 'subProcess':
        return alone(subProcess(id, enclosed(parts[0])));
      case 'inTurn':
      case 'atOnce':
        return alone(subProcess(id, times(String(turns(block)), kind === 'inTurn'), enclosed(parts[0])));
      case 'call':
        called.push(process(`${id}_plan`, enclosed(parts[0])));
        return alone(element('callActivity', id, { calledElement: `${id}_plan` }));
      case 'loop': {
        const [body, reset, count] = [drawBlock(parts[0]), `${id}_reset`, `${id}_count`];
        const [merge, again, name] = [`${id}_merge`, `${id}_again`, `turn_${id}`];
        const xml = [
          compute(reset, name, '0'),
          compute(count, name, `${name} + 1`),
          gateway('exclusive', merge),
          gateway('exclusive', last),
          gateway('exclusive', again, `${again}-${last}`),
          body.xml,
          path(reset, merge, body.first),
          path(body.last, count, again, last),
          flow(again, merge, `${name} < ${turns(block)}`),
        ];
        return { xml: xml.join(''), first: reset, last };
      }
    }
    const drawn = parts.map(drawBlock);
    const inside = drawn.map(({ xml }) => xml).join('');
    if (kind === 'sequence') {
      const flows = drawn.slice(1).map(({ first }, index) => flow(drawn[index].last, first));
      return { xml: inside + flows.join(''), first: drawn[0].first, last: drawn.at(-1).last };
    }
    const condition = (index: number) => (kind === 'parallel' ? undefined : isTaken(block, index) ? '2 > 1' : '1 > 2');
    const flows = drawn.map((part, index) => flow(id, part.first, condition(index)) + flow(part.last, last));
    return { xml: gateway(kind, id) + gateway(kind, last) + inside + flows.join(''), first: id, last };
  }

  return definitions(process('plan', enclosed(root)), ...called);
}

/**
 * What a plan means, told by its blocks alone: it knows of no flow, gateway or token.
 * `call` resolves when the task with that id has ended.
 */
export async function interpret(block: Block, call: (id: string) => Promise<void>): Promise<void> {
  const { kind, id, parts } = block;
  const steps = {
    task: [id],
    caught: [`${id}_fails`, `${id}_handler`],
    compensated: [`${id}_a`, `${id}_b`, `undo_${id}_b`, `undo_${id}_a`],
  };
  for (const step of steps[kind] ?? []) await call(step);
  const repeated = ['inTurn', 'atOnce', 'loop'].includes(kind);
  const taken = repeated ? Array(turns(block)).fill(parts[0]) : parts.filter((_part, index) => isTaken(block, index));
  if (['parallel', 'inclusive', 'atOnce'].includes(kind)) await Promise.all(taken.map((part) => interpret(part, call)));
  else for (const part of taken) await interpret(part, call);
}
