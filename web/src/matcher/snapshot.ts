/** A grammar may compile its constraint again later, when the caller may have edited theirs. */

import { isPlain } from "../grammar/front-ends/json-schema/library-schemas.ts";

type Data = Record<string, unknown>;

/** Copies arrays and plain objects, with their sharing and cycles. A RegExp or a Standard JSON Schema is kept. */
export function snapshot<T>(root: T): T {
  const copies = new Map<unknown, Data>();
  const copyOf = (value: unknown) => {
    if (typeof value !== "object" || value === null) return value;
    const isArray = Array.isArray(value);
    if (!isArray && (!isPlain(value) || {}.propertyIsEnumerable.call(value, "~standard"))) return value;
    if (!copies.has(value)) copies.set(value, (isArray ? new Array(value.length) : { ...value }) as Data);
    return copies.get(value);
  };
  const result = copyOf(root) as T;
  for (const [original, copy] of copies) {
    for (const [key, value] of Object.entries(original as Data)) copy[key] = copyOf(value);
  }
  return result;
}
