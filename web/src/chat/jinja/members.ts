/** What `value.name` and `value[key]` give: items, and those of Python's methods that change nothing. */

import { charsOf, slice } from "./operators.ts";
import { braceFormat, padded, str } from "./print.ts";
import {
  asIndex,
  asText,
  type Callable,
  callable,
  checkSize,
  type Dict,
  equals,
  isTrue,
  itemsOf,
  lengthOf,
  listAs,
  misuse,
  Namespace,
  pairsOf,
  table,
  Undefined,
  type Value,
} from "./values.ts";

/** Python's white space has four separators and U+0085, and not the byte order mark. */
const SPACE = String.raw`(?:(?!\ufeff)[\s\x1c-\x1f\x85])`;
const IS_SPACE = new RegExp(SPACE);
const SPACES = new RegExp(`(${SPACE}+)`);
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends a line at these.
const LINE_BREAK = /(\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029])/;

function strip(text: string, chars: Value = null, sides = "lr"): string {
  const set = chars === null ? undefined : new Set(asText(chars).split(""));
  const strips = (char: string) => set?.has(char) ?? IS_SPACE.test(char);
  let [start, end] = [0, text.length];
  if (sides.includes("l")) while (start < end && strips(text[start])) start++;
  if (sides.includes("r")) while (start < end && strips(text[end - 1])) end--;
  return text.slice(start, end);
}

function split(text: string, separator: Value = null, most: Value = -1n, fromRight = false): string[] {
  if (separator === "") throw new Error("empty separator");
  const limit = asIndex(most) < 0 ? Infinity : asIndex(most);
  if (separator !== null) {
    const parts = text.split(asText(separator));
    if (parts.length - 1 <= limit) return parts;
    const at = fromRight ? 0 : limit;
    const rest = parts.splice(at, parts.length - limit).join(asText(separator));
    return fromRight ? [rest, ...parts] : [...parts, rest];
  }
  // Words are at even indices, and the space between them at odd ones.
  const pieces = strip(text, null, fromRight ? "r" : "l").split(SPACES);
  const size = Math.max(pieces.length - 2 * limit, 0);
  const rest = pieces.splice(fromRight ? 0 : 2 * limit, size).join("");
  const words = pieces.filter((piece) => !IS_SPACE.test(piece));
  return (fromRight ? [rest, ...words] : [...words, rest]).filter(Boolean);
}

export function splitLines(text: string, keepEnds: Value = false): string[] {
  const pieces = text.split(LINE_BREAK);
  const lines: string[] = [];
  for (let at = 0; at < pieces.length; at += 2) {
    const end = pieces[at + 1] ?? "";
    if (pieces[at] || end) lines.push(isTrue(keepEnds) ? pieces[at] + end : pieces[at]);
  }
  return lines;
}

export function join(separator: string, texts: string[]): string {
  checkSize(separator.length * texts.length);
  return texts.join(separator);
}

function replace(text: string, old: Value, replacement: Value, count: Value = null): string {
  const parts = old === "" ? ["", ...text, ""] : split(text, old, count ?? -1n);
  return join(asText(replacement), parts);
}

function find(text: string, part: Value, start: Value = null, end: Value = null, last = false): bigint {
  const within = slice(text, start, end, null) as string;
  const at = last ? within.lastIndexOf(asText(part)) : within.indexOf(asText(part));
  const skipped = lengthOf(slice(text, null, start ?? 0n, null));
  return BigInt(at < 0 ? -1 : skipped + lengthOf(within.slice(0, at)));
}

function found(index: number | bigint): bigint {
  if (index < 0) throw new Error("index() found nothing");
  return BigInt(index);
}

export const capitalize = (text: string) => text.toLowerCase().replace(/^./su, (char) => char.toUpperCase());
const anyOf = (texts: Value) => (Array.isArray(texts) ? texts : [texts]).map(asText);
const parted = (parts: string[], separator: Value, missing: string[]) =>
  listAs("tuple", parts.length > 1 ? [parts[0], separator, parts[1]] : missing);

function method<Self extends Value>(names: string, run: (self: Self, ...args: Value[]) => Value): Callable {
  return callable(`self ${names}`, (self, ...args) => run(self as Self, ...args));
}
const onText = (run: (text: string, ...args: Value[]) => Value, names = "") => method(names, run);
const matching = (pattern: RegExp) => onText((text) => pattern.test(text));

