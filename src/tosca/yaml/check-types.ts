import { capabilitiesOf, type Reading } from './drafts.js';
import { TYPE_KINDS } from './grammar.js';
import { gatherOperations } from './interfaces.js';
import { requirementsOf } from './requirements.js';

/** Finds the faults in types that no template uses. Reading a part is what checks it. */
export function checkTypes(reading: Reading): void {
  const { types, definitions } = reading;
  for (const kind of TYPE_KINDS) {
    for (const type of types.declared(kind)) {
      if (kind === 'interface') continue;
      definitions.ofType(type, 'properties');
      definitions.ofType(type, 'attributes');
      if (kind === 'node' || kind === 'relationship') gatherOperations(types, kind, type.layers, []);
      if (kind !== 'node') continue;
      capabilitiesOf(reading, type);
      requirementsOf(reading, type);
    }
  }
}
