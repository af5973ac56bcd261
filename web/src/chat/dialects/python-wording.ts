/** A Python list of calls between two markers. LFM2 writes this, and some of its templates do not show it. */

import { type Container, NAME } from "../calls/format.ts";
import { JsonText, toValue } from "../jinja/json.ts";
import { dumps, repr, str } from "../jinja/print.ts";
import type { Dict, Value } from "../jinja/values.ts";
import { GENERIC, type Wording } from "./wordings.ts";

export const PYTHON_MARKERS = ["<|tool_call_start|>", "<|tool_call_end|>"];
const [OPENER, CLOSER] = [`${PYTHON_MARKERS[0]}[`, `]${PYTHON_MARKERS[1]}`];

function container([first, last]: string, open: string): Container {
  const text = { open: `${open}'`, next: "', ", last: `'${last}` };
  return { empty: first + last, first, text, other: { open, next: ", ", last }, escapes: "required" };
}

function literalOf(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(literalOf).join(", ")}]`;
  return typeof value === "string" || value instanceof Map ? dumps(value) : repr(value);
}

/** An app can send any text as an earlier call's arguments, and the model is shown it as it is. */
function argumentsOf(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const value = toValue(new JsonText(text));
  if (!(value instanceof Map)) return text;
  return Array.from(value as Dict, ([key, item]) => `${str(key)}=${literalOf(item)}`).join(", ");
}

export const PYTHON: Wording = {
  format: {
    openers: [OPENER],
    head: NAME,
    arguments: {
      root: container("()", "="),
      list: container("[]", ""),
      json: { whitespace: "spaced" },
      words: { true: "True", false: "False", null: "None" },
    },
    tail: "",
    joint: ", ",
    closers: [CLOSER],
  },
  write: (calls) =>
    OPENER + calls.map((call) => `${call.name}(${argumentsOf(call.arguments)})`).join(", ") + CLOSER,
  describe: GENERIC.describe,
  usesToolRole: true,
  result: (content, call, inToolRole) => (inToolRole ? content : GENERIC.result(content, call, false)),
};
