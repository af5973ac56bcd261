/** The user's work: all that they write and choose, as one immutable value. */

import { PRESETS } from "../presets.ts";

const CHOICES = {
  kind: ["schema", "regex", "ebnf", "lark", "tools"],
  whitespace: ["flexible", "spaced", "compact"],
  keyOrder: ["schema", "any"],
  escapes: ["needed", "any"],
  view: ["step", "text", "model", "extract", "bundle"],
  path: ["auto", "cpu", "gpu"],
  device: ["auto", "wasm", "webgpu"],
  dtype: ["q8", "q4", "q4f16", "fp16", "fp32"],
} as const;

export const MAX_BUDGET = 4096;

type Choices = { -readonly [Key in keyof typeof CHOICES]: (typeof CHOICES)[Key][number] };
export type Kind = Choices["kind"];

interface Options extends Choices {
  /** Empty until the server has named its bundles. */
  bundle: string;
  strict: boolean;
  skipUnsupported: boolean;
  ignoreCase: boolean;
  dotAll: boolean;
  /** Of the step view. */
  budget: number;
  maxTokens: number;
  /** The id of an offer, and the hub repository. Empty for the default. */
  model: string;
  repository: string;
}

/** An id means nothing in another vocabulary, so its spelling goes with it. */
export type TokenPick = readonly [id: number, spelling: string];

export interface Draft {
  source: string;
  /** The text to check. */
  text: string;
  prompt: string;
  /** The text to extract from, and the fields that need not quote it, with commas between them. */
  passage: string;
  unquoted: string;
  /** Those that the grammar or the budget now forbids stay too, and count again once they are allowed. */
  picks: readonly TokenPick[];
  /** How many of the last picks "Finish at random" drew. */
  drawnCount: number;
}

/** Each preset of each kind has a draft of its own, so that going to another overwrites nothing. */
export interface Work extends Options {
  presets: Readonly<Record<Kind, string>>;
  /** By `slotOf`, for the presets that were edited. */
  drafts: Readonly<Record<string, Draft>>;
}

/** The work as the page shows it: the options, and the one draft that is open. */
export interface Settings extends Options, Draft {
  preset: string;
  /** The open kind's presets whose texts were changed. */
  edited: readonly string[];
}

export type Change = Partial<Omit<Settings, "edited">>;

/** A change that the page offers on a button. */
export interface Fix {
  label: string;
  change: Change;
}

const DEFAULT_OPTIONS: Options = {
  bundle: "",
  kind: "schema",
  whitespace: "spaced",
  keyOrder: "schema",
  escapes: "needed",
  strict: true,
  skipUnsupported: false,
  ignoreCase: false,
  dotAll: false,
  view: "step",
  path: "auto",
  budget: 160,
  maxTokens: 160,
  model: "",
  repository: "",
  device: "auto",
  dtype: "q8",
};
const WRITTEN = ["source", "text", "prompt", "passage", "unquoted"] as const;
const NO_PICKS: Draft["picks"] = [];

export const NEW_WORK = sanitize({});

export function presetDraft(kind: Kind, name: string): Draft {
  const { source, text, prompt, passage = "" } = presetNamed(kind, name);
  return { source, text, prompt, passage, unquoted: "", picks: NO_PICKS, drawnCount: 0 };
}

export function settingsOf({ presets, drafts, ...options }: Work): Settings {
  const { kind } = options;
  const edited = PRESETS[kind].filter(({ name }) => {
    const draft = drafts[slotOf(kind, name)];
    return draft && WRITTEN.some((key) => draft[key] !== presetDraft(kind, name)[key]);
  });
  const preset = presets[kind];
  const draft = drafts[slotOf(kind, preset)] ?? presetDraft(kind, preset);
  return { ...options, ...draft, preset, edited: edited.map(({ name }) => name) };
}

/** A draft's fields go to the draft that is open after the change. Gives `work` itself if nothing changes. */
export function changed(work: Work, change: Change): Work {
  const before = settingsOf(work);
  if (Object.entries(change).every(([key, value]) => before[key as keyof Change] === value)) return work;
  const options = fitted(DEFAULT_OPTIONS, change, work);
  const { kind } = options;
  const preset = change.preset ?? work.presets[kind];
  const slot = slotOf(kind, preset);
  const draft = work.drafts[slot] ?? presetDraft(kind, preset);
  const editsDraft = Object.keys(change).some((key) => key in draft);
  return {
    ...options,
    presets: { ...work.presets, [kind]: preset },
    drafts: editsDraft ? { ...work.drafts, [slot]: fitted(draft, change) } : work.drafts,
  };
}

export const takesJson = (kind: Kind) => kind === "schema" || kind === "tools";

export function usesModel(view: Work["view"]): boolean {
  return view === "model" || view === "extract";
}

/** What a link may hold: the options, and of the open draft only its constraint and what the open view shows. */
export function onScreen(work: Work): Work {
  const { kind, view } = work;
  const { preset, source, text, prompt, passage, unquoted, picks, drawnCount } = settingsOf(work);
  const shown = {
    step: { picks, drawnCount },
    text: { text },
    model: { prompt },
    extract: { passage, unquoted },
    bundle: {},
  }[view];
  return {
    ...work,
    ...(!usesModel(view) && { model: "", repository: "" }),
    presets: { ...NEW_WORK.presets, [kind]: preset },
    drafts:
      slotOf(kind, preset) in work.drafts
        ? { [slotOf(kind, preset)]: { ...presetDraft(kind, preset), source, ...shown } }
        : {},
  };
}

/** Work from outside: each field that is missing or not of its kind takes its default. */
export function sanitize(outside: unknown): Work {
  const fields = Object(outside);
  const options = fitted(DEFAULT_OPTIONS, fields);
  const presets = {} as Record<Kind, string>;
  const drafts: Record<string, Draft> = {};
  for (const kind of CHOICES.kind) {
    presets[kind] = presetNamed(kind, fields.presets?.[kind]).name;
    for (const { name } of PRESETS[kind]) {
      const draft = fields.drafts?.[slotOf(kind, name)];
      if (draft) drafts[slotOf(kind, name)] = fitted(presetDraft(kind, name), draft);
    }
  }
  return { ...options, presets, drafts };
}

function presetNamed(kind: Kind, name: unknown) {
  return PRESETS[kind].find((preset) => preset.name === name) ?? PRESETS[kind][0];
}

function slotOf(kind: Kind, preset: string): string {
  return `${kind}/${preset}`;
}

/** The fields of `example`, each from `given` if it fits there, and otherwise from `fallback`. */
function fitted<Value extends object>(example: Value, given: object, fallback: Value = example): Value {
  const entries = Object.entries(example).map(([key, value]) => {
    return [key, Reflect.get(fits(key, Reflect.get(Object(given), key), value) ? given : fallback, key)];
  });
  return Object.fromEntries(entries);
}

function fits(key: string, value: unknown, example: unknown): boolean {
  if (key in CHOICES) return (CHOICES[key as keyof Choices] as readonly unknown[]).includes(value);
  if (key === "picks") return Array.isArray(value) && value.every(isPick);
  if (typeof example !== "number") return typeof value === typeof example;
  const least = key === "drawnCount" ? 0 : 1;
  return typeof value === "number" && Number.isInteger(value) && value >= least && value <= MAX_BUDGET;
}

function isPick(pick: unknown): boolean {
  return Array.isArray(pick) && Number.isInteger(pick[0]) && typeof pick[1] === "string";
}
