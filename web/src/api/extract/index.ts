/** `extract`: reads a text piece by piece under the quote mask, and keeps what the text bears out. */

import { schemaAsMeant } from "../../chat/as-meant.ts";
import { jsonText, toPlain } from "../../chat/constraint.ts";
import { invalidOption, invalidRequest } from "../../chat/errors.ts";
import { Outline } from "../../chat/outline.ts";
import { counted } from "../../decode/prompt-size.ts";
import { WebConstrainError } from "../../errors.ts";
import { unwrap } from "../../grammar/front-ends/json-schema/wrappers.ts";
import { parseJson } from "../../grammar/front-ends/json-text.ts";
import type { Constraint } from "../../types.ts";
import type { Typed } from "../helpers.ts";
import type { ChatEngine } from "../types.ts";
import { parseValue } from "../value.ts";
import { Extraction } from "./extraction.ts";
import type { Extracted, ExtractOptions } from "./types.ts";
import { checkUnquoted } from "./unquoted.ts";

const MAX_TEXT_LENGTH = 2_000_000;

/** The values that a text states, each with its place in the text. Every free string is a quote. */
export async function extract<Given extends Constraint & { schema: unknown }>(
  engine: ChatEngine,
  constraint: Given,
  text: string,
  options: ExtractOptions<Typed<Given, "input">> = {},
): Promise<Extracted<Typed<Given, "output">>> {
  if (!("schema" in toPlain(constraint)))
    throw invalidRequest("/constraint", "extract takes { schema }. For any other constraint, call generate.");
  if (typeof text !== "string")
    throw invalidRequest("/text", "The third argument of extract is the text to read, as a string.");
  if (text.length > MAX_TEXT_LENGTH) {
    const message = `The text has ${counted(text.length)} characters, and extract reads up to ${counted(MAX_TEXT_LENGTH)}. Pass it in parts.`;
    throw new WebConstrainError("limit", message, "/text");
  }
  checkOptions(options);
  options.signal?.throwIfAborted();
  const given = jsonText(constraint.schema);
  const isStrict = options.extra_body?.webconstrain?.strict ?? true;
  const outline = Outline.of(isStrict ? parseJson(schemaAsMeant(given), "") : unwrap(given, "")[0], isStrict);
  checkUnquoted(options.unquoted ?? [], outline);

  const found = await new Extraction(engine, outline, text, options as ExtractOptions).run();
  return { ...found, value: (await parseValue(constraint.schema, found.text)) as never };
}

const OPTIONS = [
  "examples",
  "unquoted",
  "onProgress",
  "onPromptProgress",
  "signal",
  "model",
  "max_tokens",
  "temperature",
  "top_p",
  "seed",
  "extra_body",
];

function checkOptions<Written>(options: ExtractOptions<Written>): void {
  if (Object(options) !== options)
    throw invalidOption("The last argument of extract is an object, such as { examples }.");
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown)
    throw invalidOption(
      `extract has no option "${unknown}". Its options are ${OPTIONS.join(", ")}. An engine's options go in extra_body.webconstrain.`,
    );
  if (options.onProgress !== undefined && typeof options.onProgress !== "function")
    throw invalidOption("onProgress must be a function.");
}
