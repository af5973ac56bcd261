/** Jinja's filters and tests. Each takes its operand as its first argument. */

import { attribute, capitalize, item, join, splitLines, TEXT_METHODS } from "./members.ts";
import { add, MAX_DIGITS, operate, slice } from "./operators.ts";
import { dumps, fixed, padded, percentFormat, repeated, repr, str } from "./print.ts";
import {
  asIndex,
  asText,
  type Callable,
  callable,
  checkSize,
  compare,
  type Dict,
  equals,
  ITEM_SIZE,
  isNumber,
  isTrue,
  itemsOf,
  lengthOf,
  listAs,
  misuse,
  pairsOf,
  sizeOf,
  table,
  Undefined,
  type Value,
} from "./values.ts";

const filter = (run: (...args: Value[]) => Value, names = "") => callable(`value ${names}`, run);
const byOperator = (operator: string) => filter((a, b) => operate(operator, a, b));
const byMethod =
  (name: string): Callable =>
  ([value, ...args], named) =>
    (TEXT_METHODS.get(name) as Callable)([str(value), ...args], named);
const isSequence = (value: Value) =>
  typeof value === "string" || Array.isArray(value) || value instanceof Map || value instanceof Undefined;

const COMPARISONS = {
  eq: "==",
  equalto: "==",
  ne: "!=",
  lt: "<",
  lessthan: "<",
  le: "<=",
  gt: ">",
  greaterthan: ">",
  ge: ">=",
  in: "in",
};

const TESTS = table<Callable>({
  ...Object.fromEntries(
    Object.entries(COMPARISONS).flatMap((names) => names.map((name) => [name, byOperator(names[1])])),
  ),
  defined: ([value]) => !(value instanceof Undefined),
  undefined: ([value]) => value instanceof Undefined,
  none: ([value]) => value === null,
  true: ([value]) => value === true,
  false: ([value]) => value === false,
  boolean: ([value]) => typeof value === "boolean",
  integer: ([value]) => typeof value === "bigint",
  float: ([value]) => typeof value === "number",
  number: ([value]) => isNumber(value),
  string: ([value]) => typeof value === "string",
  mapping: ([value]) => value instanceof Map,
  iterable: ([value]) => isSequence(value),
  sequence: ([value]) => isSequence(value),
  callable: ([value]) => typeof value === "function",
  sameas: ([value, other]) => value === other,
  odd: ([value]) => equals(operate("%", value, 2n), 1n),
  even: ([value]) => equals(operate("%", value, 2n), 0n),
  divisibleby: ([value, divisor]) => equals(operate("%", value, divisor), 0n),
  lower: byMethod("islower"),
  upper: byMethod("isupper"),
});

function lookUp(callables: ReadonlyMap<Value, Callable>, kind: string, name: Value): Callable {
  const found = callables.get(name);
  if (!found) throw new Error(`there is no ${kind} named ${repr(name)}`);
  return found;
}

/** A test has the name "is odd" or "is not odd". */
export function filterNamed(name: string): Callable {
  if (!name.startsWith("is ")) return lookUp(FILTERS, "filter", name);
  const words = name.split(" ");
  const test = lookUp(TESTS, "test", words[words.length - 1]);
  return words.length > 2 ? (args, named) => !test(args, named) : test;
}

/** Follows a path such as "function.name". */
function pick(value: Value, path: Value = null, fallback: Value = null): Value {
  const keys = typeof path === "string" ? path.split(".") : path === null ? [] : [path];
  return keys.reduce<Value>((owner, key) => {
    const found = item(owner, typeof key === "string" && /^\d+$/.test(key) ? BigInt(key) : key);
    return found instanceof Undefined ? (fallback ?? found) : found;
  }, value);
}

function sortKey(value: Value, caseSensitive: Value = false, path: Value = null): Value {
  const key = pick(value, path);
  return typeof key === "string" && !isTrue(caseSensitive) ? key.toLowerCase() : key;
}

