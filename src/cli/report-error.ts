import { type Diagnostic, messageOf, Refusal } from '../tosca/diagnostics.js';
import { EXIT } from './exit-status.js';
import { printDiagnostics, printJson, say } from './output.js';

export function reportError(error: unknown, json: boolean): void {
  process.exitCode = EXIT.failed;
  const isExpected = error instanceof Refusal || (error instanceof Error && 'syscall' in error);
  const diagnostics: Diagnostic[] =
    error instanceof Refusal
      ? error.diagnostics
      : [{ severity: 'error', code: 'unexpected', message: messageOf(error) }];
  printDiagnostics(diagnostics);
  if (json) printJson({ status: 'refused', diagnostics });
  if (isExpected) return;
  if (process.env.TOPOPLAN_DEBUG && error instanceof Error) say(error.stack ?? '');
  else say('This is a fault in topoplan. Set TOPOPLAN_DEBUG=1 to see where, and please report it.');
}
