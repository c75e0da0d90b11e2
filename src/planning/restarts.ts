import { hasWork, mayBeRunning, SOURCE_CONFIGURE, workFor } from '../model/lifecycle.js';
import { subexpressions } from '../tosca/references.js';
import { type Changes, goesDown, isWanted, type LinkChange, type NodeChange, stays } from './changes.js';
import { switchesBack, wasUsed } from './link-changes.js';

/** Restarts the nodes that a neighbour's change concerns, and that no relationship operation can tell. */
export function addRestarts(changes: Changes): void {
  const { current, target, nodes, links, options } = changes;
  const stopping = nodes.filter(goesDown);

  const restart = (change: NodeChange, cause: NodeChange, reconfigure: boolean): void => {
    const { roles, old } = change;
    if (!stays(change)) return;
    if (reconfigure && learnsByConfiguring(change, changes)) roles.add('configure');
    if (roles.has('stop') || !mayBeRunning(old)) return;
    roles.add('stop').add('start');
    change.restartedFor = cause.node.name;
    stopping.push(change);
  };

  for (const link of links) if (needsRestart(link, changes)) restart(link.source, link.target, true);

  for (const giver of nodes.filter(({ save }) => save)) {
    const writers = giver.incoming
      .filter((link) => link.kind !== 'hosting' && wasUsed(link))
      .map(({ source }) => source);
    for (const writer of writers) {
      writers.push(...writer.guests);
      if (writer === giver) continue;
      writer.pausesFor.add(giver);
      restart(writer, giver, false);
    }
  }

  for (const change of stopping) {
    const reallyStops = change.old !== undefined && hasWork(current, change.old, 'stop');
    for (const guest of change.guests) if (reallyStops || options.stopDependents) restart(guest, change, false);
    if (!options.stopDependents) continue;
    for (const { source, kind } of change.incoming) if (kind !== 'none') restart(source, change, false);
  }
  // A platform takes connection values only when its application starts.
  for (const { source, target: end, next } of links) {
    if (source.node.onPlatform && next && end.roles.has('start') && hasWork(target, source.node, 'start')) {
      restart(source, end, false);
    }
  }
}

function needsRestart(link: LinkChange, { current, target: wanted }: Changes): boolean {
  const { source, target, old, next, kind } = link;
  if (!stays(source) || kind === 'none') return false;
  const siblings = source.outgoing.filter((other) => other.link.name === link.link.name);
  const configures = hasWork(next ? wanted : current, link.link, ...SOURCE_CONFIGURE) || !!source.node.onPlatform;

  if (!next || !isWanted(link)) {
    if (!old || !wasUsed(link) || target.replacedBy || hasWork(current, old, 'remove_target')) return false;
    return configures || !siblings.some(isWanted);
  }
  if (hasWork(wanted, next, 'add_target')) return false;
  if (!old?.made) {
    const onlyOneMore = !target.replaces && siblings.some((other) => other.old?.made);
    return configures || !onlyOneMore;
  }
  if (switchesBack(link) || target.roles.has('create')) return true;
  if (link.differences.length > 0 && configures) return true;
  const reconfigured = target.roles.has('configure') || target.roles.has('modify');
  if (kind === 'hosting' || hasWork(wanted, next, 'target_changed')) return false;
  return (reconfigured && target.restartedFor === undefined) || (configures && target.roles.has('start'));
}

/** Stopping and starting is not enough if `configure`, or what surrounds it, is where it takes in its neighbours. */
function learnsByConfiguring({ next, outgoing }: NodeChange, { target, current }: Changes): boolean {
  if (outgoing.some((link) => hasWork(link.next ? target : current, link.link, ...SOURCE_CONFIGURE))) return true;
  const inputs = (next && workFor(target, next, 'configure')?.inputs) ?? [];
  return inputs
    .flatMap(({ value }) => (value ? [...subexpressions(value)] : []))
    .some((part) => 'of' in part && (part.of.node !== undefined || part.of.steps.length > 0));
}
