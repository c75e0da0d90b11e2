import { isRelationshipRole, SOURCE_CONFIGURE, TARGET_CONFIGURE } from '../model/lifecycle.js';
import { releaseOf } from '../model/model.js';
import type { RelationshipRole, Role } from '../tosca/topology.js';
import { type Changes, comesUp, goesDown, isWanted, type LinkChange, type NodeChange, stays } from './changes.js';
import { type Sequences, sequencesFor } from './ordering-rules.js';
import { type StepPoint, Steps } from './steps.js';
import { PHASE, Timing } from './timing.js';

/**
 * The moments of a node's change, in order. `due`: whatever depends on it may begin to let go. `running`: its start is over.
 * `started`: it has its state too, so
 * others may build on it. `ready`: it is connected and checked, so running nodes may switch over to it.
 */
type Moment = 'due' | 'down' | 'stopped' | 'erase' | 'gone' | 'begin' | 'running' | 'started' | 'ready';

/** Turns what happens to each instance into steps with the order that they need, and no more. */
export class Order {
  readonly steps: Steps;
  readonly #changes: Changes;
  readonly #timing: Timing;
  readonly #startFirst: boolean;

  constructor(changes: Changes) {
    this.steps = new Steps(changes.current, changes.target);
    this.#changes = changes;
    this.#timing = new Timing(changes);
    this.#startFirst = changes.options.strategy === 'start-first';
    for (const node of changes.nodes) {
      if (goesDown(node)) this.#orderGoing(node);
      if (comesUp(node)) this.#orderComing(node);
    }
    for (const link of changes.links) {
      const endsMove = [link.source, link.target].some((end) => goesDown(end) || comesUp(end));
      if (!endsMove && ![...link.roles].some((role) => this.steps.operation(link, role))) continue;
      if (link.old) this.#orderParting(link);
      if (isWanted(link)) this.#orderJoining(link);
    }
  }

  #at(node: NodeChange, moment: Moment): StepPoint {
    return this.steps.milestone(node, moment, this.#phaseOf(node, moment));
  }

