import type { Backend } from '../backend.js';
import { EXIT } from '../exit-status.js';
import { type Cell, printJson, printTable } from '../output.js';

export async function showLocations(backend: Backend, { json }: { json?: boolean }): Promise<void> {
  const locations = await backend.listLocations();
  if (json) return printJson(locations);
  printTable(
    ['NAME', 'DRIVER', 'LEVEL', 'FREE', 'WHERE'],
    locations.map(({ name, driver, level, vacancies = '', summary }) => [name, driver, level, `${vacancies}`, summary]),
  );
}

export async function showChecks(backend: Backend, names: string[], { json }: { json?: boolean }): Promise<void> {
  const checks = await backend.checkLocations(names);
  if (checks.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
  if (json) return printJson(checks);
  const rows = checks.flatMap(({ name, findings }): Cell[][] =>
    findings.map(({ subject, ok, detail }) => [name, subject, ok ? ['ok', 'green'] : ['failed', 'red'], detail]),
  );
  printTable(['LOCATION', 'TRIED', 'RESULT', 'DETAIL'], rows);
}
