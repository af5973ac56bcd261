/** Everything that the user chooses, which is also what a link shares. */

import { PRESETS } from "./presets.ts";
import { Store } from "./store.ts";

const CHOICES = {
  kind: ["schema", "regex", "ebnf", "tools"],
  whitespace: ["flexible", "spaced", "compact"],
  keyOrder: ["schema", "any"],
  view: ["step", "text", "model", "bundle"],
  path: ["auto", "cpu", "gpu"],
} as const;

export const MAX_BUDGET = 4096;

type Choices = { -readonly [Key in keyof typeof CHOICES]: (typeof CHOICES)[Key][number] };
export type Kind = Choices["kind"];

export interface Settings extends Choices {
  bundle: string;
  source: string;
  strict: boolean;
  skipUnsupported: boolean;
  ignoreCase: boolean;
  dotAll: boolean;
  /** The ids picked so far in the step view, and its budget. */
  tokens: number[];
  budget: number;
  text: string;
  prompt: string;
  maxTokens: number;
}

const [{ source, text, prompt }] = PRESETS.schema;

const DEFAULTS: Settings = {
  bundle: "",
  kind: "schema",
  source,
  whitespace: "spaced",
  keyOrder: "schema",
  strict: true,
  skipUnsupported: false,
  ignoreCase: false,
  dotAll: false,
  view: "step",
  path: "auto",
  tokens: [],
  budget: 160,
  text,
  prompt,
  maxTokens: 160,
};

export const settings = new Store(DEFAULTS);

/** Settings from outside: each field that is missing or not of its kind takes its default. */
export function sanitize(fields: Record<string, unknown>): Settings {
  const entries = Object.entries(DEFAULTS).map(([key, fallback]) => {
    return [key, fits(key, fields[key], fallback) ? fields[key] : fallback];
  });
  return Object.fromEntries(entries);
}

function fits(key: string, value: unknown, example: unknown): boolean {
  if (key in CHOICES) return (CHOICES[key as keyof Choices] as readonly unknown[]).includes(value);
  if (Array.isArray(example)) return Array.isArray(value) && value.every(Number.isInteger);
  if (typeof example !== "number") return typeof value === typeof example;
  return typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= MAX_BUDGET;
}
