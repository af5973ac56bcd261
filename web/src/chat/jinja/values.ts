/**
 * Python's values, as a template sees them: an int is a bigint, a float a number and a dict a Map. Nothing in them
 * leads to a JavaScript object's properties, which is why a template cannot reach the page.
 */

export type Value =
  null | boolean | bigint | number | string | Value[] | Dict | Namespace | Undefined | Callable;

export type Dict = Map<Value, Value>;
export type Callable = (args: Value[], named: Dict) => Value;

/** Prints as nothing and is empty. Any other use raises. */
export class Undefined {
  constructor(readonly name: string) {}
}

/** The only value that can change. */
export class Namespace {
  constructor(readonly fields: Dict) {}
}

const kinds = new WeakMap<Value[], "tuple" | "generator">();

/** A tuple prints in parentheses, and a generator is true even if it is empty. */
export function listAs(kind: "tuple" | "generator", items: Value[]): Value[] {
  kinds.set(items, kind);
  return items;
}

export const pairsOf = (dict: Dict): Value[] => Array.from(dict, (pair) => listAs("tuple", pair));

/** Of characters and items, in any one value and in the output. */
export const MAX_SIZE = 8_000_000;

/** The template took too much time or room. */
export class LimitError extends Error {}

/** Called before a value of this size is made. */
export function checkSize(size: number): void {
  if (size > MAX_SIZE) throw new LimitError(`it makes a value of over ${MAX_SIZE} characters`);
}

const sizes = new WeakMap<object, number>();
/** An item costs about as much time and room as this many characters. */
export const ITEM_SIZE = 8;

/** A part that is held twice counts twice, so the size bounds the work of printing or comparing. */
export function sizeOf(value: Value): number {
  if (typeof value === "string") return value.length;
  if (!Array.isArray(value) && !(value instanceof Map)) return 1;
  let size = sizes.get(value);
  if (size === undefined) {
    size = 0;
    for (const [key, item] of value.entries()) size += ITEM_SIZE + sizeOf(key) + sizeOf(item);
    sizes.set(value, size);
  }
  return size;
}

export function typeName(value: Value): string {
  if (value === null) return "NoneType";
  if (Array.isArray(value)) return kinds.get(value) ?? "list";
  if (value instanceof Map) return "dict";
  if (typeof value === "object") return value instanceof Undefined ? "Undefined" : "Namespace";
  const names: Record<string, string> = { boolean: "bool", bigint: "int", number: "float", string: "str" };
  return names[typeof value] ?? "function";
}

/** The error for an operation that these values do not support. */
export function misuse(operation: string, ...values: Value[]): Error {
  const missing = values.find((value) => value instanceof Undefined);
  if (missing) return new Error(`'${missing.name}' is undefined`);
  return new Error(`cannot ${operation} ${values.map(typeName).join(" and ")}`);
}

export const isNumber = (value: Value): value is bigint | number | boolean =>
  typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";

export function isTrue(value: Value): boolean {
  if (Array.isArray(value)) return value.length > 0 || kinds.get(value) === "generator";
  if (value instanceof Map) return value.size > 0;
  return !(value instanceof Undefined) && (Boolean(value) || Number.isNaN(value));
}

export function asText(value: Value): string {
  if (typeof value !== "string") throw misuse("take as text", value);
  return value;
}

export function asIndex(value: Value): number {
  if (typeof value !== "bigint" && typeof value !== "boolean") throw misuse("count by", value);
  return Number(value);
}

export function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) return [...value.keys()];
  if (value instanceof Undefined) return [];
  if (typeof value !== "string") throw misuse("loop over", value);
  checkSize(value.length * ITEM_SIZE);
  return [...value];
}

/** Python counts a text's code points. */
export function lengthOf(value: Value): number {
  if (typeof value !== "string") return itemsOf(value).length;
  return value.replace(/[\ud800-\udbff](?=[\udc00-\udfff])/g, "").length;
}

export function equals(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (isNumber(a) && isNumber(b)) return a <= b && a >= b;
  if (Array.isArray(a) && Array.isArray(b)) {
    return typeName(a) === typeName(b) && a.length === b.length && a.every((item, at) => equals(item, b[at]));
  }
  if (a instanceof Map && b instanceof Map) {
    return (
      a.size === b.size && [...a].every(([key, item]) => b.has(key) && equals(item, b.get(key) as Value))
    );
  }
  return a instanceof Undefined && b instanceof Undefined;
}

export function compare(a: Value, b: Value): number {
  if (isNumber(a) && isNumber(b)) return Number(a > b) - Number(a < b);
  if (typeof a === "string" && typeof b === "string") {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
  }
  if (!Array.isArray(a) || !Array.isArray(b)) throw misuse("compare", a, b);
  const at = a.findIndex((item, index) => index < b.length && !equals(item, b[index]));
  return at < 0 ? a.length - b.length : compare(a[at], b[at]);
}

export function contains(container: Value, item: Value): boolean {
  if (typeof container === "string") return container.includes(asText(item));
  return container instanceof Map
    ? container.has(item)
    : itemsOf(container).some((each) => equals(each, item));
}

/** A function whose arguments may also be given by these names. Those left out are `undefined`. */
export function callable(names: string, run: (...args: Value[]) => Value): Callable {
  const parameters = names.split(" ");
  return (args, named) => {
    const given = [...args];
    for (const [name, value] of named) {
      const index = parameters.indexOf(name as string);
      if (index < 0) throw new Error(`there is no argument named '${name}'`);
      given[index] = value;
    }
    return run(...given);
  };
}

/** A table that a template's names can index safely. */
export const table = <Entry>(entries: Record<string, Entry>): ReadonlyMap<Value, Entry> =>
  new Map(Object.entries(entries));
