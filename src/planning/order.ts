import { isRelationshipRole, SOURCE_CONFIGURE, TARGET_CONFIGURE } from '../model/lifecycle.js';
import { bottomOf, releaseOf } from '../model/model.js';
import type { RelationshipRole, Role } from '../tosca/topology.js';
import { type Changes, comesUp, goesDown, isWanted, type LinkChange, type NodeChange, stays } from './changes.js';
import { type Sequences, sequencesFor } from './ordering-rules.js';
import { type StepPoint, Steps } from './steps.js';

/**
 * The moments of a node's change, in order. `running`: its start is over. `started`: it has its state too, so
 * others may build on it. `ready`: it is connected and checked, so running nodes may switch over to it.
 */
type Moment = 'down' | 'stopped' | 'erase' | 'gone' | 'begin' | 'running' | 'started' | 'ready';

/** Turns what happens to each instance into steps with the order that they need, and no more. */
export class Order {
  readonly steps: Steps;
  readonly #changes: Changes;
  readonly #startFirst: boolean;
  /** They are replaced, and go only when the replacement is ready. */
  readonly #lingering = new Set<NodeChange>();

  /** With `pauseLate`, writers go on until the copy that takes over their data runs. */
  constructor(changes: Changes, pauseLate: boolean) {
    this.#changes = changes;
    this.#startFirst = changes.options.strategy === 'start-first';
    this.steps = new Steps(changes.current, changes.target);
    this.#findLingering();
    for (const node of changes.nodes) if (goesDown(node) || comesUp(node)) this.#orderNode(node, pauseLate);
    for (const link of changes.links) {
      if (link.old) this.#orderParting(link);
      if (isWanted(link)) this.#orderJoining(link);
    }
  }

