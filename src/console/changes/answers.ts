/** What the user has entered for a change, and the request that it makes. */
import type { ChangeRequest, Subject } from '../api/types.js';
import { parsePairs } from '../ui/fields.js';
import type { ChangeKind } from './change-kinds.js';

export interface Answers {
  name?: string;
  csar?: string;
  /** Empty: where the CSAR says. */
  location?: string;
  placements?: Record<string, string>;
  node?: string;
  instance?: string;
  count?: string;
  operation?: string;
  stopFirst?: boolean;
  /** Declared inputs, as typed. */
  inputs?: Record<string, string>;
  pairs?: string;
  discardData?: string[];
  allowLocal?: boolean;
  force?: boolean;
}

type Plan = ChangeRequest['plan'];

function filled(texts: Record<string, string> = {}): Record<string, string> | undefined {
  const entries = Object.entries(texts).filter(([, text]) => text !== '');
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Gives a text instead if something has yet to be chosen. */
export function requestFor(kind: ChangeKind, { id }: Subject, answers: Answers, plan: Plan): ChangeRequest | string {
  const { name, csar, location, node, instance, count, operation, discardData, allowLocal, force } = answers;
  const inputTexts = filled({ ...answers.inputs, ...parsePairs(answers.pairs) });
  const common = { inputTexts, discardData, allowLocal, plan };
  const placed = { location: location || undefined, placements: filled(answers.placements) };
  const application = id;
  switch (kind) {
    case 'deploy':
      if (location === undefined) return 'Choose a location';
      return { kind, ...common, ...placed, csar: id, name: name || undefined };
    case 'update':
      return { kind, ...common, ...placed, application, csar: csar || undefined };
    case 'scale':
      if (!node || !count) return 'Choose a node and how many instances';
      return { kind, ...common, application, node, count: Number(count) };
    case 'migrate': {
      if (!node || !location) return 'Choose a node and its new location';
      const strategy = answers.stopFirst ? 'stop-first' : 'start-first';
      return { kind, ...common, application, placements: { [node]: location }, strategy };
    }
    case 'invoke':
      if (!node || !operation) return 'Choose a node and an operation';
      return { kind, ...common, application, node: instance || node, operation };
    case 'run':
      return plan ? { kind, ...common, application, plan } : 'Choose a plan';
    case 'undeploy':
      return { kind, ...common, application, force };
    default:
      return { kind, ...common, application };
  }
}
