import { splitInstance } from '../../bpmn/operation-ref.js';
import type { PlanSource } from '../../bpmn/plan.js';
import { type Model, releaseOf, type Settings } from '../../model/model.js';
import { Selectors } from '../../model/selectors.js';
import { type Split, sameLabel } from '../../model/splits.js';
import { plan } from '../../planning/plan.js';
import { type Choices, choosableIn, onChosenHosts, withCopy, withPins } from '../../planning/split/copies.js';
import { partialPlanner } from '../../planning/split/partial-plans.js';
import type { StepGraph } from '../../planning/step-graph.js';
import type { FullRelease } from '../../store/releases.js';
import { type Diagnostics, refusal } from '../../tosca/diagnostics.js';
import { asText, own } from '../../tosca/value.js';
import type { Intent } from '../changes/intent.js';
import type { RunPlanRequest } from '../changes/run-plan.js';
import { type PlacementRequest, targetFor, withPlacements } from '../changes/targets.js';
import type { GivenInputs } from '../inputs.js';
import { namedPlan } from '../plans.js';
import type { Platform } from '../platform.js';
import { csarOf, releaseFrom } from '../releases.js';
import { choiceInput, parametersOf, partialPlanXml } from './plan-files.js';
import { deployedSplits, outline, planNameOf } from './shipped.js';

/** A partial plan by itself: it deploys a split that the application lacks, and else adds a copy of it. */
export async function splitIntent(
  platform: Platform,
  current: Model,
  split: Split,
  request: RunPlanRequest,
  diagnostics: Diagnostics,
): Promise<Intent> {
  const csar = csarOf(releaseOf(current));
  const { topology } = csar;
  const deployed = current.settings.splits;
  const isCopy = split.kind === 'region' || !deployed || deployed.some((name) => sameLabel(name, split.name));
  const splits = isCopy ? deployed : deployedSplits(topology, [...deployed, split.name]);
  const release = releaseFrom(csar, request, releaseOf(current), diagnostics, splits);
  const towards = (settings: Settings): Promise<Model> => targetFor(platform, release, settings, current);

  const base = await towards(current.settings);
  const placements = placementsOf(split, isCopy, request);
  const whole = isCopy
    ? base
    : await towards(await withPlacements(platform, topology, { ...base.settings, splits }, { placements }));
  checkBoundary(current, whole, split, diagnostics);
  const choices = choicesOf(current, split, request, diagnostics);
  const placed = await towards(
    isCopy ? withCopy(base, split, choices, diagnostics) : onChosenHosts(whole, split, choices),
  );
  diagnostics.throwIfErrors();
  if (isCopy && placed.nodes.size === base.nodes.size) {
    throw refusal('boundary-not-running', `"${split.name}" has nothing to stand on yet. Deploy the rest first.`);
  }
  const target = await towards(withPins(base, placed, split, choices, isCopy));
  if (request.name === undefined && !fits(partialPlanner(topology)(split), current, target)) {
    const message = `That file is the partial plan of "${split.name}" for other instances. Give the split's name instead of a file.`;
    throw refusal('stale-plan', message);
  }
  return {
    kind: isCopy ? 'scale' : 'deploy',
    title: `${isCopy ? 'scale out' : 'deploy split'} ${split.name}`,
    current,
    target,
    source: request.plan === undefined ? await fittingPlan(current, target, split, diagnostics) : undefined,
    consumed: Object.keys(parametersOf(topology, split).inputs),
    csar,
    protects: () => true,
  };
}

/** A location for everything means the split's own hosts here. */
function placementsOf(
  split: Split,
  isCopy: boolean,
  { location, placements }: PlacementRequest,
): Record<string, string> {
  const guests = new Set(split.relationships.flatMap(({ kind, source }) => (kind === 'hosting' ? source : [])));
  const names = split.nodes.map(({ name }) => name);
  const hosts = location === undefined ? [] : names.filter((name) => !guests.has(name));
  const all = { ...Object.fromEntries(hosts.map((name) => [name, location!])), ...placements };
  const foreign = Object.keys(all).find((name) => !names.includes(name));
  const problem =
    isCopy && (location !== undefined || placements)
      ? `A copy of "${split.name}" goes where the split is`
      : foreign !== undefined
        ? `"${foreign}" is no node of the split "${split.name}"`
        : location !== undefined && hosts.length === 0 && `The split "${split.name}" has no host of its own`;
  if (problem)
    throw refusal('not-placeable', `${problem}. Leave out --location, and move nodes with "topoplan migrate".`);
  return all;
}

function checkBoundary(current: Model, wanted: Model, { name, boundary }: Split, diagnostics: Diagnostics): void {
  const names = new Set(boundary);
  for (const node of wanted.nodes.values()) {
    const { state = 'initial', drift } = current.nodes.get(node.id) ?? {};
    if (!names.has(node.name) || (state === 'started' && !drift)) continue;
    const message = `"${name}" needs "${node.name}" to run, but it is ${drift ?? state}. Bring it up first, with "topoplan heal" or "topoplan resume".`;
    diagnostics.error('boundary-not-running', message);
  }
}

function choicesOf(current: Model, split: Split, given: GivenInputs, diagnostics: Diagnostics): Choices {
  const selectors = new Selectors(current);
  const choices = new Map<string, number>();
  for (const node of choosableIn(split)) {
    const input = choiceInput(node);
    const text = own(given.inputTexts, input) ?? asText(own(given.inputs, input));
    const known = `It has: ${
      selectors
        .named(node)
        .map((one) => selectors.of(one))
        .join(', ') || 'none'
    }.`;
    const [chosen] = selectors.select(node, splitInstance(text).instance ?? text.trim());
    if (chosen && 'index' in chosen) choices.set(node, chosen.index);
    else if (text !== '') diagnostics.error('unknown-instance', `"${node}" has no instance ${text}. ${known}`);
    else if (split.userProvided.includes(node)) {
      diagnostics.error('missing-input', `Choose an instance of "${node}" with --input ${input}=NUMBER. ${known}`);
    }
  }
  return choices;
}

function fits(steps: StepGraph, current: Model, target: Model): boolean {
  return outline(steps) === outline(plan(current, target));
}

/** The partial plan that the CSAR ships, if it was made for just these steps. */
async function fittingPlan(
  current: Model,
  target: Model,
  split: Split,
  diagnostics: Diagnostics,
): Promise<PlanSource | undefined> {
  const release = releaseOf(target) as FullRelease;
  const shipped = await namedPlan(release, planNameOf(split));
  if (!shipped) return undefined;
  const asDeclared = partialPlanner(release.topology)(split);
  if (fits(asDeclared, current, target)) return shipped;
  if (shipped.xml !== (await partialPlanXml(release.topology, split, asDeclared))) {
    const message = `${shipped.file} was edited, but is made for other instances, so a generated plan runs. To edit that one, use --save-plan.`;
    diagnostics.warning('plan-not-used', message);
  }
  return undefined;
}