  #at(node: NodeChange, moment: Moment): StepPoint {
    return this.steps.milestone(node, moment);
  }

  #findLingering(): void {
    const { current, target, nodes } = this.#changes;
    for (const change of nodes) {
      const heir = change.replacedBy?.next;
      // Two copies on one machine would fight over ports and paths.
      const apart = heir && bottomOf(current, change.node).id !== bottomOf(target, heir).id;
      if (apart && (this.#startFirst || change.save)) this.#lingering.add(change);
    }
    for (const { outgoing } of this.#lingering) {
      for (const link of outgoing) if (link.target.roles.has('delete')) this.#lingering.add(link.target);
    }
  }

  #sequences({ node, next }: NodeChange): Sequences {
    const model = next ? this.#changes.target : this.#changes.current;
    return sequencesFor(node.name, releaseOf(model, next ?? node).topology.orderingRules);
  }

  /** The steps for one role: the node's own, or one for each of its relationships. */
  #stepsFor(node: NodeChange, role: Role): (StepPoint | undefined)[] {
    if (!isRelationshipRole(role)) return node.roles.has(role) ? [this.steps.step(node, role)] : [];
    const links = (TARGET_CONFIGURE as readonly Role[]).includes(role) ? node.incoming : node.outgoing;
    const inSequence = (link: LinkChange): boolean => role !== 'remove_target' || link.kind !== 'connection';
    return links.filter(inSequence).map((link) => this.#linkStep(link, role));
  }

  #linkStep(link: LinkChange, role: RelationshipRole): StepPoint | undefined {
    return link.roles.has(role) ? this.steps.step(link, role) : undefined;
  }

  #orderNode(node: NodeChange, pauseLate: boolean): void {
    const { steps } = this;
    const at = (moment: Moment): StepPoint => this.#at(node, moment);
    const { up, down } = this.#sequences(node);
    if (goesDown(node)) {
      const stopping = down.filter((role) => role !== 'delete').flatMap((role) => this.#stepsFor(node, role));
      const [deleting] = this.#stepsFor(node, 'delete');
      steps.chainAll([at('down'), ...stopping, at('stopped'), at('erase'), deleting, at('gone')]);
    }
    if (comesUp(node)) {
      const building = up.flatMap((role) => this.#stepsFor(node, role));
      const loading = node.load && steps.step(node, node.load);
      steps.chainAll([at('stopped'), at('begin'), ...building, at('running'), loading, at('started'), at('ready')]);
    }
    for (const giver of node.pausesFor) {
      const heir = giver.replacedBy;
      steps.chain(at('stopped'), steps.milestone(giver, 'unused'));
      if (!heir) continue;
      if (stays(node)) steps.chain(this.#at(heir, 'started'), at('begin'));
      if (pauseLate && this.#lingering.has(giver)) steps.chain(this.#at(heir, 'running'), at('down'));
    }
    if (node.save) {
      const saving = steps.step(node, node.save);
      const loading = node.replacedBy?.load && steps.step(node.replacedBy, node.replacedBy.load);
      steps.chain(steps.milestone(node, 'unused'), saving, at('down'));
      steps.chain(saving, loading);
    }
    this.#orderReplacement(node);
  }

  #orderReplacement(node: NodeChange): void {
    const { steps } = this;
    const heir = node.replacedBy;
    if (heir && this.#lingering.has(node)) {
      steps.chain(this.#at(heir, 'started'), this.#checkStep(heir), this.#at(heir, 'ready'), this.#unneeded(node));
    } else if (heir && comesUp(heir)) steps.chain(this.#at(node, 'gone'), this.#at(heir, 'begin'));

    // What leaves a host that stays makes room first: a renamed node needs the port that it had.
    const { host } = node.node;
    if (host === undefined || this.#startFirst || this.#lingering.has(node)) return;
    if (!this.#changes.current.nodes.has(host) || !this.#changes.target.nodes.has(host)) return;
    const cleared = steps.milestone({ id: host }, 'cleared');
    if (node.roles.has('delete')) steps.chain(this.#at(node, 'gone'), cleared);
    if (node.roles.has('create')) steps.chain(cleared, this.#at(node, 'begin'));
  }

  #checkStep(node: NodeChange): StepPoint | undefined {
    const takesOver = node.replaces !== undefined && this.#lingering.has(node.replaces) && node.roles.has('create');
    return takesOver ? this.steps.step(node, 'check') : undefined;
  }

  /** What must wait until nothing needs the node. A writer has to stop sooner, so only its deletion waits. */
  #unneeded(node: NodeChange): StepPoint {
    return this.#at(node, node.pausesFor.size > 0 && this.#lingering.has(node) ? 'erase' : 'down');
  }

  /** A target goes down only when its source is done with it. */
  #orderParting(link: LinkChange): void {
    const { steps } = this;
    const { source, target, kind } = link;
    const removeTarget = this.#linkStep(link, 'remove_target');
    const removeSource = this.#linkStep(link, 'remove_source');
    const parted = steps.milestone(link, 'parted');
    const switched = this.#startFirst && !isWanted(link) && stays(source) && source.pausesFor.size === 0;
    if (switched) {
      const joined = steps.milestone(source, `joined ${link.link.name}`);
      steps.chain(joined, goesDown(source) ? parted : (removeTarget ?? parted));
    }
    if (kind === 'connection' || kind === 'none' || !goesDown(source)) {
      steps.chain(removeTarget, removeSource, parted);
      if (kind === 'connection' && removeTarget && goesDown(source))
        steps.chain(removeTarget, this.#at(source, 'down'));
      if (removeTarget && source.roles.has('delete') && this.#lingering.has(source) && source.replacedBy) {
        if (source.pausesFor.size === 0) steps.chain(this.#at(source.replacedBy, 'ready'), removeTarget);
      }
    } else {
      const done = source.roles.has('delete') ? 'gone' : switched ? 'started' : 'stopped';
      steps.chain(this.#at(source, done), removeSource, parted);
    }
    if (!goesDown(target)) return;

    if (kind === 'hosting' && goesDown(source)) steps.chain(this.#at(source, 'stopped'), this.#at(target, 'down'));
    if (target.save && !this.#lingering.has(source))
      steps.chain(this.#at(source, 'stopped'), steps.milestone(target, 'unused'));
    // A node that only restarts cannot wait for a source that outlasts the restart.
    const outlasts = stays(target) && kind !== 'hosting' && (this.#startFirst || this.#lingering.has(source));
    if (!outlasts) steps.chain(parted, this.#unneeded(target));
  }

  /** A source builds on a started target. A source that runs already switches to a target that is ready. */
  #orderJoining(link: LinkChange): void {
    const { steps } = this;
    const { source, target, kind } = link;
    const isNew = target.roles.has('create') && stays(source);
    const usable = comesUp(target) && this.#at(target, isNew ? 'ready' : 'started');
    const ordered = kind === 'hosting' || kind === 'dependency';

    // An end that is not restarted has no sequence for its configure operations to go in.
    const alone = (end: NodeChange, roles: readonly RelationshipRole[]): (StepPoint | undefined)[] =>
      comesUp(end) ? [] : roles.map((role) => this.#linkStep(link, role));
    const prepared = steps.milestone(link, 'prepared');
    const reconnects = link.roles.has('remove_target') || link.roles.has('remove_source');
    steps.chain(reconnects && steps.milestone(link, 'parted'), prepared);
    steps.chainAll([usable, ...alone(target, TARGET_CONFIGURE), ...alone(source, SOURCE_CONFIGURE), prepared]);
    if (comesUp(source) && (ordered || (isNew && this.#startFirst))) steps.chain(prepared, this.#at(source, 'begin'));
    const waitsToStop = this.#startFirst && isNew && goesDown(source) && source.pausesFor.size === 0;
    if (waitsToStop) steps.chain(usable, this.#at(source, 'down'));

    const joined = steps.milestone(link, 'joined');
    const early = this.#sequences(source).up.includes('add_target');
    steps.chain(prepared, joined);
    for (const role of ['add_source', 'add_target', 'target_changed'] as const) {
      const step = this.#linkStep(link, role);
      if (!step) continue;
      steps.chain(prepared, step, joined);
      if (comesUp(source) && !(early && role === 'add_target')) steps.chain(this.#at(source, 'started'), step);
      if (kind === 'connection' && role === 'add_target') steps.chain(this.#linkStep(link, 'add_source'), step);
      if (steps.operation(link, role)?.interrupts) this.#interrupt(role === 'add_source' ? target : source, step);
    }
    steps.chain(joined, steps.milestone(source, `joined ${link.link.name}`));
    if (!source.roles.has('create')) return;
    const checking = this.#checkStep(source) ?? this.#at(source, 'ready');
    steps.chain(joined, checking);
    if (ordered && target.roles.has('create')) steps.chain(this.#at(target, 'ready'), checking);
  }

  /** One stop and start surround all the operations that need a node stopped. */
  #interrupt(node: NodeChange, step: StepPoint): void {
    const { steps } = this;
    if (!steps.operation(node, 'start')) return;
    const stop = steps.step(node, 'stop', ' to connect');
    if (!stop) return;
    steps.chain(this.#at(node, 'started'), stop, step, steps.step(node, 'start', ' again'));
    for (const { source, kind } of node.incoming) {
      if (kind !== 'connection' && comesUp(source)) steps.chain(this.#at(source, 'started'), stop);
    }
  }
}
