import fc from 'fast-check';

/** The step for `Node.operation`. */
export function step(id, after = [], row = 'host') {
  const [target, operation] = id.split('.');
  return { id, ref: { target, operation }, label: `${operation} ${target}`, row, after };
}

/** For each step, the ids of all that come before it. */
export function ancestorsOf(steps) {
  const ancestors = new Map();
  for (const { id, after } of steps) ancestors.set(id, new Set(after.flatMap((one) => [one, ...ancestors.get(one)])));
  return ancestors;
}

export function withoutImpliedEdges(steps) {
  const ancestors = ancestorsOf(steps);
  const needed = (after) => after.filter((one) => !after.some((other) => ancestors.get(other).has(one)));
  return steps.map((entry) => ({ ...entry, after: needed(entry.after) }));
}

export const stepGraphs = fc
  .array(fc.record({ row: fc.nat(4), picks: fc.array(fc.nat(), { maxLength: 3 }) }), {
    minLength: 2,
    maxLength: 30,
    size: 'max',
  })
  .map((drafts) => {
    const steps = drafts.map(({ row, picks }, index) => {
      const after = index === 0 ? [] : [...new Set(picks.map((pick) => `n${pick % index}.start`))];
      return step(`n${index}.start`, after, `host${row}`);
    });
    return { name: 'random', steps: withoutImpliedEdges(steps) };
  });