  #phaseOf(node: NodeChange, moment: Moment): number {
    if (moment === 'due' || moment === 'down' || moment === 'stopped') return this.#timing.stopPhase(node);
    if (moment === 'erase' || moment === 'gone') return this.#timing.deletePhase(node);
    return moment === 'ready' ? PHASE.join : PHASE.build;
  }

  #sequences({ node, next }: NodeChange): Sequences {
    const model = next ? this.#changes.target : this.#changes.current;
    return sequencesFor(node.name, releaseOf(model, next ?? node).topology.orderingRules);
  }

  /** The steps for some roles: the node's own, or one for each of its relationships. */
  #stepsFor(node: NodeChange, roles: Role[], phase: number): (StepPoint | undefined)[] {
    return roles.flatMap((role) => {
      if (!isRelationshipRole(role)) return node.roles.has(role) ? [this.steps.step(node, role, phase)] : [];
      const links = (TARGET_CONFIGURE as readonly Role[]).includes(role) ? node.incoming : node.outgoing;
      const inSequence = role === 'remove_target' ? links.filter(isOrdering) : links;
      return inSequence.map((link) => this.#linkStep(link, role, phase));
    });
  }

  #linkStep(link: LinkChange, role: RelationshipRole, phase: number): StepPoint | undefined {
    return link.roles.has(role) ? this.steps.step(link, role, phase) : undefined;
  }

  #saveStep(node: NodeChange): StepPoint | undefined {
    return node.save && this.steps.step(node, node.save, PHASE.save);
  }

  #orderGoing(node: NodeChange): void {
    const { steps } = this;
    const at = (moment: Moment): StepPoint => this.#at(node, moment);
    const stopping = this.#stepsFor(node, this.#sequences(node).down.slice(0, -1), at('down').phase);
    steps.chainAll([this.#saveStep(node), at('down'), ...stopping, at('stopped')]);
    steps.chain(at('due'), at('down'));
    for (const giver of node.pausesFor) {
      steps.chain(at('stopped'), this.#saveStep(giver));
      const heir = giver.replacedBy;
      // A writer goes on until the copy that takes over runs, and is back when that has the data.
      if (heir && comesUp(heir) && this.#timing.lingers(giver)) steps.chain(this.#at(heir, 'running'), at('due'));
      if (heir && stays(node)) steps.chain(this.#at(heir, 'ready'), at('begin'));
    }
    if (!node.roles.has('delete')) return;

    steps.chain(this.#saveStep(node), at('erase'));
    steps.chain(at('stopped'), at('erase'), steps.step(node, 'delete', at('erase').phase), at('gone'));
    const heir = node.replacedBy;
    if (!this.#timing.lingers(node)) {
      if (heir?.roles.has('create')) steps.chain(at('gone'), this.#at(heir, 'begin'));
      steps.chain(at('gone'), this.#cleared(node));
    } else if (heir) steps.chain(this.#at(heir, 'ready'), at(at('down').phase === PHASE.lateStop ? 'due' : 'erase'));
  }

  #orderComing(node: NodeChange): void {
    const { steps } = this;
    const at = (moment: Moment): StepPoint => this.#at(node, moment);
    const building = this.#stepsFor(node, this.#sequences(node).up, PHASE.build);
    const loading = node.load && steps.step(node, node.load, PHASE.build);
    const first = node.roles.has('create') ? this.#cleared(node) : goesDown(node) && at('stopped');
    steps.chainAll([
      first,
      at('begin'),
      ...building,
      at('running'),
      loading,
      at('started'),
      this.#checkStep(node),
      at('ready'),
    ]);
    if (node.replaces) steps.chain(this.#saveStep(node.replaces), loading);
  }

  /** What leaves a host that stays makes room first: a renamed node needs the port that it had. */
  #cleared({ node: { host } }: NodeChange): StepPoint | undefined {
    const isKept = host !== undefined && this.#changes.current.nodes.has(host) && this.#changes.target.nodes.has(host);
    return isKept ? this.steps.milestone({ id: host }, 'cleared', PHASE.delete) : undefined;
  }

  #checkStep(node: NodeChange): StepPoint | undefined {
    const takesOver = node.replaces !== undefined && this.#timing.lingers(node.replaces) && node.roles.has('create');
    const isRepaired = this.#changes.options.repair && (node.old?.drift ?? node.replaces?.node.lost);
    return takesOver || isRepaired ? this.steps.step(node, 'check', PHASE.join) : undefined;
  }

  /** A target goes down only when its source is done with it. */
  #orderParting(link: LinkChange): void {
    const { steps } = this;
    const { source, target } = link;
    // Its source keeps running, or restarts, and takes on the new targets before it lets go of this one.
    const switches = this.#startFirst && !isWanted(link) && stays(source) && source.pausesFor.size === 0;
    const sourcePhase = goesDown(source) ? this.#timing.stopPhase(source) : switches ? PHASE.lateStop : PHASE.stop;
    const targetPhase = goesDown(target) ? this.#timing.stopPhase(target) : sourcePhase;
    const letGo = steps.milestone(link, 'let go', targetPhase);
    const parted = steps.milestone(link, 'parted', targetPhase);
    const removeTarget = this.#linkStep(link, 'remove_target', sourcePhase);
    steps.chain(removeTarget, letGo, this.#linkStep(link, 'remove_source', targetPhase), parted);
    if (goesDown(target)) {
      steps.chain(parted, this.#at(target, 'down'));
      // What lets go only because the target goes does so no sooner than it has to.
      const first = goesDown(source) && isOrdering(link) ? this.#at(source, 'due') : removeTarget;
      if (stays(source) && sourcePhase === targetPhase) steps.chain(this.#at(target, 'due'), first);
    }
    if (switches) steps.chain(this.#joined(link), (!goesDown(source) && removeTarget) || letGo);
    if (!goesDown(source)) return;

    if (switches) steps.chain(this.#at(source, 'started'), letGo);
    const isDeleted = source.roles.has('delete');
    if (!isOrdering(link)) {
      const heir = this.#timing.lingers(source) && source.replacedBy;
      steps.chain(heir && removeTarget && this.#at(heir, 'ready'), removeTarget, this.#at(source, 'down'));
      return;
    }
    steps.chain(this.#at(source, 'stopped'), letGo);
    if (!isDeleted) return;
    steps.chain(this.#at(source, 'gone'), letGo);
    if (target.roles.has('delete')) steps.chain(this.#at(source, 'gone'), this.#at(target, 'erase'));
  }

  /** The moment when a source has all its new targets of one relationship. */
  #joined({ source, link }: LinkChange): StepPoint {
    return this.steps.milestone(source, `joined ${link.name}`, PHASE.join);
  }

  /** A source builds on a started target. A source that runs already switches to a target that is ready. */
  #orderJoining(link: LinkChange): void {
    const { steps } = this;
    const { source, target } = link;
    // An end that does not come up has no sequence for its configure operations to go in.
    const alone = (end: NodeChange, roles: readonly RelationshipRole[]): (StepPoint | undefined)[] =>
      comesUp(end) ? [] : roles.map((role) => this.#linkStep(link, role, PHASE.build));
    const usable = steps.milestone(link, 'usable', PHASE.build);
    const prepared = steps.milestone(link, 'prepared', PHASE.build);
    steps.chainAll([
      comesUp(target) && this.#at(target, 'started'),
      usable,
      ...alone(target, TARGET_CONFIGURE),
      ...alone(source, SOURCE_CONFIGURE),
      prepared,
    ]);
    const reconnects = link.roles.has('remove_target') || link.roles.has('remove_source');
    if (reconnects) steps.chain(steps.milestone(link, 'parted', PHASE.stop), usable);
    if (comesUp(source) && isOrdering(link)) steps.chain(prepared, this.#at(source, 'begin'));
    // A platform takes connection values only when its application starts.
    else if (source.node.onPlatform && source.roles.has('start') && comesUp(target)) {
      steps.chain(this.#at(target, 'ready'), steps.step(source, 'start', PHASE.build));
    }

    const ready = target.roles.has('create') && stays(source) && this.#at(target, 'ready');
    if (ready) steps.chain(ready, usable);
    if (ready && this.#startFirst && goesDown(source) && source.pausesFor.size === 0)
      steps.chain(ready, this.#at(source, 'due'));

    const connected = this.#orderConnecting(link, prepared, ready);
    steps.chain(connected, this.#joined(link));
    if (!source.roles.has('create')) return;
    const checking = this.#checkStep(source) ?? this.#at(source, 'ready');
    steps.chain(connected, checking);
    if (isOrdering(link) && target.roles.has('create')) steps.chain(this.#at(target, 'ready'), checking);
  }

  /** Orders the operations that tell each end of the other, and returns the moment when they are over. */
  #orderConnecting(link: LinkChange, prepared: StepPoint, ready: StepPoint | false): StepPoint {
    const { steps } = this;
    const { source, target } = link;
    const connected = steps.milestone(link, 'connected', PHASE.join);
    steps.chain(prepared, connected);
    steps.chain(ready, connected);
    let toldTarget: StepPoint | undefined;
    for (const role of ['add_source', 'add_target', 'target_changed'] as const) {
      const step = this.#linkStep(link, role, PHASE.join);
      if (!step) continue;
      steps.chain(prepared, step, connected);
      steps.chain(ready, step);
      // An ordering rule may have put it into the source's own sequence.
      if (comesUp(source) && step.phase === PHASE.join) steps.chain(this.#at(source, 'started'), step);
      if (link.kind === 'connection') steps.chain(toldTarget, step);
      toldTarget ??= step;
      if (steps.operation(link, role)?.interrupts) this.#interrupt(role === 'add_source' ? target : source, step);
    }
    return connected;
  }

  /** One stop and start surround all the operations that need a node stopped. */
  #interrupt(node: NodeChange, step: StepPoint): void {
    const { steps } = this;
    const stop = steps.operation(node, 'start') && steps.step(node, 'stop', PHASE.join, ' to connect');
    if (!stop) return;
    steps.chain(this.#at(node, 'started'), stop, step, steps.step(node, 'start', PHASE.join, ' again'));
    for (const link of node.incoming) {
      if (isOrdering(link) && comesUp(link.source)) steps.chain(this.#at(link.source, 'started'), stop);
    }
  }
}

function isOrdering({ kind }: LinkChange): boolean {
  return kind === 'hosting' || kind === 'dependency';
}
