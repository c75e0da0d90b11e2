import { expect, test } from 'vitest';
import { quotableLines } from '../../src/tosca/archive/quotable-lines.js';
import { formatDiagnostic } from '../../src/tosca/format-diagnostics.js';

const problem = { severity: 'error', code: 'unknown-type', message: 'No such type.' };

test('the marker stands under the column, also after tabs', () => {
  expect(formatDiagnostic({ ...problem, file: 'a.yaml', line: 12, column: 8, sourceLine: '\ttype: Sever' })).toBe(
    'a.yaml:12:8: error: No such type.\n 12 | \ttype: Sever\n    | \t      ^',
  );
});

test('what is unknown of the place is left out', () => {
  expect(formatDiagnostic({ ...problem, file: 'a.csar' })).toBe('a.csar: error: No such type.');
  expect(formatDiagnostic(problem)).toBe('error: No such type.');
});

test('control characters do not reach the terminal', () => {
  expect(formatDiagnostic({ ...problem, message: 'a\x1b[2Jb' })).toBe('error: a\uFFFD[2Jb');
});

test.each([
  'db_password: hunter2',
  'password:\n  type: string\n\n  default: hunter2',
  'private_key: |\n  -----BEGIN-----\n  hunter2',
  'tokens:\n- hunter2',
  'tokens:\n- value: hunter2',
  'url: mysql://root:hunter2@db/shop',
  '<VMPrivateKey>\nfirst\nhunter2\n</VMPrivateKey>',
])('no line of %j is quoted, but the next entry is', (secret) => {
  expect(quotableLines(`${secret}\nport: 80`).filter(Boolean)).toEqual(['port: 80']);
});
