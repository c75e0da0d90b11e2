import type { Diagnostic } from './diagnostics.js';

/** `file:line:column: error: message`, then the source line with a marker under the column. No final newline. */
export function formatDiagnostic({ file, line, column, severity, message, sourceLine }: Diagnostic): string {
  const place = [file, line, line && column].filter((part) => part !== undefined).join(':');
  const lines = [`${place && `${place}: `}${severity}: ${message}`];
  if (sourceLine !== undefined && line !== undefined) {
    const gutter = ` ${line} | `;
    const indent = column === undefined ? /^\s*/.exec(sourceLine)?.[0] : sourceLine.slice(0, column - 1);
    lines.push(gutter + sourceLine, `${'| '.padStart(gutter.length)}${indent?.replace(/[^\t]/g, ' ')}^`);
  }
  // A user's text must not be able to steer the terminal.
  return lines.join('\n').replace(/[^\P{Cc}\t\n]/gu, '\uFFFD');
}
