/** Reads a peer's reply as kindly as an app could. */

import { Allow, parse } from "partial-json";

export interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
}

const NO_VALUE = /^(null|none|n\/a|unknown|not (specified|stated|provided|mentioned))$/i;

/** The JSON at the first brace, whatever surrounds it. `unfinished` is the kinds of value that may lack their end. */
export function firstObject(
  text: string,
  unfinished: number = Allow.ALL,
): Record<string, unknown> | undefined {
  const rest = text.slice(Math.max(0, text.indexOf("{")));
  if (!rest.startsWith("{")) return undefined;
  try {
    return parse(rest, unfinished);
  } catch {
    return undefined;
  }
}

/** Unwraps an echo of the schema, drops unknown keys and words for "nothing", and gives a string where one is due. */
export function lenientValue(value: unknown, schema: Schema): unknown {
  if (Array.isArray(value)) return value.map((item) => lenientValue(item, schema.items ?? schema));
  if (schema.properties) {
    const fields = Object(Object(value).properties ?? value);
    const known = Object.entries(schema.properties).filter(([name]) => name in fields);
    return Object.fromEntries(known.map(([name, inner]) => [name, lenientValue(fields[name], inner)]));
  }
  if (typeof value === "object") return value && lenientValue(Object(value).value ?? null, schema);
  return NO_VALUE.test(String(value)) ? null : schema.type === "string" ? String(value) : value;
}

/** The calls in granite's markers. A closing marker may be missing, and arguments may be JSON text. */
export function writtenCalls(text: string): { name: string; arguments: unknown }[] {
  return text
    .split("<tool_call>")
    .slice(1)
    .map((block) => {
      const { name = "", arguments: given = null } = firstObject(block, 0) ?? {};
      return {
        name: String(name),
        arguments: typeof given === "string" ? (firstObject(given, 0) ?? null) : given,
      };
    });
}
