/** Turns the app's data into values, as Python's `json.loads` would have it. */

import type { Dict, Value } from "./values.ts";

/** JSON text that keeps what `JSON.parse` loses: `1.0`, long numbers, and the order of numeric keys. */
export class JsonText {
  constructor(readonly text: string) {}
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s",:[\]{}]+|[[\]{}]/g;

export function toValue(data: unknown): Value {
  if (data instanceof JsonText) return loads(data.text);
  if (typeof data === "number") return Number.isSafeInteger(data) ? BigInt(data) : data;
  if (["string", "boolean", "bigint"].includes(typeof data) || data instanceof Map) return data as Value;
  if (typeof data !== "object" || data === null) return null;
  if (Array.isArray(data)) return data.map(toValue);
  const given = Object.entries(data).filter(([, item]) => item !== undefined);
  return new Map(given.map(([key, item]) => [key, toValue(item)]));
}

/** The text must be valid. */
function loads(text: string): Value {
  const tokens = text.match(TOKEN) as string[];
  let next = 0;
  function read(): Value {
    const token = tokens[next++];
    if (token !== "[" && token !== "{") return /^-?\d+$/.test(token) ? BigInt(token) : JSON.parse(token);
    const items: Value[] = [];
    while (tokens[next] !== "]" && tokens[next] !== "}") items.push(read());
    next++;
    if (token === "[") return items;
    const dict: Dict = new Map();
    for (let index = 0; index < items.length; index += 2) dict.set(items[index], items[index + 1]);
    return dict;
  }
  return read();
}
