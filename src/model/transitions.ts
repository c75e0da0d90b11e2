import { groupBy } from '../tosca/collections.js';
import type { RelationshipRole, Role } from '../tosca/topology.js';
import { differences } from './diff.js';
import {
  type CONNECT,
  hasWork,
  isRelationshipRole,
  looksBack,
  mayBeRunning,
  SET_UP,
  SOURCE_CONFIGURE,
  stageOf,
  TARGET_CONFIGURE,
  UNDOES,
} from './lifecycle.js';
import {
  exists,
  type Instance,
  isNode,
  type Model,
  type NodeInstance,
  type NodeState,
  type RelationshipInstance,
  required,
  slotOf,
  stackOf,
} from './model.js';
import { ModelView } from './views.js';

const STATES: Partial<Record<Role, [during: NodeState, after: NodeState]>> = {
  create: ['creating', 'created'],
  configure: ['configuring', 'configured'],
  start: ['starting', 'started'],
  stop: ['stopping', 'stopped'],
  delete: ['deleting', 'deleted'],
};

/** Adds the target's further instances to the model that a run works on, as not yet made. Returns them. */
export function admit(working: Model, target: Model): Instance[] {
  const added: Instance[] = [];
  for (const [id, release] of target.releases) working.releases.set(id, release);
  for (const wanted of target.nodes.values()) {
    if (working.nodes.has(wanted.id)) continue;
    const { id, name, release, index, generation, host, location, onPlatform, savedState } = wanted;
    const place = { index, generation, host, location, onPlatform, savedState };
    const node: NodeInstance = { id, name, release, ...place, state: 'initial', attributes: {}, outputs: {} };
    working.nodes.set(id, node);
    added.push(node);
  }
  for (const { id, name, release, source, target: to } of target.relationships.values()) {
    if (working.relationships.has(id)) continue;
    const link = { id, name, release, source, target: to, progress: {}, made: false, attributes: {}, outputs: {} };
    working.relationships.set(id, link);
    added.push(link);
  }
  return added;
}

/** Keeps a working model true while operations begin and end. Each method returns the instances it changed. */
export class Transitions {
  readonly #working: Model;
  readonly #target: Model;
  readonly #view: ModelView;
  readonly #guests: Map<string, NodeInstance[]>;
  readonly #slots: Map<string, NodeInstance[]>;
  #ahead: ModelView | undefined;

  constructor(working: Model, target: Model) {
    this.#working = working;
    this.#target = target;
    this.#view = new ModelView(working);
    this.#guests = groupBy(working.nodes.values(), ({ host }) => host);
    this.#slots = groupBy(working.nodes.values(), slotOf);
  }

