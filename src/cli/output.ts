import { styleText } from 'node:util';
import { quote } from '../hosts/shell-text.js';
import type { Diagnostic } from '../tosca/diagnostics.js';
import { formatDiagnostic } from '../tosca/format-diagnostics.js';
import { asText, type Values } from '../tosca/value.js';

export type Colour = 'green' | 'red' | 'yellow' | 'cyan' | 'dim' | 'bold';

/** Names and logs come from CSARs and hosts, and must not steer the terminal. */
export function plain(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, (control) => (control === '\r' ? '' : '\uFFFD'));
}

export function paint(colour: Colour, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && !process.env.NO_COLOR
    ? styleText(colour, plain(text), { validateStream: false })
    : plain(text);
}

/** A result, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Progress or a remark, on stderr. */
export function say(text: string, colour?: Colour): void {
  process.stderr.write(`${colour ? paint(colour, text, process.stderr) : plain(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

const MOST_DIAGNOSTICS = 100;

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  const errorsLast = diagnostics.toSorted((a, b) => Number(a.severity === 'error') - Number(b.severity === 'error'));
  const errors = errorsLast.filter(({ severity }) => severity === 'error').slice(0, MOST_DIAGNOSTICS);
  const warnings = errorsLast.filter(({ severity }) => severity !== 'error').slice(0, MOST_DIAGNOSTICS - errors.length);
  for (const diagnostic of [...warnings, ...errors]) say(formatDiagnostic(diagnostic));
  const more = diagnostics.length - warnings.length - errors.length;
  if (more > 0) say(`... and ${more} more. --json lists them all.`);
}

export type Cell = string | [text: string, colour: Colour];

/** Columns that are empty in every row are left out. */
export function printTable(head: string[], rows: Cell[][]): void {
  const textOf = (cell: Cell = ''): string => plain(typeof cell === 'string' ? cell : cell[0]).replaceAll('\n', ' ');
  const columns = head.flatMap((title, index) => {
    const widest = rows.reduce((width, row) => Math.max(width, textOf(row[index]).length), 0);
    return widest === 0 ? [] : [{ index, width: Math.max(widest, title.length) }];
  });
  const line = (row: Cell[]): string =>
    columns
      .map(({ index, width }) => {
        const cell = row[index] ?? '';
        const text = textOf(cell);
        return (typeof cell === 'string' ? text : paint(cell[1], text)) + ' '.repeat(width - text.length);
      })
      .join('  ')
      .trimEnd();
  print([head.map((title): Cell => [title, 'dim']), ...rows].map(line).join('\n'));
}

export function printValues(values: Values): void {
  for (const [name, value] of Object.entries(values)) print(plain(`${name}: ${asText(value)}`.trimEnd()));
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(seconds: number): string {
  return seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function colourOf(state: string): Colour {
  if (['started', 'deployed', 'done'].includes(state)) return 'green';
  return ['error', 'failed', 'unknown', 'unhealthy', 'unreachable', 'interrupted'].includes(state) ? 'red' : 'yellow';
}

/** A name or a path as it has to be typed in a shell. */
export function typed(name: string): string {
  return /^[\p{L}\p{N}_./:@+-]+$/u.test(name) ? name : quote(name);
}
