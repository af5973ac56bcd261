/** The default instructions for each kind of constraint. docs/quality.md compares them with other wordings. */

import { unwrap } from "../../grammar/front-ends/json-schema/wrappers.ts";
import type { AnswerConstraint } from "../constraint.ts";
import { showSchema } from "./json.ts";

const ROLE = "You are a helpful assistant that answers in JSON.";
const ROLE_BESIDE_TOOLS = "When you need no tool, or have its result, answer in JSON.";
const COPY =
  "Copy each value from the user's text exactly. Do not guess: use null for anything that the text does not state.";
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const NUMBER = /-?\d[\d.e+-]*|true|false/g;
const SAYS_ONLY_JSON = /^(true|\{\}|\{"type": "object"\})$/;

/** The constraint as the model should read it. */
export function sourceOf(constraint: AnswerConstraint): string {
  if ("schema" in constraint) return showSchema(unwrap(constraint.schema, "")[0]);
  // Sorted, so that the order in which an app lists them does not sway the choice.
  if ("labels" in constraint) return constraint.labels.toSorted().join(", ");
  if ("regex" in constraint) return Object(constraint.regex).source ?? constraint.regex;
  return "ebnf" in constraint ? constraint.ebnf : constraint.structuralTag;
}

/** Empty where there is nothing useful to say. */
export function defaultWording(constraint: AnswerConstraint, besideTools: boolean): string {
  const source = sourceOf(constraint);
  if ("labels" in constraint) return `Answer with exactly one of these labels: ${source}`;
  if ("regex" in constraint) return `Give only the answer, in a form that matches this pattern: ${source}`;
  if (!("schema" in constraint)) return "";
  const role = besideTools ? ROLE_BESIDE_TOOLS : ROLE;
  if (SAYS_ONLY_JSON.test(source)) return role;
  // This is close to the system prompt that IBM suggests for granite, and it measures best on SmolLM2 too.
  return `${role} Here's the json schema you must adhere to:\n<schema>\n${source}\n</schema>\n${constraint.quotes ? COPY : ""}`;
}

/**
 * Whether the app has pasted the schema itself, in any layout and order of keys. Each key and text must stand
 * between quotes, since a long message holds most words by chance. Labels and patterns are short, and always shown.
 */
export function isStatedIn(constraint: AnswerConstraint, text: string): boolean {
  if (!("schema" in constraint) || constraint.quotes) return false;
  const source = sourceOf(constraint);
  if (SAYS_ONLY_JSON.test(source)) return /\bjson\b/i.test(text);
  const strings = source.match(STRING) ?? [];
  const numbers = source.replace(STRING, "").match(NUMBER) ?? [];
  const given = new Set(text.match(NUMBER));
  const isQuoted = (json: string) => text.includes(json) || text.includes(`'${JSON.parse(json)}'`);
  return strings.length > 0 && strings.every(isQuoted) && numbers.every((number) => given.has(number));
}