function sorted(items: Value, reverse: Value = false, caseSensitive?: Value, path?: Value): Value[] {
  const keyed = itemsOf(items).map((value) => ({ value, key: sortKey(value, caseSensitive, path) }));
  const sign = isTrue(reverse) ? -1 : 1;
  return keyed.sort((a, b) => sign * compare(a.key, b.key)).map(({ value }) => value);
}

/** The items by key, in the order of each key's first appearance. */
function groups(items: Value, caseSensitive?: Value, path?: Value): Value[][] {
  const byKey = new Map<string, Value[]>();
  for (const value of itemsOf(items)) {
    const key = repr(sortKey(value, caseSensitive, path));
    if (!byKey.get(key)?.push(value)) byKey.set(key, [value]);
  }
  return [...byKey.values()];
}

/** Jinja reads whatever is false as an empty list here. */
const itemsIfAny = (items: Value) => (isTrue(items) ? itemsOf(items) : []);

/** A filter that runs another on each item reads that one's arguments as many times. */
const checkWork = (items: Value, args: Value[]) =>
  checkSize((itemsIfAny(items).length * sizeOf(args)) / ITEM_SIZE);

function selecting(keeps: boolean, byAttribute: boolean): Callable {
  return ([items, ...rest], named) => {
    checkWork(items, rest);
    const path = byAttribute ? rest.shift() : null;
    const test = rest.length > 0 ? lookUp(TESTS, "test", rest[0]) : ([value]: Value[]) => value;
    const passes = (value: Value) => isTrue(test([pick(value, path), ...rest.slice(1)], named));
    return listAs(
      "generator",
      itemsIfAny(items).filter((value) => passes(value) === keeps),
    );
  };
}

function map([items, name, ...args]: Value[], named: Dict): Value {
  checkWork(items, args);
  let size = 0;
  const each = (value: Value) => {
    if (name === undefined) return pick(value, named.get("attribute"), named.get("default"));
    const mapped = filterNamed(asText(name))([value, ...args], named);
    size += sizeOf(mapped);
    checkSize(size);
    return mapped;
  };
  return listAs("generator", itemsIfAny(items).map(each));
}

function indent(value: Value, width: Value = 4n, first: Value = false, blank: Value = false): string {
  const margin = typeof width === "string" ? width : repeated(" ", asIndex(width));
  const lines = splitLines(`${asText(value)}\n`);
  checkSize(margin.length * lines.length);
  const isIndented = (line: string, index: number) => (index === 0 ? isTrue(first) : line || isTrue(blank));
  return lines.map((line, index) => (isIndented(line, index) ? margin + line : line)).join("\n");
}

function truncate(
  value: Value,
  length: Value = 255n,
  killWords: Value = false,
  end: Value = "...",
  leeway: Value = 5n,
): Value {
  if (lengthOf(value) <= asIndex(length) + asIndex(leeway)) return value;
  const kept = asText(slice(value, null, BigInt(asIndex(length) - lengthOf(end)), null));
  return (
    (isTrue(killWords) || !kept.includes(" ") ? kept : kept.slice(0, kept.lastIndexOf(" "))) + asText(end)
  );
}

function toFloat(value: Value): number {
  if (value instanceof Undefined) throw misuse("convert", value);
  return isNumber(value) || (typeof value === "string" && value.trim()) ? Number(value) : Number.NaN;
}

function toInt(value: Value, fallback: Value = 0n): Value {
  if (typeof value === "bigint") return value;
  if (typeof value === "string" && value.length <= MAX_DIGITS && /^[-+]?\d+$/.test(value))
    return BigInt(value);
  return Number.isFinite(toFloat(value)) ? BigInt(Math.trunc(toFloat(value))) : fallback;
}

function round(value: Value, precision: Value = 0n, method: Value = "common"): Value {
  const scale = 10 ** asIndex(precision);
  if (method !== "common")
    return (method === "ceil" ? Math.ceil : Math.floor)(toFloat(value) * scale) / scale;
  return typeof value === "bigint" ? value : Number(fixed(toFloat(value), asIndex(precision)));
}

