import type { Subject } from '../api/types.js';

export const CHANGES = {
  deploy: { title: 'Deploy', summary: 'Creates an application from this CSAR.' },
  update: { title: 'Update', summary: 'Moves to another version or other inputs, and touches only what differs.' },
  scale: { title: 'Scale', summary: 'Changes how many instances a node has.' },
  migrate: { title: 'Migrate', summary: 'Moves a node, with the stack under it, to another location.' },
  check: { title: 'Check', summary: 'Asks every node whether it is healthy, and changes nothing.' },
  heal: { title: 'Heal', summary: 'Repairs the nodes that have failed, or that the latest check found unhealthy.' },
  invoke: { title: 'Invoke', summary: 'Calls one operation of one node.' },
  run: { title: 'Run a plan', summary: 'Runs a management plan on the application.' },
  rollback: { title: 'Roll back', summary: 'Returns to the state before the latest run.' },
  undeploy: { title: 'Undeploy', summary: 'Stops and deletes every node, with its data.' },
};

export type ChangeKind = keyof typeof CHANGES;

export function isChangeOf(subject: Subject, kind: string): kind is ChangeKind {
  return Object.hasOwn(CHANGES, kind) && (kind === 'deploy') === (subject.kind === 'csars');
}
