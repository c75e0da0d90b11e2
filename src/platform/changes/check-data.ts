import { hasWork } from '../../model/lifecycle.js';
import { type Model, type NodeInstance, nodeTemplate } from '../../model/model.js';
import type { Changes, NodeChange } from '../../planning/changes.js';
import { type DataGuard, dataLosses, handOvers, unstoppableWriters } from '../../planning/data-loss.js';
import type { PlannedStep } from '../../planning/steps.js';
import { groupBy } from '../../tosca/collections.js';
import { type Diagnostics, suggestion } from '../../tosca/diagnostics.js';

/** Refuses a change that would lose data which the user has not given up. `leftOut`: by an edited plan. */
export function checkData(
  changes: Changes,
  protects: DataGuard['protects'],
  discard: string[],
  leftOut: PlannedStep[],
  diagnostics: Diagnostics,
): void {
  const names = new Set(changes.nodes.map(({ node }) => node.name));
  for (const name of discard.filter((one) => !names.has(one))) {
    diagnostics.error('unknown-node', `There is no node "${name}" whose data to discard.${suggestion(name, names)}`);
  }
  const guard = { protects, discard: new Set(discard) };
  const refuse = (name: string, problem: string, remedy: string): void =>
    diagnostics.error('data-loss', `${problem} ${remedy} give --discard-data ${name}.`);

  for (const [name, [loss]] of groupBy(dataLosses(changes, guard), ({ node }) => node.name)) {
    const problem = `This would delete "${name}" and lose its data.${whyStateful(changes.current, loss!.node)}`;
    refuse(name, problem, remedyFor(loss!));
  }
  for (const giver of handOvers(changes, guard)) {
    const { name } = giver.node;
    const ends = [
      [giver.id, giver.save],
      [giver.replacedBy?.id, giver.replacedBy?.load],
    ];
    for (const { label } of leftOut.filter((step) =>
      ends.some(([id, role]) => step.instance === id && step.role === role),
    )) {
      refuse(name, `The plan leaves out "${label}", and would lose the data of "${name}".`, 'Put that step back, or');
    }
    for (const writer of new Set(unstoppableWriters(changes, giver).map(({ node }) => node.name))) {
      const problem = `"${writer}" uses "${name}" and cannot be stopped, so what it writes after the backup would be lost.`;
      refuse(name, problem, 'Give it a stop operation. To go ahead all the same,');
    }
  }
}

/** The one reason that surprises: an interface that it shares with a database. */
function whyStateful(current: Model, node: NodeInstance): string {
  const declared = nodeTemplate(current, node).operations.find(({ role }) => role === 'backup' || role === 'freeze');
  const isBare = declared && !hasWork(current, node, 'backup', 'freeze');
  return isBare ? ` It counts as stateful since it declares "${declared.name}".` : '';
}

function remedyFor({ node, replacedBy }: NodeChange): string {
  if (node.lost) {
    const fallback =
      node.savedState && replacedBy?.load ? `go on from its backup of ${node.savedState.savedAt}` : 'go ahead';
    return `Its host did not answer the last check. If it is back, check again with "status --refresh". To ${fallback},`;
  }
  if (replacedBy?.node.onPlatform) return 'A platform keeps no files and runs no restore. Choose another location, or';
  if (replacedBy) return 'Give it backup and restore operations, so that it can hand its state over, or';
  return 'To go ahead,';
}