function entries(dict: Value): Value[] {
  if (!(dict instanceof Map)) throw misuse("list the items of", dict);
  return pairsOf(dict);
}

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};
const escapeHtml = filter((value) => str(value).replace(/[&<>"']/g, (char) => ENTITIES[char]));
const length = filter((value) => BigInt(lengthOf(value)));
const orElse = filter(
  (value, fallback = "", ifFalse = false) =>
    value instanceof Undefined || (isTrue(ifFalse) && !isTrue(value)) ? fallback : value,
  "default_value boolean",
);
const extreme = (reverse: boolean) =>
  filter(
    (items, sensitive, path) => item(sorted(items, reverse, sensitive, path), 0n),
    "case_sensitive attribute",
  );

const FILTERS = table<Callable>({
  abs: filter((value) => (compare(value, 0n) < 0 ? operate("-", 0n, value) : value)),
  "as tuple": filter((items) => listAs("tuple", itemsOf(items))),
  attr: filter((value, name) => attribute(value, asText(name))),
  batch: filter((value, count) => {
    const [items, size] = [itemsOf(value), Math.max(asIndex(count), 1)];
    return Array.from({ length: Math.ceil(items.length / size) }, (_, at) =>
      items.slice(at * size, (at + 1) * size),
    );
  }),
  capitalize: byMethod("capitalize"),
  center: filter((value, width = 80n) => padded(str(value), asIndex(width), "^"), "width"),
  count: length,
  d: orElse,
  default: orElse,
  dictsort: filter(
    (dict, sensitive, by = "key", reverse) =>
      sorted(entries(dict), reverse, sensitive, BigInt(by === "value")),
    "case_sensitive by reverse",
  ),
  e: escapeHtml,
  escape: escapeHtml,
  first: filter((items) => item(itemsOf(items), 0n)),
  float: filter(
    (value, fallback = 0) => (Number.isNaN(toFloat(value)) ? fallback : toFloat(value)),
    "default",
  ),
  format: ([text, ...args], named) =>
    percentFormat(str(text), named.size > 0 ? named : listAs("tuple", args)),
  groupby: filter(
    (items, path) =>
      groups(sorted(items, false, false, path), false, path).map((group) =>
        listAs("tuple", [pick(group[0], path), group]),
      ),
    "attribute",
  ),
  indent: filter(indent, "width first blank"),
  int: filter(toInt, "default"),
  items: filter((dict) => listAs("generator", dict instanceof Undefined ? [] : entries(dict))),
  join: filter(
    (items, separator = "", path) =>
      join(
        str(separator),
        itemsOf(items).map((value) => str(pick(value, path))),
      ),
    "d attribute",
  ),
  last: filter((items) => item(itemsOf(items), -1n)),
  length,
  list: filter((items) => [...itemsOf(items)]),
  lower: byMethod("lower"),
  map,
  max: extreme(true),
  min: extreme(false),
  reject: selecting(false, false),
  rejectattr: selecting(false, true),
  replace: ([text, old, replacement, ...count], named) =>
    byMethod("replace")([text, str(old), str(replacement), ...count], named),
  reverse: filter((items) => slice(typeof items === "string" ? items : itemsOf(items), null, null, -1n)),
  round: filter(round, "precision method"),
  safe: filter(str),
  select: selecting(true, false),
  selectattr: selecting(true, true),
  sort: filter(sorted, "reverse case_sensitive attribute"),
  string: filter(str),
  sum: filter((items, path, start = 0n) => {
    const terms = itemsOf(items).map((value) => pick(value, path));
    return Array.isArray(start) ? [start, ...terms].flatMap(itemsOf) : terms.reduce(add, start);
  }, "attribute start"),
  title: filter((value) => str(value).replace(/[^-\s({[<]+/g, capitalize)),
  tojson: filter(dumps, "ensure_ascii indent separators sort_keys"),
  trim: byMethod("strip"),
  truncate: filter(truncate, "length killwords end leeway"),
  unique: filter(
    (items, sensitive, path) =>
      listAs(
        "generator",
        groups(items, sensitive, path).map(([first]) => first),
      ),
    "case_sensitive attribute",
  ),
  upper: byMethod("upper"),
  wordcount: filter((value) => BigInt(str(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
});
