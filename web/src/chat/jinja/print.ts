/** Python's ways to print a value: `str`, `repr`, `json.dumps`, `%` and `format`. */

import {
  asIndex,
  asText,
  checkSize,
  compare,
  type Dict,
  isNumber,
  isTrue,
  itemsOf,
  lengthOf,
  misuse,
  typeName,
  Undefined,
  type Value,
} from "./values.ts";

export function str(value: Value): string {
  if (typeof value === "string") return value;
  return value instanceof Undefined ? "" : repr(value);
}

export function repr(value: Value): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return floatText(value);
  if (typeof value === "string") return quoted(value);
  if (value instanceof Map) return `{${Array.from(value, (pair) => pair.map(repr).join(": ")).join(", ")}}`;
  if (!Array.isArray(value)) return value instanceof Undefined ? "Undefined" : `<${typeName(value)}>`;
  const items = value.map(repr).join(", ");
  return typeName(value) === "tuple" ? `(${items}${value.length === 1 ? "," : ""})` : `[${items}]`;
}

function floatText(value: number): string {
  if (!Number.isFinite(value)) return String(value).toLowerCase().replace("infinity", "inf");
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e16) return value.toExponential().replace(/e([+-])(?=\d$)/, "e$10");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const SHORT_ESCAPES: Record<string, string> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\\": "\\\\",
  " ": " ",
};

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/[\p{C}\p{Z}\\]/gu, (char) => {
    const code = char.codePointAt(0) as number;
    const [letter, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return SHORT_ESCAPES[char] ?? `\\${letter}${code.toString(16).padStart(width, "0")}`;
  });
  return quote + body.replaceAll(quote, `\\${quote}`) + quote;
}

/** The parameters are those of transformers' `tojson`. */
export function dumps(
  root: Value,
  ensureAscii: Value = false,
  indent: Value = null,
  separators: Value = null,
  sortKeys: Value = false,
): string {
  const unit = indent === null || typeof indent === "string" ? indent : repeated(" ", asIndex(indent));
  const [comma, colon] = separators ? itemsOf(separators).map(asText) : [unit === null ? ", " : ",", ": "];
  let size = 0;
  function write(value: Value, margin: string): string {
    size += margin.length + comma.length + colon.length;
    checkSize(size);
    if (typeof value === "number" && Number.isFinite(value)) return floatText(value);
    if (value === null || isNumber(value)) return String(value);
    if (typeof value === "string") return JSON.stringify(value);
    const inner = margin + (unit ?? "");
    const wrap = (open: string, items: string[], close: string) =>
      items.length > 0 ? open + inner + items.join(comma + inner) + margin + close : open + close;
    if (Array.isArray(value))
      return wrap(
        "[",
        value.map((item) => write(item, inner)),
        "]",
      );
    if (!(value instanceof Map)) throw misuse("write as JSON", value);
    const pairs = isTrue(sortKeys) ? [...value].sort(([a], [b]) => compare(a, b)) : [...value];
    const keyText = (key: Value) => JSON.stringify(typeof key === "string" ? key : write(key, ""));
    return wrap(
      "{",
      pairs.map(([key, item]) => keyText(key) + colon + write(item, inner)),
      "}",
    );
  }
  const text = write(root, unit === null ? "" : "\n");
  if (!isTrue(ensureAscii)) return text;
  return text.replace(/[\x7f-\uffff]/g, (half) => `\\u${half.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function repeated(text: string, count: number): string {
  checkSize(text.length * count);
  return text.repeat(Math.max(count, 0));
}

/** `align` is one of `<`, `>` and `^`. */
export function padded(text: string, width: number, align: string, fill = " "): string {
  const room = width - lengthOf(text);
  const left = align === "<" ? 0 : align === ">" ? room : Math.floor(room / 2);
  return repeated(fill, left) + text + repeated(fill, room - left);
}

/** Python rounds an exact half to the even side. */
export function fixed(value: number, digits: number): string {
  const isHalf = /^50*$/.test(value.toFixed(100).slice(digits - 100));
  const down = value.toFixed(digits + 1).replace(/\.?5$/, "");
  return isHalf && /[02468]$/.test(down) ? down : value.toFixed(digits);
}

/** Like `replace`, but stops before the text grows too long. */
export function filled(text: string, slots: RegExp, fill: (...groups: string[]) => string): string {
  let size = text.length;
  return text.replace(slots, (...groups) => {
    const part = fill(...groups);
    size += part.length;
    checkSize(size);
    return part;
  });
}

function converted(value: Value, type: string, precision?: string): string {
  if (type === "r") return repr(value);
  if (type === "s" || type === "") return str(value);
  if (!isNumber(value)) throw misuse("print as a number", value);
  if (type === "f") return fixed(Number(value), Number(precision ?? 6));
  return BigInt(typeof value === "number" ? Math.trunc(value) : value).toString(type === "x" ? 16 : 10);
}

/** `text % values` */
export function percentFormat(text: string, values: Value): string {
  const rest = typeName(values) === "tuple" ? [...itemsOf(values)].reverse() : [values];
  const slots = /%(?:\((\w+)\))?([-0]?)([1-9]\d*)?(?:\.(\d+))?([srdifx%])/g;
  return filled(text, slots, (_, key, flag, width, precision, type) => {
    if (type === "%") return "%";
    const value = key && values instanceof Map ? values.get(key) : rest.pop();
    if (value === undefined) throw new Error("too few arguments for a format");
    const fill = flag === "0" ? "0" : " ";
    return padded(converted(value, type, precision), Number(width ?? 0), flag === "-" ? "<" : ">", fill);
  });
}

/** `text.format(...)` */
export function braceFormat(text: string, args: Value[], named: Dict): string {
  let next = 0;
  const slots = /\{\{|\}\}|\{(\w*)(?:!([rs]))?(?::(?:(.)?([<>^]))?(0)?([1-9]\d*)?(?:\.(\d+))?([sdfx]?))?\}/g;
  return filled(text, slots, (whole, key, conversion, fill, align, zero, width, precision, type) => {
    if (key === undefined) return whole[0];
    const value = /^\d*$/.test(key) ? args[key ? Number(key) : next++] : named.get(key);
    if (value === undefined) throw new Error("too few arguments for a format");
    const side = align ?? (isNumber(value) ? ">" : "<");
    return padded(
      converted(value, conversion ?? type ?? "", precision),
      Number(width ?? 0),
      side,
      fill ?? zero,
    );
  });
}
