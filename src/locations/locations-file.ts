import { isMap as isYamlMap, LineCounter, type Node, parseDocument, type YAMLMap } from 'yaml';
import { type Diagnostics, messageOf, type Position } from '../tosca/diagnostics.js';
import { asText, isMap, type Value, type Values } from '../tosca/value.js';

export interface LocationEntry {
  name: string;
  driver: string;
  settings: Values;
  positionOf: (key: string) => Position;
}

export function parseLocationsFile(text: string, file: string, diagnostics: Diagnostics): LocationEntry[] {
  const lineCounter = new LineCounter();
  // Pretty errors would quote the line, which may hold a password.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true });
  const at = (offset = 0): Position => ({ file, line: lineCounter.linePos(offset).line });
  for (const { message, pos } of document.errors) diagnostics.error('yaml-syntax', `${message}.`, at(pos[0]));
  if (diagnostics.hasErrors) return [];

  let content: Value;
  try {
    content = document.toJS() as Value;
  } catch (error) {
    diagnostics.error('yaml-syntax', `${messageOf(error)}.`, at());
    return [];
  }
  if (content === null) return [];
  if (!isMap(content)) {
    diagnostics.error('bad-location', 'Expected locations by name, as in "east: { driver: local }".', at());
    return [];
  }
  const pairOf = (map: unknown, key: string): YAMLMap['items'][number] | undefined =>
    isYamlMap(map) ? map.items.find((pair) => String(pair.key) === key) : undefined;

  return Object.entries(content).flatMap(([name, value]) => {
    const positionOf = (key: string): Position => {
      const location = pairOf(document.contents, name);
      return at(((pairOf(location?.value, key) ?? location)?.key as Node | undefined)?.range?.[0]);
    };
    const { driver, ...settings } = isMap(value) ? value : ({} as Values);
    if (driver) return [{ name, driver: asText(driver), settings, positionOf }];
    diagnostics.error('bad-location', `Location "${name}" needs a driver, as in "driver: ssh".`, positionOf('driver'));
    return [];
  });
}
