/** A value as JSON. A worker sends a large one so, and the server's own thread neither parses nor writes it. */
export type JsonText<Value> = string & { readonly of: Value };

export function toJsonText<Value extends object>(value: Value): JsonText<Value> {
  return JSON.stringify(value) as JsonText<Value>;
}
