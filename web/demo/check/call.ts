/** Finds the tool calls in a text: in the model's own syntax, or as JSON in any API's reply or any model's markers. */

import { Cursor } from "../../src/chat/calls/cursor.ts";
import { INPUT } from "../../src/chat/custom-tool.ts";
import type { Compiled } from "../constraint/build.ts";
import { planCall } from "../constraint/tools.ts";
import { isObject, JsonTree, parsed, pointerTo, type Span } from "../json-tree.ts";

export interface FoundCall {
  /** Undefined for JSON that names no tool, or is broken. */
  name?: string;
  nameSpan: Span;
  /** JSON text. */
  arguments: string;
  /** Where the arguments start in the text. Undefined if they are spelled otherwise there. */
  offset?: number;
}

const ARGUMENTS = ["arguments", "parameters", "input", "args"];
/** The keys that lead from a reply, a message or a part to its calls. */
const WAY_IN =
  /^(?:choices|candidates|message|output|content|parts|params|function|custom|(?:tool|function)_?(?:calls?|use))$/i;
const NAME = String.raw`(?:functions\.)?([\p{L}\p{N}_][\p{L}\p{N}_.:/-]*?)`;
const MARKER = String.raw`(?:<[^/<>][^<>]*>|\[[A-Z_]+\])`;
/** Just before the arguments: `f(`, `<function=f>`, `to=functions.f`, or `f` between markers. */
const NAMED = new RegExp(
  String.raw`(?:(?<![\p{L}\p{N}_.:/-])${NAME}\(|(?:<function=|to=|${MARKER}(?!json))${NAME}(?:\s|>|json|\x60|${MARKER})*)\s*$`,
  "u",
);
const NAME_ALONE = new RegExp(String.raw`^\s*${NAME}:?\s*$`, "u");

/** The model's reader is made for texts that its grammar has shaped, so it passes over much that is wrong. */
export async function ownCallIn(
  text: string,
  { demand, options, grammar }: Compiled,
): Promise<FoundCall | undefined> {
  if (!("tools" in demand)) return undefined;
  const [call] = (await planCall(grammar.bundle, demand.tools, options)).read(text, true).calls;
  if (!call?.complete || !parsed(call.arguments)) return undefined;
  const offset = text.includes(call.arguments) ? text.indexOf(call.arguments) : undefined;
  return { ...call, nameSpan: { from: 0, to: text.length }, offset };
}

/** One entry at least for each piece of JSON, so that nothing broken goes unseen beside a good call. */
export function jsonCallsIn(text: string): FoundCall[] {
  const calls: FoundCall[] = [];
  const starts = /[{}]|\[\s*\{/g;
  starts.lastIndex = /^\s*<think>.*?<\/think>/s.exec(text)?.[0].length ?? 0;
  for (let end = starts.lastIndex, start = starts.exec(text); start; start = starts.exec(text)) {
    const [lead, offset] = [text.slice(Math.max(end, start.index - 400), start.index), start.index];
    const cursor = new Cursor(text, offset, true);
    cursor.passJson();
    end = starts.lastIndex = cursor.at;
    const json = text.slice(offset, end);
    const [, called, marked] = NAMED.exec(lead) ?? [];
    const inner = parsed(json) ? callsWithin(parsed(json), "", new JsonTree(json), offset) : [];
    const name = called ?? marked ?? (inner.length > 0 ? undefined : NAME_ALONE.exec(lead)?.[1]);
    const from = name ? offset - lead.length + lead.lastIndexOf(name) : offset;
    const isClosed = !called || /^\s*\)/.test(text.slice(end));
    if (inner.length > 0 && (!name || inner[0].name === name)) calls.push(...inner);
    else
      calls.push({
        name: isClosed ? name : undefined,
        nameSpan: { from, to: from + (name?.length ?? 1) },
        arguments: json,
        offset,
      });
  }
  return calls;
}

function callsWithin(value: unknown, pointer: string, tree: JsonTree, shift: number): FoundCall[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.entries(value).flatMap(([key, part]) => {
    return Array.isArray(value) || WAY_IN.test(key)
      ? callsWithin(part, pointerTo(pointer, key), tree, shift)
      : [];
  });
  if (inner.length > 0 || !isObject(value)) return inner;
  const nameKey = ["name", "toolName", "function"].find((each) => typeof value[each] === "string");
  const key = ARGUMENTS.find((each) => each in value);
  const { from, to } = tree.mark(`${pointer}/${nameKey}`);
  const nameSpan = { from: from + shift, to: to + shift };
  // A tool's definition is no call, and neither are arguments beside the name.
  const isCall =
    nameKey &&
    !("description" in value) &&
    (key || Object.keys(value).every((each) => /^(?:name|id|type)$/.test(each)));
  const isMeant = nameKey || key || /call|tool_use|function/.test(String(value.type));
  if (!isCall) return isMeant && pointer && !("role" in value) ? [{ nameSpan, arguments: "{}" }] : [];
  const [name, given] = [value[nameKey] as string, key ? value[key] : "{}"];
  // A custom tool's input is the one argument of the function that stands for it.
  const isCustom = /custom$|^custom/.test(String(value.type ?? pointer));
  if (typeof given === "string")
    return [{ name, nameSpan, arguments: isCustom ? JSON.stringify({ [INPUT]: given }) : given }];
  const at = `${pointer}/${key}`;
  return [{ name, nameSpan, arguments: tree.text(at), offset: shift + tree.value(at).from }];
}
