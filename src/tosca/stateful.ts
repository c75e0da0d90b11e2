import type { NodeTemplate } from './topology.js';

const STORE_WORDS = /database|dbms|storage|volume|mysql|maria|postgres|mongo|redis|cassandra|sqlite/i;
const DB_AS_A_WORD = /DB(?![a-z]{2})|(?:^|[^A-Za-z])db(?![a-z])|Db(?![a-z])/;

/** Whether a node's types, capabilities or operations show that it keeps data. An explicit `stateful` mark overrides this. */
export function holdsData({ types, capabilities, operations }: NodeTemplate): boolean {
  return (
    types.some((type) => STORE_WORDS.test(type) || DB_AS_A_WORD.test(type)) ||
    capabilities.some((capability) =>
      capability.types.some((type) => /endpoint\W?database|database\W?endpoint/i.test(type)),
    ) ||
    operations.some(({ role }) => role === 'backup' || role === 'freeze')
  );
}
