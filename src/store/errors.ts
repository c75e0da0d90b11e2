import { refusal } from '../tosca/diagnostics.js';

export const DAMAGED = 'The store is damaged, and was left as it is. Restore it from a backup.';

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** By the codes of SQLite and of the system, and by PostgreSQL's SQLSTATE. */
const EXPLANATIONS: [codes: RegExp, kind: string, message: string][] = [
  [/^(SQLITE_(NOTADB|CORRUPT)|XX00[12]$)/, 'store-damaged', DAMAGED],
  [
    /^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT|EFBIG|53100$|58030$)/,
    'store-unwritable',
    'The store cannot be written: the disk is full or failing. Free some space; a run that had begun can then be resumed.',
  ],
  [
    /^SQLITE_(CANTOPEN|READONLY|PERM)/,
    'store-unwritable',
    'The store cannot be opened for writing. Check the permissions of TOPOPLAN_HOME.',
  ],
  [/^42501$/, 'store-unwritable', 'The user of TOPOPLAN_DATABASE_URL lacks rights. Make it the owner of the database.'],
  [/^SQLITE_BUSY/, 'store-busy', 'Another process has kept the store locked for too long. Try again.'],
  [/^(22021|54000)$/, 'bad-request', 'A name holds a NUL character, or is longer than 2,000 bytes. Use another.'],
  [/^22003$/, 'bad-request', 'A number is larger than any that the store holds. Use a smaller one.'],
];

/** Turns the faults of a disk or a database into what the user can do about them. Anything else is returned as it is. */
export function explainStoreError(error: unknown): unknown {
  const found = EXPLANATIONS.find(([codes]) => codes.test(codeOf(error)));
  return found ? refusal(found[1], found[2], undefined, { cause: error }) : error;
}
