import type { Position } from './diagnostics.js';
import type { Value } from './value.js';

/** A value that may depend on inputs or on the running application. Plain JSON. */
export type Expression =
  | { kind: 'value'; value: Value }
  | { kind: 'list'; items: Expression[] }
  | { kind: 'map'; entries: [Expression, Expression][] }
  /** A pure function by its TOSCA name, such as `concat`; `first_of` gives its first argument that is not null. */
  | { kind: 'call'; name: string; args: Expression[]; scale?: Scale; at?: Position }
  | { kind: 'input'; name: string; path: Expression[]; at?: Position }
  /**
   * A field of the node or relationship `of`. `live` prefers the run-time value to the declared one.
   * With `downStack`, the nearest of that node and its hosts that has one of `names`; else `names` has one entry.
   */
  | {
      kind: 'field';
      of: Entity;
      capability?: string;
      names: string[];
      path: Expression[];
      live: boolean;
      downStack?: boolean;
      at?: Position;
    }
  | { kind: 'operation-output'; of: Entity; interface: string; operation: string; name: string; at?: Position }
  | { kind: 'artifact'; of: Entity; name: string; location?: string; at?: Position };

/** A way through the instance graph, from `self` or from a named node. */
export interface Entity {
  node?: string;
  /** Of the node's instance. */
  index?: Index;
  steps: EntityStep[];
}

export type EntityStep =
  | { to: 'source' | 'target' | 'host' }
  /** From a node to its relationship for a requirement. */
  | { to: 'relationship'; requirement: string; index?: Index }
  /** From a node to a relationship that ends at a capability of it. */
  | { to: 'incoming'; capability: string; index?: Index };

/** Picks one of several, from 0. With `all`, the expression gives a list. */
export type Index = Expression | 'all';

/** How values compare, where their JSON type does not tell. */
export interface Scale {
  /** `version`, `timestamp`, `scalar-unit.size`... */
  primitive?: string;
  /** The multipliers of a TOSCA 2.0 scalar type, by unit. */
  units?: Record<string, number>;
}

export function literal(value: Value): Expression {
  return { kind: 'value', value };
}