/** Each takes the text as its first argument. */
export const TEXT_METHODS = table<Callable>({
  strip: onText((text, chars) => strip(text, chars), "chars"),
  lstrip: onText((text, chars) => strip(text, chars, "l")),
  rstrip: onText((text, chars) => strip(text, chars, "r")),
  split: onText((text, separator, most) => split(text, separator, most), "sep maxsplit"),
  rsplit: onText((text, separator, most) => split(text, separator, most, true), "sep maxsplit"),
  splitlines: onText(splitLines, "keepends"),
  partition: onText((text, separator) => parted(split(text, separator, 1n), separator, [text, "", ""])),
  rpartition: onText((text, separator) =>
    parted(split(text, separator, 1n, true), separator, ["", "", text]),
  ),
  join: onText((text, items) => join(text, itemsOf(items).map(asText))),
  replace: onText(replace, "old new count"),
  format: ([text, ...args], named) => braceFormat(text as string, args, named),
  startswith: onText((text, starts) => anyOf(starts).some((start) => text.startsWith(start))),
  endswith: onText((text, ends) => anyOf(ends).some((end) => text.endsWith(end))),
  removeprefix: onText((text, start) =>
    text.startsWith(asText(start)) ? text.slice(asText(start).length) : text,
  ),
  removesuffix: onText((text, end) =>
    end && text.endsWith(asText(end)) ? text.slice(0, -asText(end).length) : text,
  ),
  find: onText((text, part, start, end) => find(text, part, start, end)),
  rfind: onText((text, part, start, end) => find(text, part, start, end, true)),
  index: onText((text, part, start, end) => found(find(text, part, start, end))),
  count: onText((text, part) => BigInt(split(text, part).length - 1)),
  upper: onText((text) => text.toUpperCase()),
  lower: onText((text) => text.toLowerCase()),
  capitalize: onText(capitalize),
  title: onText((text) => text.replace(/\p{Cased}+/gu, capitalize)),
  ljust: onText((text, width, fill = " ") => padded(text, asIndex(width), "<", asText(fill))),
  rjust: onText((text, width, fill = " ") => padded(text, asIndex(width), ">", asText(fill))),
  zfill: onText((text, width) => padded(text, asIndex(width), ">", "0")),
  isdigit: matching(/^\p{Nd}+$/u),
  isnumeric: matching(/^\p{N}+$/u),
  isalpha: matching(/^\p{L}+$/u),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isspace: onText((text) => text !== "" && strip(text) === ""),
  islower: onText((text) => text === text.toLowerCase() && text !== text.toUpperCase()),
  isupper: onText((text) => text === text.toUpperCase() && text !== text.toLowerCase()),
});

const DICT_METHODS = table<Callable>({
  get: method<Dict>("", (dict, key, fallback = null) =>
    dict.has(key) ? (dict.get(key) as Value) : fallback,
  ),
  items: method<Dict>("", pairsOf),
  keys: method<Dict>("", (dict) => [...dict.keys()]),
  values: method<Dict>("", (dict) => [...dict.values()]),
  copy: ([dict]) => dict,
});

const LIST_METHODS = table<Callable>({
  index: method<Value[]>("", (list, item) => found(list.findIndex((each) => equals(each, item)))),
  count: method<Value[]>("", (list, item) => BigInt(list.filter((each) => equals(each, item)).length)),
  copy: ([list]) => list,
});

function methodOf(owner: Value, name: Value): Callable | undefined {
  const methods = typeof owner === "string" ? TEXT_METHODS : Array.isArray(owner) ? LIST_METHODS : undefined;
  const run = (owner instanceof Map ? DICT_METHODS : methods)?.get(name);
  return run && ((args, named) => run([owner, ...args], named));
}

/** `owner[key]`, which Jinja lets fall back on a method. */
export function item(owner: Value, key: Value): Value {
  if (owner instanceof Undefined) throw misuse("index", owner);
  let value: Value | undefined;
  if (owner instanceof Map) value = owner.get(key);
  else if (owner instanceof Namespace) value = owner.fields.get(key);
  else if (typeof key === "bigint" && (typeof owner === "string" || Array.isArray(owner))) {
    const items = typeof owner === "string" ? charsOf(owner) : owner;
    value = items[Number(key) + (key < 0 ? items.length : 0)];
  }
  return value === undefined ? (methodOf(owner, key) ?? new Undefined(str(key))) : value;
}

/** `owner.name`, which Jinja lets fall back on an item. */
export const attribute = (owner: Value, name: string): Value => methodOf(owner, name) ?? item(owner, name);