  /** The node and those that it replaces or is replaced by. */
  slotMates(node: NodeInstance): NodeInstance[] {
    return required(this.#slots, slotOf(node));
  }

  begin(instance: Instance, role: Role | undefined): Instance[] {
    delete instance.failure;
    if (!role) return [instance];
    const wanted = (isNode(instance) ? this.#target.nodes : this.#target.relationships).get(instance.id);
    if (wanted && !looksBack(role) && role !== 'check' && role !== 'test') this.#adopt(instance, wanted, role);
    if (isNode(instance)) return [instance, ...this.#beginOnNode(instance, role)];
    if (isRelationshipRole(role)) instance.progress[role] = 'begun';
    return [instance];
  }

  succeed(instance: Instance, role: Role | undefined): Instance[] {
    delete instance.failure;
    if (!role) return [instance];
    if (isNode(instance)) return [instance, ...this.#succeedOnNode(instance, role)];
    if (isRelationshipRole(role)) succeedOnLink(instance, role);
    return [instance];
  }

  /** Moves an instance to the target's release. */
  #adopt(instance: Instance, wanted: Instance, role: Role): void {
    if (instance.release !== wanted.release && isNode(instance) && exists(instance)) {
      const ahead = (this.#ahead ??= new ModelView(this.#target, this.#working));
      // A drawn plan may start a node without configuring it. That is then still to do.
      const skips =
        role !== 'configure' &&
        role !== 'modify' &&
        stageOf(instance) >= 2 &&
        hasWork(this.#target, wanted, 'configure', 'modify');
      if (skips && differences(this.#view, instance, ahead, wanted).length > 0) instance.misconfigured = true;
      for (const name of ahead.superseded(wanted)) delete instance.attributes[name];
    }
    instance.release = wanted.release;
  }

  #beginOnNode(node: NodeInstance, role: Role): Instance[] {
    if (role === 'configure' || role === 'modify') node.misconfigured = true;
    const states = STATES[role];
    const settingUp = !looksBack(role) && (states !== undefined || role === 'modify');
    if (settingUp && !exists(node)) {
      if (node.state === 'deleted') Object.assign(node, { attributes: {}, outputs: {}, lost: undefined });
      const holdsData = (mate: NodeInstance): boolean =>
        mate.savedState !== undefined || (mate !== node && exists(mate));
      if (hasWork(this.#working, node, 'restore', 'defrost')) node.outdated = this.slotMates(node).some(holdsData);
    }
    // A plan may configure a node again while it runs, or stop one that is not there.
    const keepsState = settingUp ? node.state === 'started' : !exists(node);
    if (states && !keepsState) node.state = states[0];
    if (settingUp) return [...this.#startIdleHosts(node), ...this.#markLinksMade(node)];
    return states ? this.#endIdleGuests(node, role) : [];
  }

  #succeedOnNode(node: NodeInstance, role: Role): Instance[] {
    if (role === 'configure' || role === 'modify') delete node.misconfigured;
    if (role === 'start' || role === 'check') delete node.drift;
    if (role === 'restore' || role === 'defrost') {
      for (const mate of this.slotMates(node)) mate.outdated = mate !== node;
      return this.slotMates(node);
    }
    const states = STATES[role];
    if (!states || node.state !== states[0]) return [];
    node.state = states[1];
    if (role === 'delete') return this.#forgetLinks(node);
    const wantsToRun = this.#target.nodes.get(node.id)?.state === 'started';
    if (role !== 'stop' && wantsToRun && this.#hasNoWorkLeft(node)) node.state = 'started';
    return [];
  }

  #hasNoWorkLeft(node: NodeInstance): boolean {
    return !hasWork(this.#working, node, ...SET_UP.slice(stageOf(node)));
  }

  /** A node without scripts has no task, so its state moves when a neighbour's task shows that it has. */
  #startIdleHosts(node: NodeInstance): Instance[] {
    const idle = stackOf(this.#working, node)
      .slice(1)
      .filter((host) => host.state !== 'started' && this.#hasNoWorkLeft(host));
    for (const host of idle) host.state = 'started';
    return idle;
  }

  #endIdleGuests(host: NodeInstance, role: Role): Instance[] {
    const changed: Instance[] = [];
    const guests = [...(this.#guests.get(host.id) ?? [])];
    for (const guest of guests) {
      guests.push(...(this.#guests.get(guest.id) ?? []));
      const idle = (step: Role): boolean => guest.lost === true || !hasWork(this.#working, guest, step);
      if (mayBeRunning(guest) && idle('stop')) guest.state = 'stopped';
      if (role === 'delete' && exists(guest) && !mayBeRunning(guest) && idle('delete')) {
        guest.state = 'deleted';
        changed.push(...this.#forgetLinks(guest));
      }
      changed.push(guest);
    }
    return changed;
  }

  #markLinksMade(node: NodeInstance): Instance[] {
    const links = this.#view.outgoing(node.id).filter(({ id, made }) => !made && this.#target.relationships.has(id));
    for (const link of links) link.made = true;
    return links;
  }

  /** What its relationships did on a node's side went with the node. */
  #forgetLinks(node: NodeInstance): Instance[] {
    const [outgoing, incoming] = [this.#view.outgoing(node.id), this.#view.incoming(node.id)];
    for (const { progress } of outgoing) for (const role of SOURCE_CONFIGURE) delete progress[role];
    for (const { progress } of incoming) for (const role of TARGET_CONFIGURE) delete progress[role];
    return [...outgoing, ...incoming];
  }
}

function succeedOnLink(link: RelationshipInstance, role: RelationshipRole): void {
  link.progress[role] = 'done';
  for (const [removal, addition] of Object.entries(UNDOES) as [RelationshipRole, (typeof CONNECT)[number]][]) {
    if (role === removal) delete link.progress[addition];
    if (role === addition) delete link.progress[removal];
  }
}
