import { type SplitDefinition, splitCsar } from '../platform/split/split-csar.js';
import type { JsonOption } from './options.js';
import { counted, paint, plain, print, printDiagnostics, printJson, say } from './output.js';

const MOST_NAMES = 12;

export async function split(path: string, { output, json }: JsonOption & { output?: string }): Promise<void> {
  const result = await splitCsar(path, output);
  if (json) return printJson({ ...result, file: output });
  printDiagnostics(result.warnings);
  print(result.splits.map(summaryOf).join('\n\n'));
  say(
    output === undefined ? 'Nothing was written. To get the CSAR with these plans, give -o PATH.' : `Wrote ${output}.`,
  );
}

function summaryOf({ name, kind, plan, steps, inputs, ...lists }: SplitDefinition): string {
  const { after, nodes, relationships, boundary, outputs } = lists;
  const given = inputs.map((input) => (input.required ? `${input.name} (required)` : input.name));
  const rows = Object.entries({ after, nodes, relationships, boundary, inputs: given, outputs })
    .filter(([, names]) => names.length > 0)
    .map(([title, names]) => {
      const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
      return plain(`  ${title.padEnd(14)} ${names.slice(0, MOST_NAMES).join(', ')}${more}`);
    });
  const title = paint('bold', `${kind === 'region' ? 'Scale-out region' : 'Split'} ${name}`);
  return [`${title}: plan ${plain(plan)}, ${counted(steps, 'step')}`, ...rows].join('\n');
}
