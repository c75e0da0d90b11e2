import { fold } from '../bpmn/catalog.js';
import type { RunOutcome } from './contract.js';
import { graphOf } from './graph.js';
import type { Tokens } from './tokens.js';
import type { Listener } from './waits.js';

/** A process does not stay for a timer that is further off. */
const LONGEST_STAY_MS = 10 * 60_000;

/** How a run ends when no call is in flight. Undefined if it should stay for a timer. */
export function idleOutcome(tokens: Tokens): RunOutcome | undefined {
  if (tokens.outputs) return { status: 'done', outputs: tokens.outputs };
  const listeners = tokens.waits.all;
  const canMove = ({ passive, kind, place }: Listener) => !passive || (kind === 'timer' && place.node.interrupts);
  if (!listeners.some(canMove)) {
    const failures = tokens.stuckJoins;
    if (failures.length > 0) return { status: 'failed', failures };
  }
  const soon = Date.now() + LONGEST_STAY_MS;
  const stays = listeners.some(({ due }) => due !== undefined && due <= soon) && !listeners.some(needsAnswer);
  return stays ? undefined : { status: 'waiting', waits: tokens.waits.list };
}

function needsAnswer({ kind, name, passive, place }: Listener): boolean {
  if (passive || kind === 'timer') return false;
  return kind === 'approval' || !graphOf(place.process.plan).thrown.has(fold(name));
}
