/** Copies an app's examples once. While they stay the same, so does the copy, and all that is derived from it can be kept. */

import { invalidOption } from "../errors.ts";
import type { Example } from "../request.ts";

const MAX_ROWS = 10_000;

/** Plain JSON that nothing changes. */
export type Rows = readonly Example[];

const NO_ROWS: Rows = [];
const ours = new WeakSet<Rows>();
const copies = new WeakMap<object, Rows>();
/** For an app that builds an equal list for each request. */
let latest = NO_ROWS;

export function checkExamples(examples: unknown): asserts examples is readonly Example[] {
  if (!Array.isArray(examples)) throw invalidOption("examples must be a list of { input, value }.");
  if (ours.has(examples)) return;
  if (examples.length > MAX_ROWS) {
    const count = examples.length.toLocaleString("en");
    throw invalidOption(`examples may have up to 10,000 rows, but has ${count}. Pass a sample of them.`);
  }
  const index = examples.findIndex((row) => typeof row?.input !== "string" || row.value === undefined);
  if (index >= 0)
    throw invalidOption(`examples[${index}] must be { input, value }, with a string as its input.`);
}

/** Each call compares every row, since an app may edit its list in place. */
export function rowsOf(examples: unknown): Rows {
  checkExamples(examples);
  if (examples.length === 0) return NO_ROWS;
  if (ours.has(examples)) return examples;
  const earlier = copies.get(examples) ?? latest;
  const isSame =
    earlier.length === examples.length && earlier.every((row, index) => isSameRow(row, examples, index));
  latest = isSame ? earlier : adopted(examples.map(copyOf));
  copies.set(examples, latest);
  return latest;
}

/** For a copy that has crossed to a worker. */
export function adopted(rows: Rows): Rows {
  ours.add(rows);
  return rows;
}

function copyOf({ input, value }: Example, index: number): Example {
  try {
    return { input, value: JSON.parse(JSON.stringify(value, refuseOpaque)) };
  } catch (cause) {
    throw invalidOption(`examples[${index}].value is not JSON (${cause}). Use plain values.`);
  }
}

/** JSON would write a Map or a promise as an empty object. */
function refuseOpaque(_: string, value: unknown): unknown {
  const kind = typeof value === "object" && value && {}.toString.call(value).slice("[object ".length, -1);
  if (kind && kind !== "Object" && kind !== "Array") throw new TypeError(`it holds a ${kind}`);
  return value;
}

function isSameRow(copy: Example, examples: readonly Example[], index: number): boolean {
  const row = examples[index];
  if (row.input !== copy.input) return false;
  // The slow way is for values that JSON changes, such as dates.
  return isEqual(copy.value, row.value) || isEqual(copy.value, copyOf(row, index).value);
}

function isEqual(json: unknown, given: unknown): boolean {
  if (typeof json !== "object" || json === null || typeof given !== "object" || given === null)
    return json === given;
  if (Object.getPrototypeOf(json) !== Object.getPrototypeOf(given)) return false;
  if (Array.isArray(json)) {
    const items = given as unknown[];
    for (let at = 0; at < json.length; at++) if (!isEqual(json[at], items[at])) return false;
    return json.length === items.length;
  }
  let surplus = 0;
  for (const key in json) {
    if (!isEqual(json[key as never], given[key as never])) return false;
    surplus--;
  }
  for (const _ in given) surplus++;
  return surplus === 0;
}
