/** The default instructions for each kind of constraint. docs/quality.md compares them with other wordings. */

import { unwrap } from "../../grammar/front-ends/json-schema/wrappers.ts";
import type { DecodingGrammar } from "../../matcher/decoding.ts";
import type { AnswerConstraint } from "../constraint.ts";
import { labelWording, listOf } from "../labels.ts";
import { showSchema } from "./json.ts";
import { samplesOf } from "./samples.ts";

const ROLE = "You are a helpful assistant that answers in JSON.";
const ROLE_BESIDE_TOOLS = "When you need no tool, or have its result, answer in JSON.";
const COPY =
  "Copy each value from the user's text exactly. Do not guess: use null for anything that the text does not state.";
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const NUMBER = /-?\d[\d.e+-]*|true|false/g;
const SAYS_ONLY_JSON = /^(true|\{\}|\{"type": "object"\})$/;
/** Random texts of such a Lark grammar would mislead: their words run together, or mix their cases. */
const HAS_FREE_SPELLING = /%ignore|["/]i\b/;
/** A longer grammar would take much of a small model's window. */
export const MAX_GRAMMAR_LENGTH = 1500;

export interface AnswerForm {
  constraint: AnswerConstraint;
  /** Of the answer alone, without a thought or calls. */
  grammar: DecodingGrammar;
  /** The model may call a tool in place of answering. */
  besideTools: boolean;
}

/** The constraint as the model should read it. */
export function sourceOf(constraint: AnswerConstraint): string {
  if ("schema" in constraint) return showSchema(unwrap(constraint.schema, "")[0]);
  if ("labels" in constraint) return listOf(constraint);
  if ("regex" in constraint) return Object(constraint.regex).source ?? constraint.regex;
  if ("structuralTag" in constraint) return constraint.structuralTag;
  return "ebnf" in constraint ? constraint.ebnf : constraint.lark;
}

/** Empty where there is nothing useful to say. */
export function defaultWording({ constraint, grammar, besideTools }: AnswerForm): string {
  if ("labels" in constraint) return labelWording(constraint);
  const source = sourceOf(constraint);
  if ("regex" in constraint) return `Give only the answer, in a form that matches this pattern: ${source}`;
  if ("ebnf" in constraint) return grammarWording(source, samplesOf(grammar));
  if ("lark" in constraint) {
    // `\w` and `\d` hold all of Unicode there, which a grammar in ASCII seldom has in mind.
    const isAscii = /^\p{ASCII}*$/u.test(source);
    return grammarWording(source, HAS_FREE_SPELLING.test(source) ? [] : samplesOf(grammar, isAscii));
  }
  return "schema" in constraint ? schemaWording(constraint, besideTools) : "";
}

export function schemaWording(
  constraint: Extract<AnswerConstraint, { schema: string }>,
  besideTools: boolean,
): string {
  const source = sourceOf(constraint);
  const role = besideTools ? ROLE_BESIDE_TOOLS : ROLE;
  if (SAYS_ONLY_JSON.test(source)) return role;
  // This is close to the system prompt that IBM suggests for granite, and it measures best on SmolLM2 too.
  return `${role} Here's the json schema you must adhere to:\n<schema>\n${source}\n</schema>\n${constraint.quotes ? COPY : ""}`;
}

export const tidyRules = (source: string) => source.trim().replace(/^[ \t]+/gm, "");

function grammarWording(source: string, samples: readonly string[]): string {
  const rules = tidyRules(source);
  const such = samples.length > 0 ? `Such as:\n${samples.join("\n")}` : "";
  if (rules.length > MAX_GRAMMAR_LENGTH) return such && `Give only the answer, in the right form.\n\n${such}`;
  return `Give only the answer, in a form that matches this grammar:\n${rules}\n\n${such}`.trim();
}

/**
 * Whether the app has pasted the grammar or the schema itself, in any layout and order of keys. Each key and text must
 * stand between quotes, since a long message holds most words by chance. Labels and patterns are short, and always shown.
 */
export function isStatedIn(constraint: AnswerConstraint, text: string): boolean {
  const squeezed = (some: string) => some.replace(/\s+/g, "");
  if ("ebnf" in constraint || "lark" in constraint)
    return squeezed(text).includes(squeezed(sourceOf(constraint)));
  if (!("schema" in constraint) || constraint.quotes) return false;
  const source = sourceOf(constraint);
  if (SAYS_ONLY_JSON.test(source)) return /\bjson\b/i.test(text);
  const strings = source.match(STRING) ?? [];
  const numbers = source.replace(STRING, "").match(NUMBER) ?? [];
  const given = new Set(text.match(NUMBER));
  const isQuoted = (json: string) => text.includes(json) || text.includes(`'${JSON.parse(json)}'`);
  return strings.length > 0 && strings.every(isQuoted) && numbers.every((number) => given.has(number));
}
