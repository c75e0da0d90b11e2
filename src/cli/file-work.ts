import { readFile, writeFile } from 'node:fs/promises';
import { Refusal } from '../tosca/diagnostics.js';
import { EXIT } from './exit-status.js';
import type { InputOptions, JsonOption } from './options.js';
import { counted, paint, plain, print, printDiagnostics, printJson, say, typed } from './output.js';

interface WriteOptions extends JsonOption {
  output?: string;
}

export async function validateAll(
  paths: string[],
  { json, plan, input }: JsonOption & InputOptions & { plan?: string },
): Promise<void> {
  const { validate } = await import('../platform/reading/validate.js');
  const rows = [];
  for (const path of paths) {
    const row = await validate(path, { plan, inputs: Object.keys(input ?? {}) });
    rows.push(row);
    if (!row.valid) process.exitCode = EXIT.failed;
    if (json) continue;
    printDiagnostics(row.diagnostics);
    const errors = row.diagnostics.filter(({ severity }) => severity === 'error').length;
    const verdict = row.valid
      ? `${paint('green', 'valid')}, ${counted(row.nodes, 'node')}, ${counted(row.relationships, 'relationship')}`
      : `${paint('red', 'invalid')}, ${counted(errors, 'error')}`;
    print(`${plain(path)}: ${verdict}`);
  }
  if (json) printJson(rows);
}

async function deliver(xml: string, { output, json }: WriteOptions, facts: object = {}): Promise<void> {
  if (output !== undefined) await writeFile(output, xml);
  if (json) printJson({ ...facts, ...(output === undefined ? { xml } : { file: output }) });
  else if (output === undefined) print(xml.trimEnd());
  else say(`Wrote ${output}.`);
}

export async function writeGenerated(path: string, options: WriteOptions & { terminate?: boolean }): Promise<void> {
  const { generatePlan, readTopology } = await import('../platform/reading/generate-plan.js');
  const { topology, warnings } = await readTopology(path);
  printDiagnostics(warnings);
  const { xml, steps } = await generatePlan(topology, options);
  await deliver(xml, options, { steps });
}

export async function writeTemplates(
  path: string,
  { camunda, output }: WriteOptions & { camunda: '7' | '8' },
): Promise<void> {
  const { readTopology } = await import('../platform/reading/generate-plan.js');
  const { elementTemplates } = await import('../bpmn/element-templates.js');
  const templates = elementTemplates((await readTopology(path)).topology, `camunda${camunda}`);
  await deliver(`${JSON.stringify(templates, undefined, 2)}\n`, { output });
}

export async function convertPlan(file: string, options: WriteOptions): Promise<void> {
  const { convertWineryPlan } = await import('../bpmn/convert/convert-winery-plan.js');
  const { xml, diagnostics } = await convertWineryPlan({ file, text: await readFile(file, 'utf8') });
  if (xml === undefined) throw new Refusal(diagnostics);
  printDiagnostics(diagnostics);
  await deliver(xml, options, { diagnostics });
}

export async function initCsar(folder: string, { json }: JsonOption): Promise<void> {
  const { scaffold } = await import('../tosca/scaffold.js');
  const files = await scaffold(folder);
  if (json) return printJson({ files });
  print(files.map(plain).join('\n'));
  say(`To try it on this machine: topoplan deploy ${typed(folder)} --location local`);
}

export async function packFolder(path: string, { output, json }: WriteOptions): Promise<void> {
  const { packCsar } = await import('../tosca/archive/pack.js');
  const { file, warnings } = await packCsar(path, output);
  printDiagnostics(warnings);
  if (json) printJson({ file });
  else say(`Wrote ${file}.`);
}
