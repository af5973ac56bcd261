/** The first question about a text: is it valid, however it is laid out and whoever wrote it? */

import { schemaAsMeant } from "../../src/chat/as-meant.ts";
import { INPUT } from "../../src/chat/custom-tool.ts";
import type { Tool } from "../../src/chat/offer.ts";
import { type CompileOptions, compile, type Grammar, type Mismatch } from "../../src/index.ts";
import { type Compiled, grammarOf } from "../constraint/build.ts";
import { wordAt } from "../constraint/locate.ts";
import { checkedTools } from "../constraint/tools.ts";
import { messageOf, placeOf } from "../format.ts";
import { isObject, JsonTree, parsed, type Span, syntaxErrorIn } from "../json-tree.ts";
import { BYTE_BUNDLE } from "./any-text.ts";
import { type FoundCall, jsonCallsIn, ownCallIn } from "./call.ts";
import { brokenRules } from "./validator.ts";

export interface Fault {
  /** A JSON pointer, where the fault is in one value. */
  field?: string;
  message: string;
  /** The schema's keyword. */
  rule?: string;
  span: Span;
  /** Where the constraint itself stopped reading. */
  mismatch?: Mismatch;
}

/** Layout, key order, closed objects and escapes are choices about writing, and no part of the constraint. */
export const LOOSEST = { whitespace: "flexible", keyOrder: "any", strict: false, escapes: "any" } as const;

/** Empty if the text is valid. */
export async function faultsOf(text: string, compiled: Compiled): Promise<Fault[]> {
  const { demand, options } = compiled;
  if ("tools" in demand) {
    const tools = checkedTools(demand.tools);
    const calls = await callsIn(text, compiled);
    const faults = await Promise.all(calls.map((call) => callFaults(text, call, tools, options)));
    if (calls.length > 0) return faults.flat();
  } else if (typeof demand.constraint.schema === "string") {
    return schemaFaults(text, demand.constraint.schema, options);
  }
  const loose = options.whitespace ? { ...options, ...LOOSEST } : options;
  const mismatch = (await loosened(compiled, LOOSEST)).mismatch(text);
  if (!mismatch) return [];
  const fault = mismatchFault(text, mismatch);
  if ("tools" in demand)
    return [{ ...fault, message: `This is no call in JSON or in this model's syntax. ${fault.message}` }];
  // Only the real vocabulary has control tokens, and only the bytes spell every character.
  const inBytes = await grammarOf(BYTE_BUNDLE, demand, loose).catch(() => undefined);
  const other = inBytes ? inBytes.mismatch(text) : mismatch;
  return other ? [mismatchFault(text, other.index > mismatch.index ? other : mismatch)] : [];
}

/** Empty unless the constraint is a list of tools. */
export async function callsIn(text: string, compiled: Compiled): Promise<FoundCall[]> {
  const { demand, options } = compiled;
  if (!("tools" in demand)) return [];
  const own = await ownCallIn(text, compiled);
  if (!own) return jsonCallsIn(text);
  const isWhole = (await loosened(compiled, LOOSEST)).matches(text.trim()) || compiled.grammar.matches(text);
  if (isWhole || (await callFaults(text, own, checkedTools(demand.tools), options)).length > 0) return [own];
  // In another syntax than JSON, only the grammar can tell what else is wrong.
  return own.offset === undefined ? [] : jsonCallsIn(text);
}

/** The grammar under looser options. A regex or an EBNF grammar has none, and a tag with slips may need `strict`. */
export async function loosened(compiled: Compiled, changes: CompileOptions): Promise<Grammar> {
  const { demand, options, grammar } = compiled;
  if (!options.whitespace) return grammar;
  return grammarOf(grammar.bundle, demand, { ...options, ...changes }).catch(() => grammar);
}

export function mismatchFault(text: string, mismatch: Mismatch, subject = "The text"): Fault {
  const { index } = mismatch;
  const [culprit = ""] = text.slice(index, index + 2);
  const message = culprit
    ? `${subject} first breaks the constraint at ${placeOf(text, index)}.`
    : `Nothing is wrong so far, but ${subject.toLowerCase()} ends too soon, at ${placeOf(text, index)}.`;
  return { message, span: { from: index, to: index + culprit.length }, mismatch };
}

/** The JSON may be a part of the text, from `offset` on. */
function syntaxFault(text: string, json = text, offset = 0): Fault {
  const at = offset + syntaxErrorIn(json);
  const endsEarly = at >= offset + json.trimEnd().length;
  const message = `${endsEarly ? "The JSON ends too soon, at" : "This is not JSON, from"} ${placeOf(text, at)}.`;
  return { message, span: endsEarly ? { from: at, to: at } : wordAt(text, at) };
}

/** Throws if neither the grammar nor ajv can tell. */
async function schemaFaults(text: string, written: string, options: CompileOptions): Promise<Fault[]> {
  if (parsed(text) === undefined) return [syntaxFault(text)];
  const schema = options.strict ? schemaAsMeant(written) : written;
  // What the mask admits is valid. It also reads more dialects than ajv.
  const loose = await grammarOf(BYTE_BUNDLE, { constraint: { schema } }, { ...options, ...LOOSEST });
  const mismatch = loose.mismatch(text);
  if (!mismatch && loose.findings.every(({ level }) => level !== "unenforced")) return [];
  const tree = new JsonTree(text);
  try {
    return brokenRules(schema, text).map(({ pointer, keyword, message }) => {
      return { field: pointer, rule: keyword, message: `${message}.`, span: tree.mark(pointer) };
    });
  } catch (error) {
    if (mismatch) return [mismatchFault(text, mismatch)];
    throw new Error(`The page cannot judge the keywords that are skipped: ${messageOf(error)}`);
  }
}

async function callFaults(
  text: string,
  call: FoundCall,
  tools: Tool[],
  options: CompileOptions,
): Promise<Fault[]> {
  const { name, nameSpan, offset } = call;
  const fault = (message: string) => [{ message, span: nameSpan }];
  const value = parsed(call.arguments);
  if (value === undefined && offset !== undefined) return [syntaxFault(text, call.arguments, offset)];
  if (name === undefined)
    return fault('This JSON is no tool call. A call has a "name", and "arguments" in an object.');
  const tool = tools.find((each) => each.name === name);
  const names = tools.map((each) => each.name).join(", ");
  if (!tool) return fault(`There is no tool named ${JSON.stringify(name)}. The tools are ${names}.`);
  if (!isObject(value))
    return fault(`The arguments of ${name}, at ${placeOf(text, nameSpan.from)}, are no JSON object.`);
  const placed = ({ from, to }: Span) =>
    offset === undefined ? nameSpan : { from: from + offset, to: to + offset };
  const faults = await schemaFaults(call.arguments, tool.parameters, options);
  if (faults.length > 0 || !tool.input || tool.input.syntax === "text")
    return faults.map((each) => ({ ...each, span: placed(each.span) }));
  const [{ syntax, definition }, input] = [tool.input, String(value[INPUT])];
  const constraint = syntax === "lark" ? { lark: definition } : { regex: definition };
  const mismatch = compile(BYTE_BUNDLE, constraint, { strict: options.strict }).mismatch(input);
  return mismatch ? [{ ...mismatchFault(input, mismatch, "The input"), span: nameSpan }] : [];
}
