import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { findOperation } from '../src/bpmn/catalog.js';
import type { OperationCall } from '../src/engine/contract.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { looksBack } from '../src/model/lifecycle.js';
import { type Instance, isNode, type Model, templateOf } from '../src/model/model.js';
import { Selectors } from '../src/model/selectors.js';
import { Transitions } from '../src/model/transitions.js';
import { ModelView } from '../src/model/views.js';
import type { OperationRef } from '../src/planning/step-graph.js';
import type { Operation } from '../src/tosca/topology.js';
import type { ReleaseFiles } from './plugin.js';

/** An operation of an instance, as the model that defines it sees them. */
export interface Subject {
  /** In the working model: the one to change. */
  instance: Instance;
  /** The same instance in `view.model`. */
  defined: Instance;
  view: ModelView;
  operation: Operation;
}

type Named = Pick<OperationRef, 'interface' | 'operation'> & Pick<OperationCall, 'script'>;

/** A run's way from one model to another: which instances a plan means, and whose definitions apply. */
export class Course {
  readonly before: Model;
  readonly working: Model;
  readonly target: Model;
  readonly selectors: Selectors;
  readonly transitions: Transitions;
  readonly #back: ModelView;
  readonly #ahead: ModelView;

  /** `corrected` maps a release to the one that the user gave in its place. */
  constructor(before: Model, working: Model, target: Model, corrected: ReadonlyMap<string, string> = new Map()) {
    this.before = before;
    this.working = working;
    this.target = target;
    this.selectors = new Selectors(working);
    this.transitions = new Transitions(working, target);
    const releases = new Map(working.releases);
    for (const [from, to] of corrected) releases.set(from, working.releases.get(to) ?? releases.get(from)!);
    this.#back = new ModelView(corrected.size > 0 ? { ...working, releases } : working);
    this.#ahead = new ModelView(target, working);
  }

  /** With no instance selected: for taking down, those that were there; else those that are to be there. */
  subjectsOf(ref: OperationRef, script?: OperationCall['script']): Subject[] {
    const instances = this.selectors.select(ref.target, ref.instance);
    if (instances.length === 0 && ref.instance !== undefined) {
      const known = this.selectors.named(ref.target).map((instance) => this.selectors.of(instance));
      const message = `"${ref.target}" has no instance ${ref.instance}. It has: ${known.join(', ') || 'none'}.`;
      throw new OperationError('unknown-instance', message);
    }
    const subjects = instances.map((instance) => this.subject(instance.id, { ...ref, script }));
    const meant = subjects.filter(({ instance, operation }) =>
      counterpart(looksBack(operation.role) ? this.before : this.target, instance),
    );
    return meant.length > 0 ? meant : subjects;
  }

  subject(id: string, named: Named): Subject {
    const instance = this.working.nodes.get(id) ?? this.working.relationships.get(id);
    if (!instance) throw new OperationError('unknown-instance', `There is no instance "${id}" any more.`);
    const back = this.#resolve(this.#back, instance, instance, named);
    const wanted = counterpart(this.target, instance);
    const concernsThePresent = 'operation' in back && looksBack(back.operation.role);
    const found = wanted && !concernsThePresent ? this.#resolve(this.#ahead, instance, wanted, named) : back;
    if ('problem' in found) throw new OperationError('unknown-operation', found.problem);
    return found;
  }

  /** The model as it is now, for reading attributes. */
  get view(): ModelView {
    return this.#back;
  }

  #resolve(view: ModelView, instance: Instance, defined: Instance, named: Named): Subject | { problem: string } {
    const found = named.script
      ? { operation: scriptOperation(named.operation, named.script) }
      : findOperation(templateOf(view.model, defined), named.interface, named.operation);
    return 'problem' in found ? found : { instance, defined, view, operation: found.operation };
  }
}

function counterpart(model: Model, instance: Instance): Instance | undefined {
  return (isNode(instance) ? model.nodes : model.relationships).get(instance.id);
}

type Script = NonNullable<OperationCall['script']>;

function scriptFile({ language, source }: Script): { path: string; digest: string } {
  const digest = createHash('sha256').update(source).digest('hex');
  return { path: `script-tasks/${digest.slice(0, 16)}.${language === 'sh' ? 'sh' : 'py'}`, digest };
}

/** A script task is an operation whose artifact is written in the plan. */
function scriptOperation(name: string, script: Script): Operation {
  const artifact = { name, types: [], files: [scriptFile(script).path], properties: {} };
  const implementation = { artifact, dependencies: [], runsOn: 'self' as const, convention: 'tosca' as const };
  return { interface: 'script', name, inputs: [], outputs: [], implementations: [implementation] };
}

export function withScript(files: ReleaseFiles, script: Script): ReleaseFiles {
  const { path, digest } = scriptFile(script);
  const content = Buffer.from(script.source);
  return {
    list: files.list,
    get: (asked) => (asked === path ? { path, size: content.length } : files.get(asked)),
    stream: (asked) => (asked === path ? Readable.from([content]) : files.stream(asked)),
    digest: (asked) => (asked === path ? digest : files.digest(asked)),
  };
}
