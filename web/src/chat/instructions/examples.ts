/** Examples become earlier turns of the conversation, written as the grammar will make the model write. */

import { isRecord, parseJson } from "../../grammar/front-ends/json-text.ts";
import type { Grammar } from "../../types.ts";
import { type AnswerConstraint, hasQuotes } from "../constraint.ts";
import { invalidOption } from "../errors.ts";
import type { AnswerWriter, Shown } from "../examples/pool.ts";
import { type LabelSet, repliesOf } from "../labels.ts";
import { once } from "../once.ts";
import type { Settings } from "../options.ts";
import { Outline } from "../outline.ts";
import type { Message } from "../request.ts";
import { showAsGiven, showInSchemaOrder } from "./json.ts";

const QUOTED_LENGTH = 40;

export function exampleTurns(examples: readonly Shown[]): Message[] {
  return examples.flatMap(({ input, answer }): Message[] => [
    { role: "user", content: input },
    { role: "assistant", content: answer },
  ]);
}

/** Every row's value passes through `write`, once for each key. What it returns is both checked and shown. */
export function answerWriter(
  constraint: AnswerConstraint,
  grammar: Grammar,
  { compile, prompt }: Settings,
): AnswerWriter {
  if ("labels" in constraint) return labelWriter(constraint, prompt.instructions);
  const schema = "schema" in constraint ? once(() => parseJson(constraint.schema, "")) : undefined;
  const outline =
    schema && hasQuotes(constraint) ? once(() => Outline.of(schema(), compile.strict)) : undefined;
  const space = compile.whitespace === "compact" ? "" : " ";
  const fitting = new Set<string>();
  return {
    // The text that an answer quotes changes with each request, and has no bearing on the examples.
    key: JSON.stringify([{ ...constraint, quotes: "quotes" in constraint }, compile]),
    write(given, index) {
      const value = outline ? withEmptyFields(given, outline()) : given;
      const name = `examples[${index}].value`;
      const text = schema ? showInSchemaOrder(value, schema(), space) : value;
      if (typeof text !== "string") throw invalidOption(`${name} must be a string under this constraint.`);
      if (fitting.has(text) || grammar.matches(text)) {
        fitting.add(text);
        return text;
      }
      // An app need not know the order in which the grammar wants keys, but its own order may be the right one.
      if (schema && grammar.matches(showAsGiven(value, space))) return showAsGiven(value, space);
      throw misfit(name, text, grammar);
    },
  };
}

/** Shown one text that states nothing, a small model invents far less. */
export function exampleOfAbsence(schema: string, writer: AnswerWriter, strict?: boolean): Shown[] {
  const value = Outline.of(parseJson(schema, ""), strict).empty();
  return value === undefined ? [] : [{ input: "Hello, can you help me?", answer: writer.write(value, 0) }];
}

/** `extract` asks for every field, so those that an example leaves out are shown as null, or as an empty list. */
function withEmptyFields(value: unknown, outline: Outline): unknown {
  if (Array.isArray(value)) return value.map((item, index) => withEmptyFields(item, outline.child(index)));
  if (!isRecord(value) || !outline.isPlain) return value;
  const empty = (key: string) => [null, []].find((each) => outline.child(key).fits(each));
  const fields = [...new Set([...outline.required, ...Object.keys(value)])].map((key) => [
    key,
    withEmptyFields(Object.hasOwn(value, key) ? value[key] : null, outline.child(key)) ?? empty(key),
  ]);
  return Object.fromEntries(fields);
}

function labelWriter(set: LabelSet, instructions: boolean | string): AnswerWriter {
  const replies = once(
    () => new Map(repliesOf(set, instructions).map((reply, at) => [set.labels[at], reply])),
  );
  return {
    key: JSON.stringify([set, instructions === true]),
    write(value, index) {
      const reply = replies().get(value as string);
      if (reply !== undefined) return reply;
      const fault = `${JSON.stringify(value).slice(0, QUOTED_LENGTH)} is not one of the labels`;
      throw invalidOption(
        `examples[${index}].value does not fit the constraint: ${fault}. Correct the example, or remove it.`,
      );
    },
  };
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
