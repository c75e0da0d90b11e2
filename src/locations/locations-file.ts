import type { Diagnostics, Position } from '../tosca/diagnostics.js';
import { asText, isMap, type Values } from '../tosca/value.js';
import { dataOf, parseData } from '../tosca/yaml/data.js';
import { child, isNull } from '../tosca/yaml/shape.js';
import { keyOf, positionOf as placeOf } from '../tosca/yaml/tree.js';

export interface LocationEntry {
  name: string;
  driver: string;
  settings: Values;
  positionOf: (key: string) => Position;
}

export function parseLocationsFile(text: string, file: string, diagnostics: Diagnostics): LocationEntry[] {
  const root = parseData(text, file, diagnostics);
  if (!root || diagnostics.hasErrors || isNull(root)) return [];
  if (root.kind !== 'map') {
    diagnostics.error('bad-location', 'Expected locations by name, as in "east: { driver: local }".', placeOf(root));
    return [];
  }
  return [...root.entries].flatMap(([name, node]) => {
    const positionOf = (key: string): Position => placeOf(keyOf(child(node, key) ?? node));
    const value = dataOf(node);
    const { driver, ...settings } = isMap(value) ? value : ({} as Values);
    if (driver) return [{ name, driver: asText(driver), settings, positionOf }];
    diagnostics.error('bad-location', `Location "${name}" needs a driver, as in "driver: ssh".`, positionOf('driver'));
    return [];
  });
}
