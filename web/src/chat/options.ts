/** Checks an engine's or a request's options, and sorts them by the stage that they act on. */

import { CHOICES as COMPILE_CHOICES, resolveOptions } from "../grammar/front-ends/options.ts";
import type { CompileOptions } from "../types.ts";
import { invalidOption } from "./errors.ts";
import { checkExamples } from "./examples/rows.ts";
import type { ChoiceOptions, DecodeOptions, PromptOptions, RequestOptions } from "./request.ts";

export interface Settings {
  compile: Required<CompileOptions>;
  prompt: Required<PromptOptions>;
  decode: Required<DecodeOptions>;
  choice: Required<ChoiceOptions>;
}

export const DEFAULTS: Settings = {
  compile: resolveOptions({ whitespace: "spaced", escapes: "needed" }),
  prompt: {
    instructions: true,
    examples: [],
    exampleCount: "auto",
    examplePick: "auto",
    reasoning: false,
  },
  decode: {
    budget: true,
    onCut: "length",
    jumpForward: true,
    drafts: true,
    reusePrompt: true,
    confidence: false,
    trace: false,
  },
  choice: { calibrate: "auto", top: false },
};

const CHOICES: Record<string, readonly unknown[]> = {
  ...COMPILE_CHOICES,
  onCut: ["length", "report", "error"],
  calibrate: ["auto", true, false],
  examplePick: ["auto", "nearest", "fixed"],
};

/** `otherNames` are options that the caller has taken out already, for the message about an unknown one. */
export function withOptions(
  defaults: Settings,
  options?: RequestOptions | null,
  otherNames: readonly string[] = [],
): Settings {
  const { compile, prompt, decode, choice } = defaults;
  const settings = {
    compile: { ...compile },
    prompt: { ...prompt },
    decode: { ...decode },
    choice: { ...choice },
  };
  const stages: object[] = Object.values(settings);
  for (const [name, value] of Object.entries(options ?? {})) {
    if (value === undefined) continue;
    const stage = stages.find((each) => Object.hasOwn(each, name));
    if (!stage) {
      const names = [...stages.flatMap(Object.keys), ...otherNames];
      throw invalidOption(`There is no option "${name}". The options are ${names.join(", ")}.`);
    }
    if (name === "reasoning") checkReasoning(value);
    else if (name === "instructions") checkInstructions(value);
    else if (name === "examples") checkExamples(value);
    else if (name === "exampleCount") checkExampleCount(value);
    else if (name === "top") checkTop(value);
    else checkChoice(name, value, CHOICES[name] ?? [true, false]);
    Object.assign(stage, { [name]: value });
  }
  return settings;
}

export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (choices.includes(value)) return;
  throw invalidOption(`${name} must be one of ${choices.join(", ")}, but is ${JSON.stringify(value)}.`);
}

function checkReasoning(reasoning: unknown): void {
  if (reasoning === false) return;
  const { maxTokens, begin = "", end = "." } = Object(reasoning);
  const hasMarkers = typeof begin === "string" && typeof end === "string" && end !== "";
  if (Number.isInteger(maxTokens) && maxTokens > 0 && hasMarkers) return;
  throw invalidOption(
    "reasoning must be false or { maxTokens, begin?, end? }: a positive integer and two texts.",
  );
}

function checkInstructions(instructions: unknown): void {
  if (typeof instructions === "boolean" || typeof instructions === "string") return;
  throw invalidOption(
    "instructions must be true, false or a string, in which {constraint} stands for the schema or pattern.",
  );
}

function checkTop(top: unknown): void {
  if (top === false || (Number.isInteger(top) && Number(top) > 0)) return;
  throw invalidOption(`top must be false or a number of labels from 1 up, but is ${JSON.stringify(top)}.`);
}

function checkExampleCount(count: unknown): void {
  if (count === "auto" || (Number.isInteger(count) && Number(count) >= 0)) return;
  throw invalidOption(`exampleCount must be "auto" or a whole number, but is ${JSON.stringify(count)}.`);
}
