/** The first question about a text: is it valid, however it is laid out and whoever wrote it? */

import { schemaAsMeant } from "../../src/chat/as-meant.ts";
import type { Tool } from "../../src/chat/offer.ts";
import type { CompileOptions, Grammar, Mismatch } from "../../src/index.ts";
import { type Compiled, grammarOf } from "../constraint/build.ts";
import { wordAt } from "../constraint/locate.ts";
import { checkedTools } from "../constraint/tools.ts";
import { placeOf } from "../format.ts";
import { JsonTree, parsed, type Span } from "../json-tree.ts";
import { BYTE_BUNDLE } from "./any-text.ts";
import { callIn, type FoundCall } from "./call.ts";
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
    const call = await callIn(text, compiled);
    if (call) return callFaults(call, checkedTools(demand.tools), options);
  } else if (typeof demand.constraint.schema === "string") {
    return schemaFaults(text, demand.constraint.schema, options);
  }
  const loose = options.whitespace ? { ...options, ...LOOSEST } : options;
  const mismatch = (await loosened(compiled, LOOSEST)).mismatch(text);
  if (!mismatch) return [];
  // Only the real vocabulary has control tokens, and only the bytes spell every character.
  const inBytes =
    "tools" in demand ? undefined : await grammarOf(BYTE_BUNDLE, demand, loose).catch(() => undefined);
  const other = inBytes ? inBytes.mismatch(text) : mismatch;
  return other ? [mismatchFault(text, other.index > mismatch.index ? other : mismatch)] : [];
}

/** The grammar under looser options. A regex or an EBNF grammar has none, and a tag with slips may need `strict`. */
export async function loosened(compiled: Compiled, changes: CompileOptions): Promise<Grammar> {
  const { demand, options, grammar } = compiled;
  if (!options.whitespace) return grammar;
  return grammarOf(grammar.bundle, demand, { ...options, ...changes }).catch(() => grammar);
}

export function mismatchFault(text: string, mismatch: Mismatch): Fault {
  const { index } = mismatch;
  const [culprit = ""] = text.slice(index, index + 2);
  const message = culprit
    ? `The text first breaks the constraint at ${placeOf(text, index)}.`
    : `Nothing is wrong so far, but the text ends too soon, at ${placeOf(text, index)}.`;
  return { message, span: { from: index, to: index + culprit.length }, mismatch };
}

async function schemaFaults(text: string, written: string, options: CompileOptions): Promise<Fault[]> {
  const schema = options.strict ? schemaAsMeant(written) : written;
  const tree = new JsonTree(text);
  const value = parsed(text);
  if (value === undefined) {
    const offset = tree.firstError() ?? 0;
    const endsEarly = offset >= text.trimEnd().length;
    const message = endsEarly ? "The JSON ends too soon, at" : "This is not JSON, from";
    const span = endsEarly ? { from: text.length, to: text.length } : wordAt(text, offset);
    return [{ message: `${message} ${placeOf(text, offset)}.`, span }];
  }
  // What the mask admits is valid. It also reads more dialects than ajv, and numbers exactly.
  const loose = await grammarOf(BYTE_BUNDLE, { constraint: { schema } }, { ...options, ...LOOSEST });
  const isWhole = loose.findings.every(({ level }) => level !== "unenforced");
  const isAdmitted = loose.matches(text) || loose.matches(JSON.stringify(value));
  if (isAdmitted && isWhole) return [];
  try {
    return brokenRules(schema, value).map(({ pointer, keyword, message }) => {
      return { field: pointer, rule: keyword, message: `${message}.`, span: tree.mark(pointer) };
    });
  } catch {
    const mismatch = !isAdmitted && loose.mismatch(text);
    return mismatch ? [mismatchFault(text, mismatch)] : [];
  }
}

async function callFaults(call: FoundCall, tools: Tool[], options: CompileOptions): Promise<Fault[]> {
  const tool = tools.find((each) => each.name === call.name);
  if (!tool) {
    const names = tools.map((each) => each.name).join(", ");
    return [
      {
        message: `There is no tool named ${JSON.stringify(call.name)}. The tools are ${names}.`,
        span: call.nameSpan,
      },
    ];
  }
  const faults = await schemaFaults(call.arguments, tool.parameters, options);
  return faults.map((fault) => ({ ...fault, span: call.place(fault.span) }));
}
