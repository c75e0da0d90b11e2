import { replacementReasons } from '../../model/diff.js';
import { hasWork } from '../../model/lifecycle.js';
import { type Difference, releaseOf, slotOf } from '../../model/model.js';
import { isSecretName, MASK, type Secrets } from '../../model/secrets.js';
import { Selectors } from '../../model/selectors.js';
import { type Changes, comesUp, goesDown, type LinkChange, type NodeChange, stays } from '../../planning/changes.js';
import type { Diagnostic } from '../../tosca/diagnostics.js';
import type { Value } from '../../tosca/value.js';
import type { RunKind } from '../runs/run.js';

export interface PreviewStep {
  /** Such as `start forum`. */
  label: string;
  host?: string;
  /** What will do it, such as `shell scripts/start.sh`. */
  runner: string;
}

export interface PreviewChange {
  /** A node or relationship instance. */
  name: string;
  /** `record`: it differs, and has no operation that would take that in. */
  action: 'add' | 'remove' | 'replace' | 'reconfigure' | 'record' | 'restart' | 'start' | 'stop' | 'reconnect';
  reasons: string[];
}

/** What a change would do. Secrets are masked. */
export interface Preview {
  application: string;
  kind: RunKind;
  title: string;
  changes: PreviewChange[];
  steps: PreviewStep[];
  /** Every node instance that it deletes. */
  deletes: string[];
  warnings: Diagnostic[];
  /** The BPMN that will run. */
  plan: string;
}

export function describeChanges(changes: Changes, secrets: () => Secrets): PreviewChange[] {
  const { current, target, nodes, links } = changes;
  const selectors = new Selectors(current, target);
  const inWords = (differences: Difference[]): string[] => differences.map((one) => sentence(one, secrets()));

  const ofNode = (change: NodeChange): Omit<PreviewChange, 'name'> | undefined => {
    const { roles, replaces, replacedBy, differences, restartedFor, old, next } = change;
    if (roles.has('delete')) return replacedBy?.roles.has('create') ? undefined : { action: 'remove', reasons: [] };
    if (roles.has('create') && replaces) return { action: 'replace', reasons: whyReplaced(change, replaces) };
    if (roles.has('create')) return { action: 'add', reasons: change.load ? ['from its saved state'] : [] };
    if (differences.length > 0) {
      const applies = next && hasWork(target, next, ...roles);
      const reasons = differences.map(
        (one) => sentence(one, secrets()) + (change.forNextCreation?.includes(one) ? ', for its next creation' : ''),
      );
      return { action: applies ? 'reconfigure' : 'record', reasons };
    }
    if (old?.misconfigured && comesUp(change))
      return { action: 'reconfigure', reasons: ['an earlier run left that unfinished'] };
    if (restartedFor !== undefined) return { action: 'restart', reasons: [`it depends on ${restartedFor}`] };
    if (goesDown(change) && comesUp(change))
      return { action: 'restart', reasons: old?.drift ? ['its check failed'] : [] };
    if (comesUp(change)) return { action: 'start', reasons: [`it is ${old?.state}`] };
    return goesDown(change) ? { action: 'stop', reasons: [] } : undefined;
  };
  const whyReplaced = ({ node, load }: NodeChange, { node: old, save }: NodeChange): string[] => {
    const found = target.rebuilds?.get(slotOf(node)) ?? replacementReasons(current, old, releaseOf(target, node));
    const reasons = inWords(found);
    if (found.some(({ what }) => what === 'input' || what === 'script'))
      reasons.push('only creating it can apply that');
    if (old.location !== node.location)
      reasons.push(`moves from ${old.location ?? 'its address'} to ${node.location ?? 'its address'}`);
    if (old.lost) reasons.push('its host is lost');
    if (reasons.length === 0) reasons.push('it gets another host');
    if (load) reasons.push(save ? 'its state is handed over' : 'from its saved state');
    return reasons;
  };
  const ofLink = ({
    old,
    next,
    source,
    target: end,
    differences,
  }: LinkChange): Omit<PreviewChange, 'name'> | undefined => {
    if (!stays(source) || !stays(end)) return undefined;
    if (!old || !next) return { action: old ? 'remove' : 'add', reasons: [] };
    return differences.length > 0 ? { action: 'reconnect', reasons: inWords(differences) } : undefined;
  };
  const label = ({ node, replaces }: NodeChange): string =>
    replaces && selectors.named(node.name).length === 2 ? node.name : selectors.label(node);
  return [
    ...nodes.map((change) => ({ name: label(change), ...ofNode(change) })),
    ...links.map((change) => ({ name: selectors.label(change.link), ...ofLink(change) })),
  ].filter((change): change is PreviewChange => change.action !== undefined);
}

function sentence({ what, name, from, to }: Difference, secrets: Secrets): string {
  const subject = what === name ? name : `${what} ${name}`;
  if (from === undefined || to === undefined) return `${subject} changed`;
  const shown = (value: Value): string => (isSecretName(name) ? MASK : JSON.stringify(secrets.maskValue(value)));
  return `${subject}: ${shown(from)} -> ${to === null && what === 'input' ? 'a value that is not known yet' : shown(to)}`;
}
