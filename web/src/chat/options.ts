/** Checks an engine's or a request's options and lays them over their defaults. */

import { CHOICES as COMPILE_CHOICES, resolveOptions } from "../grammar/front-ends/options.ts";
import { invalidOption } from "./errors.ts";
import type { RequestOptions } from "./request.ts";

export type Settings = Required<RequestOptions>;

export const DEFAULTS: Settings = {
  ...resolveOptions({ whitespace: "spaced", escapes: "needed" }),
  instructions: true,
  examples: [],
  budget: true,
  onCut: "report",
  jumpForward: true,
  drafts: true,
  reusePrompt: true,
  confidence: false,
  reasoning: false,
  trace: false,
};

const CHOICES: Record<string, readonly unknown[]> = {
  ...COMPILE_CHOICES,
  budget: [true, false],
  onCut: ["report", "error"],
  jumpForward: [true, false],
  drafts: [true, false],
  reusePrompt: [true, false],
  confidence: [true, false],
  trace: [true, false],
  classifier: ["auto", "gpu", "cpu"],
};

export function withOptions<Known extends Settings>(defaults: Known, options?: Partial<Known> | null): Known {
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(defaults, name)) {
      throw invalidOption(
        `There is no option "${name}". The options are ${Object.keys(defaults).join(", ")}.`,
      );
    }
    if (name === "reasoning") checkReasoning(value);
    else if (name === "instructions") checkInstructions(value);
    else if (name === "examples") checkExamples(value);
    else if (CHOICES[name]?.includes(value) === false) {
      throw invalidOption(
        `${name} must be one of ${CHOICES[name].join(", ")}, but is ${JSON.stringify(value)}.`,
      );
    }
  }
  return { ...defaults, ...Object.fromEntries(given) };
}

function checkReasoning(reasoning: Settings["reasoning"]): void {
  if (reasoning === false) return;
  const { maxTokens, begin = "", end = "." } = Object(reasoning);
  if (
    Number.isInteger(maxTokens) &&
    maxTokens > 0 &&
    typeof begin === "string" &&
    typeof end === "string" &&
    end
  ) {
    return;
  }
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

function checkExamples(examples: unknown): void {
  if (!Array.isArray(examples)) throw invalidOption("examples must be a list of { input, value }.");
  const index = examples.findIndex(
    (example) => typeof example?.input !== "string" || example.value === undefined,
  );
  if (index >= 0)
    throw invalidOption(`examples[${index}] must be { input, value }, with a string as its input.`);
}
