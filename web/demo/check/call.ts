/** Finds the tool calls in a text: in the model's own syntax, or as JSON in any API's reply or any model's markers. */

import { Cursor } from "../../src/chat/calls/cursor.ts";
import { INPUT } from "../../src/chat/custom-tool.ts";
import type { Turn } from "../../src/chat/turn.ts";
import { JsonTree, parsed, pointerTo, type Span } from "../json-tree.ts";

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
  /^(?:choices|candidates|message|delta|output|content|parts|params|function|custom|(?:tool|function)_?(?:calls?|use))$/i;
const NAME = String.raw`(?:functions\.)?([\p{L}\p{N}_][\p{L}\p{N}_.:/-]*?)`;
const MARKER = String.raw`(?:<[^/<>][^<>]*>|\[[A-Z_]+\])`;
/** Just before the arguments: `f(`, `<function=f>`, `to=functions.f`, or `f` between markers, where it is no role. */
const NAMED = new RegExp(
  String.raw`(?:(?<![\p{L}\p{N}_.:/-])${NAME}\(|(?:<function=|to=|${MARKER}(?!(?:json|assistant|model|final)\b))${NAME}(?::\d+|\[CALL_ID\]\w+)?(?:\s|>|json|\x60|${MARKER})*)\s*$`,
  "u",
);
/** A call that is not JSON alone: a statement such as `f()`, `f(a=1)` or `f(1, {`, or markers around other text. */
const OTHER_CALL = String.raw`(?<=(?:^|[;[>]|\),) *)(?<bare>[\w.]+)\((?:\)|\s*\w+\s*=|[^(){\n]+,(?=\s*\{))|<tool_call>[^{]*?</tool_call>`;
const NAME_ALONE = new RegExp(String.raw`^\s*${NAME}:?\s*$`, "u");

/** The model's reader is made for texts that its grammar has shaped, so it passes over much that is wrong. */
export function ownCallIn(text: string, turn: Turn): FoundCall | undefined {
  const [call] = turn.read(text, true).calls;
  if (!call?.complete || !parsed(call.arguments)) return undefined;
  const offset = text.includes(call.arguments) ? text.indexOf(call.arguments) : undefined;
  return { ...call, nameSpan: { from: 0, to: text.length }, offset };
}

/** One entry at least for each piece of JSON, so that nothing broken goes unseen beside a good call. */
export function jsonCallsIn(text: string): FoundCall[] {
  const calls: FoundCall[] = [];
  const starts = new RegExp(String.raw`[{}]|\[\s*\{|(?<=\})\]|(?<other>${OTHER_CALL})`, "gm");
  starts.lastIndex = /^\s*<think>.*?(?:<\/think>|$)/s.exec(text)?.[0].length ?? 0;
  for (let end = starts.lastIndex, start = starts.exec(text); start; start = starts.exec(text)) {
    const [lead, offset] = [text.slice(Math.max(end, start.index - 400), start.index), start.index];
    if (start.groups?.other) {
      const name = start[0].endsWith("()") ? start.groups.bare : undefined;
      calls.push({ name, nameSpan: { from: offset, to: starts.lastIndex }, arguments: "{}" });
      continue;
    }
    const cursor = new Cursor(text, offset, true);
    cursor.passJson();
    end = starts.lastIndex = cursor.at;
    const json = text.slice(offset, end);
    const [, called, marked] = NAMED.exec(lead) ?? [];
    const inner = parsed(json) ? callsWithin(parsed(json), "", new JsonTree(json), offset) : [];
    const name = called ?? marked ?? (inner.length > 0 ? undefined : NAME_ALONE.exec(lead)?.[1]);
    const from = name ? offset - lead.length + lead.lastIndexOf(name) : offset;
    const isClosed = !called || /^\s*\)/.test(text.slice(end));
    if (inner.length > 0 && !name) calls.push(...inner);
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
  const fields: Record<string, unknown> = Object(value) === value ? Object(value) : {};
  const nameKey = ["name", "toolName", "function"].find((each) => typeof fields[each] === "string");
  const key = ARGUMENTS.find((each) => each in fields);
  if ((fields.method ?? "tools/call") !== "tools/call") return [];
  const inner = Object.entries(nameKey && key ? {} : fields).flatMap(([each, part]) => {
    const isWayIn = Array.isArray(value) || WAY_IN.test(each);
    return isWayIn ? callsWithin(part, pointerTo(pointer, each), tree, shift) : [];
  });
  if (inner.length > 0 || Array.isArray(value)) return inner;
  const { from, to } = tree.mark(`${pointer}/${nameKey}`);
  const nameSpan = { from: from + shift, to: to + shift };
  const hasCallType = /call$|tool_?use$|^function$|^custom$/i.test(String(fields.type));
  // A tool's definition or result is no call, and neither are arguments beside the name.
  const isBare = Object.keys(fields).every((each) => /^(?:name|id|type|index)$/.test(each));
  const isCall = nameKey && !("description" in fields) && (key || isBare) && (hasCallType || !fields.type);
  // A list of parts holds text and thoughts too, but a list of calls holds nothing else.
  const isListed = /calls\/\d+$/i.test(pointer) || (/^\/\d+$/.test(pointer) && !fields.type && !fields.text);
  const isMeant = nameKey || key || hasCallType || isListed;
  if (!isCall) return isMeant && pointer && !("role" in fields) ? [{ nameSpan, arguments: "{}" }] : [];
  const [name, given] = [fields[nameKey] as string, key ? fields[key] : "{}"];
  // A custom tool's input is the one argument of the function that stands for it.
  const isCustom = /custom$|^custom/.test(String(fields.type ?? pointer));
  if (typeof given === "string")
    return [{ name, nameSpan, arguments: isCustom ? JSON.stringify({ [INPUT]: given }) : given }];
  const at = `${pointer}/${key}`;
  return [{ name, nameSpan, arguments: tree.text(at), offset: shift + tree.value(at).from }];
}
