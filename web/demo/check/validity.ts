/** The first question about a text: is it valid, however it is laid out and whoever wrote it? */

import { schemaAsMeant } from "../../src/chat/as-meant.ts";
import { INPUT } from "../../src/chat/custom-tool.ts";
import type { Tool } from "../../src/chat/offer.ts";
import { FORMATS, isFormat } from "../../src/grammar/front-ends/json-schema/formats.ts";
import { type CompileOptions, compile, type Grammar, type Mismatch } from "../../src/index.ts";
import { type Compiled, compileDemand } from "../constraint/build.ts";
import { wordAt } from "../constraint/locate.ts";
import { checkedTools, planCall } from "../constraint/tools.ts";
import { messageOf, placeOf } from "../format.ts";
import { isObject, JsonTree, parsed, type Span, syntaxErrorIn } from "../json-tree.ts";
import { BYTE_BUNDLE } from "./any-text.ts";
import { type FoundCall, jsonCallsIn, ownCallIn } from "./call.ts";
import { WIDTH } from "./numbers.ts";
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
  const { demand, options, grammar } = compiled;
  if ("tools" in demand) {
    const tools = checkedTools(demand.tools);
    const calls = await callsIn(text, compiled);
    if (calls.length > 0) return calls.flatMap((call) => callFaults(text, call, tools, options));
  } else if (typeof demand.constraint.schema === "string") {
    return schemaFaults(text, demand.constraint.schema, options);
  }
  // Without `strict`, a slip would no longer be read as it was meant.
  const hasSlips = grammar.findings.some(({ level }) => level === "warning");
  const changes = { ...LOOSEST, strict: hasSlips && options.strict };
  const mismatch = (await loosened(compiled, changes)).mismatch(text);
  // Only the real vocabulary has control tokens, and only the bytes spell every character.
  const inBytes =
    mismatch && "constraint" in demand
      ? (await loosened(compiled, changes, BYTE_BUNDLE)).mismatch(text)
      : mismatch;
  if (!mismatch || !inBytes) return skipsRules(grammar) ? cannotJudge() : [];
  const fault = mismatchFault(text, inBytes.index > mismatch.index ? inBytes : mismatch);
  const lead = "tools" in demand ? "This is no call in JSON or in this model's syntax. " : "";
  return [{ ...fault, message: lead + fault.message }];
}

export const skipsRules = ({ findings }: Grammar) => findings.some(({ level }) => level === "unenforced");

function cannotJudge(cause = ""): never {
  throw new Error(`The text breaks no rule that is enforced, but the page cannot judge the others. ${cause}`);
}

/** Empty unless the constraint is a list of tools. */
export async function callsIn(text: string, compiled: Compiled): Promise<FoundCall[]> {
  const { demand, options, grammar } = compiled;
  if (!("tools" in demand)) return [];
  const own = ownCallIn(text, await planCall(grammar.bundle, demand.tools, options));
  if (!own) return jsonCallsIn(text);
  const isWhole = (await loosened(compiled, LOOSEST)).matches(text.trim()) || grammar.matches(text);
  if (isWhole || callFaults(text, own, checkedTools(demand.tools), options).length > 0) return [own];
  // In another syntax than JSON, only the grammar can tell what else is wrong.
  return own.offset === undefined ? [] : jsonCallsIn(text);
}

/** The grammar under looser options, where its tab has any. A tag with slips may need `strict`. */
export async function loosened(
  { demand, options, grammar }: Compiled,
  changes: CompileOptions,
  bundle = grammar.bundle,
): Promise<Grammar> {
  const looser = options.whitespace ? { ...options, ...changes } : options;
  return (await compileDemand(bundle, demand, looser).catch(() => ({ grammar }))).grammar;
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
function schemaFaults(text: string, written: string, options: CompileOptions): Fault[] {
  if (parsed(text) === undefined) return [syntaxFault(text)];
  const schema = options.strict ? schemaAsMeant(written) : written;
  // What the mask admits is valid. It also reads more dialects than ajv.
  const loose = compile(BYTE_BUNDLE, { schema }, { ...options, ...LOOSEST });
  const mismatch = loose.mismatch(text);
  const formats = Array.from(schema.matchAll(/"format":"([\w-]+)"/g), ([, name]) => name);
  const isStrictOnly = (name: string) => WIDTH.test(name) || (isFormat(name) && !FORMATS.has(name));
  const needsStrict = options.strict && formats.some(isStrictOnly);
  if (!mismatch && !skipsRules(loose) && !needsStrict) return [];
  const tree = new JsonTree(text);
  try {
    return brokenRules(schema, text, options.strict).map(({ pointer, keyword, message }) => {
      return { field: pointer, rule: keyword, message: `${message}.`, span: tree.mark(pointer) };
    });
  } catch (error) {
    return mismatch ? [mismatchFault(text, mismatch)] : cannotJudge(messageOf(error));
  }
}

function callFaults(text: string, call: FoundCall, tools: Tool[], options: CompileOptions): Fault[] {
  const { name, nameSpan, offset } = call;
  const fault = (message: string) => [{ message, span: nameSpan }];
  const value = parsed(call.arguments);
  if (value === undefined && offset !== undefined) return [syntaxFault(text, call.arguments, offset)];
  if (name === undefined)
    return fault(
      'This is no tool call that the page can read. A call has a "name", and "arguments" in JSON.',
    );
  const tool = tools.find((each) => each.name === name);
  const names = tools.map((each) => each.name).join(", ");
  if (!tool) return fault(`There is no tool named ${JSON.stringify(name)}. The tools are ${names}.`);
  if (!isObject(value))
    return fault(`The arguments of ${name}, at ${placeOf(text, nameSpan.from)}, are no JSON object.`);
  const placed = ({ from, to }: Span) =>
    offset === undefined ? nameSpan : { from: from + offset, to: to + offset };
  const faults = schemaFaults(call.arguments, tool.parameters, options);
  if (faults.length > 0 || !tool.input || tool.input.syntax === "text")
    return faults.map((each) => ({ ...each, span: placed(each.span) }));
  const [{ syntax, definition }, input] = [tool.input, String(value[INPUT])];
  const constraint = syntax === "lark" ? { lark: definition } : { regex: definition };
  const mismatch = compile(BYTE_BUNDLE, constraint, { strict: options.strict }).mismatch(input);
  return mismatch ? [{ ...mismatchFault(input, mismatch, "The input"), span: nameSpan }] : [];
}
