/** Any property, attribute, input or output value. Always survives JSON. */
export type Value = null | boolean | number | string | Value[] | Values;

/** Keys are users' names, so read them with `own`. */
export interface Values {
  [name: string]: Value;
}

/** Reads a user-named key without falling through to `Object.prototype`. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

export function isMap(value: unknown): value is Values {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A value as a script or a sentence gets it: text as it is, nothing for null, JSON for the rest. */
export function asText(value: Value | undefined): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}
