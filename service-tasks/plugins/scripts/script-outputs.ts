import type { Value, Values } from '../../../src/tosca/value.js';

/**
 * The outputs file holds the script's `name=value` lines, and between pairs of NULs the variables that were
 * collected from it, which may span lines. An empty pair begins a collection, and only the last one counts.
 * A variable without a name is a JSON object of outputs that keep their structure.
 */
export function parseOutputs(text: string): [string, Value][] {
  const pieces = text.split('\0');
  const collected = pieces.filter((_, index) => index % 2 === 1);
  const lines = pieces.filter((_, index) => index % 2 === 0).flatMap((piece) => piece.split(/\r?\n/));
  const records = collected.slice(collected.lastIndexOf('') + 1);
  const structured = records.filter((record) => record.startsWith('={'));
  return [
    ...structured.flatMap((record) => Object.entries(JSON.parse(record.slice(1)) as Values)),
    ...assignments([...records, ...lines]),
  ];
}

export function assignments(lines: string[]): [string, string][] {
  return lines.flatMap((line): [string, string][] => {
    const equals = line.indexOf('=');
    return equals > 0 ? [[line.slice(0, equals).trim(), line.slice(equals + 1)]] : [];
  });
}
