/** Examples become earlier turns of the conversation, written as the grammar will make the model write. */

import { parseJson } from "../../grammar/front-ends/json-text.ts";
import type { Grammar } from "../../types.ts";
import type { AnswerConstraint } from "../constraint.ts";
import { invalidOption } from "../errors.ts";
import type { Settings } from "../options.ts";
import type { Message } from "../request.ts";
import { showAsGiven, showInSchemaOrder } from "./json.ts";

const QUOTED_LENGTH = 40;

export function exampleTurns(constraint: AnswerConstraint, grammar: Grammar, settings: Settings): Message[] {
  return settings.prompt.examples.flatMap(({ input, value }, index): Message[] => {
    const name = `examples[${index}].value`;
    const texts = "schema" in constraint ? spellings(value, name, constraint.schema, settings) : [value];
    if (typeof texts[0] !== "string") throw invalidOption(`${name} must be a string under this constraint.`);
    const content = (texts as string[]).find((text) => grammar.matches(text));
    if (content === undefined) throw misfit(name, texts[0], grammar);
    return [
      { role: "user", content: input },
      { role: "assistant", content },
    ];
  });
}

/** An app need not know the order in which the grammar wants keys. */
function spellings(value: unknown, name: string, schema: string, { compile }: Settings): string[] {
  let plain: unknown;
  try {
    plain = JSON.parse(JSON.stringify(value));
  } catch (cause) {
    throw invalidOption(`${name} is not JSON (${cause}). Use plain values.`);
  }
  const space = compile.whitespace === "compact" ? "" : " ";
  return [showInSchemaOrder(plain, parseJson(schema, ""), space), showAsGiven(plain, space)];
}

function misfit(name: string, text: string, grammar: Grammar): Error {
  const index = grammar.mismatch(text)?.index ?? 0;
  const before = text.slice(Math.max(0, index - QUOTED_LENGTH), index);
  const after = text.slice(index, index + QUOTED_LENGTH);
  const fault = after
    ? `\`${after}\` cannot ${before ? `follow \`${before}\`` : "begin it"}`
    : "it ends too soon";
  return invalidOption(`${name} does not fit the constraint: ${fault}. Correct the example, or remove it.`);
}
