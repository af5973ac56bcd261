/** The default instructions for each kind of constraint. docs/quality.md compares them with other wordings. */

import { unwrap } from "../../grammar/front-ends/json-schema/wrappers.ts";
import type { PlainConstraint } from "../constraint.ts";
import { showSchema } from "./json.ts";

export interface Description {
  /** The constraint as the model should read it. */
  source: string;
  /** Empty where there is nothing useful to say. */
  wording: string;
  /** Whether the app's own text says as much already. */
  isStatedIn(text: string): boolean;
}

const ROLE = "You are a helpful assistant that answers in JSON.";
const SAYS_ONLY_JSON = /^(true|\{\}|\{"type": "object"\})$/;

export function describe(constraint: PlainConstraint): Description {
  if ("schema" in constraint) return describeSchema(constraint.schema);
  if ("labels" in constraint) {
    // Sorted, so that the order in which an app lists them does not sway the choice.
    const labels = [...constraint.labels].sort();
    const source = labels.join(", ");
    const wording = `Answer with exactly one of these labels: ${source}`;
    return { source, wording, isStatedIn: (text) => labels.every((label) => text.includes(label)) };
  }
  const [source] = Object.values(constraint);
  const wording =
    "regex" in constraint ? `Give only the answer, in a form that matches this pattern: ${source}` : "";
  return { source, wording, isStatedIn: (text) => text.includes(source) };
}

function describeSchema(schemaText: string): Description {
  const source = showSchema(unwrap(schemaText, "")[0]);
  if (SAYS_ONLY_JSON.test(source)) return { source, wording: ROLE, isStatedIn: (text) => /json/i.test(text) };
  // This is close to the system prompt that IBM suggests for granite, and it measures best on SmolLM2 too.
  return {
    source,
    wording: `${ROLE} Here's the json schema you must adhere to:\n<schema>\n${source}\n</schema>\n`,
    isStatedIn: (text) => holdsEveryString(text, source),
  };
}

/** A pasted schema is found by its keys and texts, so its layout, its key order and its quotes do not matter. */
function holdsEveryString(text: string, json: string): boolean {
  const quoted = new Set(json.match(/"[^"\\]*(?:\\.[^"\\]*)*"/g));
  return [...quoted].every((token) => text.includes(token.slice(1, -1)) || text.includes(JSON.parse(token)));
}
