import { getSystemErrorMap } from 'node:util';
import { type Diagnostic, messageOf, Refusal } from '../tosca/diagnostics.js';
import { EXIT } from './exit-status.js';
import { printDiagnostics, printJson, say } from './output.js';

export function reportError(error: unknown, json: boolean): void {
  process.exitCode = EXIT.failed;
  const explained = explain(error);
  const diagnostics = explained ?? [{ severity: 'error', code: 'unexpected', message: messageOf(error) }];
  printDiagnostics(diagnostics);
  if (json) printJson({ status: 'refused', diagnostics });
  if (explained) return;
  if (process.env.TOPOPLAN_DEBUG && error instanceof Error) say(error.stack ?? '');
  else say('This is a fault in topoplan. Set TOPOPLAN_DEBUG=1 to see where, and please report it.');
}

/** Undefined for a fault in topoplan itself. */
function explain(error: unknown): Diagnostic[] | undefined {
  if (error instanceof Refusal) return error.diagnostics;
  if (!(error instanceof Error)) return undefined;
  if (error.message.includes('better_sqlite3.node')) {
    const message =
      `The SQLite module is not built for this Node (${process.version}): Node has changed, or npm skipped ` +
      'its install script. Install topoplan again, with --allow-scripts=better-sqlite3; in a checkout, run npm ci.';
    return [{ severity: 'error', code: 'not-built', message }];
  }
  const { syscall, errno = 0, path } = error as NodeJS.ErrnoException;
  if (syscall === undefined) return undefined;
  const reason = getSystemErrorMap().get(errno)?.[1];
  const message = path && reason ? `This cannot be used: ${reason}.` : error.message;
  return [{ severity: 'error', code: 'system-error', message, file: path }];
}
