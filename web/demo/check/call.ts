/** Finds a tool call in a text, in the model's own syntax or as JSON in any wrapper. */

import type { Compiled } from "../constraint/build.ts";
import { checkedTools, planCall } from "../constraint/tools.ts";
import { isObject, JsonTree, parsed, type Span } from "../json-tree.ts";

export interface FoundCall {
  name: string;
  nameSpan: Span;
  /** JSON text. */
  arguments: string;
  /** Where a span of the arguments lies in the text. */
  place(span: Span): Span;
}

export async function callIn(
  text: string,
  { demand, options, grammar }: Compiled,
): Promise<FoundCall | undefined> {
  if (!("tools" in demand)) return undefined;
  const { calls } = (await planCall(grammar.bundle, demand.tools, options)).read(text, true);
  const own = calls.length === 1 && calls[0].complete && parsed(calls[0].arguments) ? calls[0] : undefined;
  const whole = { from: 0, to: text.length };
  const read = own && { name: own.name, nameSpan: whole, arguments: own.arguments, place: () => whole };
  // The model's reader gives no places, so it decides only where it has turned another syntax into JSON.
  if (read && !text.includes(read.arguments)) return read;
  return (
    jsonCallIn(
      text,
      checkedTools(demand.tools).map(({ name }) => name),
    ) ?? read
  );
}

/** Reads a call that is JSON, as models and APIs write it: with its name inside, or just before the arguments. */
function jsonCallIn(text: string, names: string[]): FoundCall | undefined {
  const start = text.indexOf("{");
  const json = text.slice(start, text.lastIndexOf("}") + 1);
  const value = parsed(json);
  if (!isObject(value)) return undefined;
  const shift = ({ from, to }: Span, by = start) => ({ from: from + by, to: to + by });

  const before = names.filter((name) => text.slice(0, start).includes(name));
  const [outer] = before.sort((a, b) => b.length - a.length);
  const [holder, at] = isObject(value.function) ? [value.function, "/function"] : [value, ""];
  const key = ["arguments", "parameters", "input", "args"].find((each) => each in holder);
  if (outer && !(key && holder.name === outer)) {
    return { name: outer, nameSpan: { from: 0, to: start }, arguments: json, place: shift };
  }
  if (typeof holder.name !== "string") return undefined;

  const tree = new JsonTree(json);
  const nameSpan = shift(tree.mark(`${at}/name`));
  const given = key ? holder[key] : "{}";
  const span = shift(tree.value(key ? `${at}/${key}` : at));
  if (typeof given === "string") return { name: holder.name, nameSpan, arguments: given, place: () => span };
  const written = text.slice(span.from, span.to);
  return { name: holder.name, nameSpan, arguments: written, place: (inner) => shift(inner, span.from) };
}
