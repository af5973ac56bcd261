/** The public types of the core entry. */

import type { ErrorCode } from "./errors.ts";

export interface Manifest {
  format: number;
  model: string;
  vocab_size: number;
  vocab_type: string;
  /** The decoder drops one space from the start of the output. */
  strips_leading_space: boolean;
  stop_token_ids: number[];
  stop_tokens: { id: number; text: string; source: string }[];
  /** For each fact above, the file and field that it came from. */
  sources: Record<string, string>;
  template: Template | null;
  chat_template?: ChatTemplates | null;
  warnings: { code: string; message: string }[];
  notes?: { code: string; message: string }[];
  /** The hub revision that the files came from. */
  revision?: string | null;
  payload: { name: string; sha256: string; size: number; content_sha256: string; content_size: number };
}

export interface Template {
  name: string;
  family: string;
  /** How the family writes tool calls: "hermes", "llama3", "mistral", "mistral-args" or "json". */
  tool_format: string;
  /** The markers around a reasoning block, if the family has one. */
  reasoning: { begin: string; end: string } | null;
}

export interface ChatTemplates {
  /** The model's own Jinja templates by name: "default", and perhaps "tool_use". */
  templates: Record<string, string>;
  /** The special tokens that a template may name, such as `bos_token`. */
  special_tokens: Record<string, string>;
}

export interface Bundle {
  readonly manifest: Manifest;
  readonly vocabSize: number;
  readonly stopTokenIds: readonly number[];
  /** The name of each control token, by id. */
  readonly controlTokens: ReadonlyMap<number, string>;
  /** What the id adds in the middle of a text. Empty for control tokens, holes and padding. */
  tokenBytes(id: number): Uint8Array;
}

export interface LoadOptions {
  /** The hash that `webconstrain package` printed. Any other bundle is refused with `bundle-changed`. */
  hash?: string;
  /** The download fails after this many milliseconds without a byte. Default 30,000. */
  stallMs?: number;
  signal?: AbortSignal;
  onProgress?: (progress: { loaded: number; total: number }) => void;
}

/** Exactly one kind. `schema` is an object, a boolean, JSON text or a Standard JSON Schema. A regex matches the whole output. */
export type Constraint =
  | Only<{ schema: object | boolean | string }>
  | Only<{ regex: RegExp | string }>
  | Only<{ ebnf: string }>
  | Only<{ lark: string }>
  | Only<{ structuralTag: object | string }>;

type Only<Given> = Given & {
  [Kind in Exclude<"schema" | "regex" | "ebnf" | "lark" | "structuralTag", keyof Given>]?: undefined;
};

export interface CompileOptions {
  /**
   * An object that lists `properties` and leaves extra keys unmentioned gets none, and a slip is read as it was meant
   * or refused. False keeps to the letter of the specification. Default true.
   */
  strict?: boolean;
  keyOrder?: "schema" | "any";
  whitespace?: "flexible" | "compact" | "spaced";
  /** With "needed", each character of a JSON string has one spelling: the one that `JSON.stringify` writes. */
  escapes?: "any" | "needed";
  onUnsupported?: "error" | "report";
}

type WarningCode =
  | "ambiguous-escape"
  | "generic-tools"
  | "ignored-field"
  | "ignored-keyword"
  | "impossible-part"
  | "misspelt"
  | "regex-slashes"
  | "wrapped-schema";

export interface Finding {
  /**
   * "error" stops `compile`; "warning" marks what is probably a slip; "narrowed" admits only a subset; "unenforced"
   * comes of `onUnsupported: "report"`.
   */
  level: "error" | "warning" | "narrowed" | "unenforced";
  code: ErrorCode | WarningCode | "narrowed";
  path: string;
  message: string;
}

export interface CheckResult {
  ok: boolean;
  findings: Finding[];
}

export interface Mismatch {
  /** Where the text first breaks the constraint, in UTF-16 units; its length if it only ends too soon. */
  index: number;
  /** The ASCII characters that could come next. */
  expected: string[];
  /** Whether some character beyond ASCII could come next. */
  expectsNonAscii: boolean;
  /** Whether the text could have ended there. */
  canEnd: boolean;
}

export interface Grammar {
  readonly bundle: Bundle;
  /** The warnings, and what was narrowed or left unenforced. */
  readonly findings: readonly Finding[];
  /** A budget, stop token included, that is sure to be enough. */
  readonly minTokens: number;
  matches(text: string): boolean;
  /** Null if the text matches. */
  mismatch(text: string): Mismatch | null;
  matcher(options?: MatcherOptions): Matcher;
}

export interface MatcherOptions {
  /** Admit only tokens after which the text can end, stop token included, within this many tokens. */
  maxTokens?: number;
  /** The output continues a text, so a decoder that strips a leading space strips none here. */
  midText?: boolean;
}

export type Encode = (text: string) => ArrayLike<number>;

export interface Matcher {
  /** Bit t % 32 of word t / 32 is set if token t is allowed. Valid until the next call. */
  mask(): Int32Array;
  /** False, and no change, if the mask forbids the token. */
  accept(id: number): boolean;
  /** A stop token was accepted. */
  readonly done: boolean;
  rollback(tokenCount: number): void;
  fork(): Matcher;
  /** The tokens that the grammar forces next, as `encode` splits them. They are not accepted yet. */
  forcedTokens(encode: Encode): number[];
  /** How the latest mask came about: whether a GPU classified part of it, and whether the budget removed tokens. */
  readonly lastMask: { readonly path: "cpu" | "gpu"; readonly budgetShaped: boolean };
}
