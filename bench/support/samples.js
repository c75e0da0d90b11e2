// Reads a CPU profile of the bundle, which has to be built with --source-maps.
import { existsSync, readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';

/** The launcher puts this before the first line of a chunk. */
const WRAPPER = '(function(exports,require,module,__filename,__dirname){';

const maps = new Map();

function sourceOf({ url, functionName, lineNumber, columnNumber }) {
  const path = `${url.replace('file://', '')}.map`;
  if (!maps.has(path)) maps.set(path, existsSync(path) && new SourceMap(JSON.parse(readFileSync(path, 'utf8'))));
  const map = maps.get(path);
  if (!map) return url || functionName;
  return map.findEntry(lineNumber, columnNumber - (lineNumber === 0 ? WRAPPER.length : 0)).originalSource ?? url;
}

/**
 * Each sample has its time `at` and its `length`, in milliseconds of the monotonic clock, and its `stack`: the
 * source file of each call, the innermost first. V8's own states are named like `(idle)`.
 */
export function readSamples(file) {
  const { nodes, samples, timeDeltas, startTime } = JSON.parse(readFileSync(file, 'utf8'));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const stacks = new Map();
  const visit = ({ id, callFrame, children = [] }, outer) => {
    stacks.set(id, [sourceOf(callFrame), ...outer]);
    for (const child of children) visit(byId.get(child), stacks.get(id));
  };
  visit(nodes[0], []);
  let at = startTime;
  return samples.map((id, index) => ({
    at: (at += timeDeltas[index]) / 1000,
    length: (timeDeltas[index + 1] ?? 0) / 1000,
    stack: stacks.get(id),
  }));
}
