/** Replies, in OpenAI's shape. They are assignable to web-llm's own reply types. */

import type { CalledCustom, CalledFunction, ReadMessage, ToolCall } from "../chat/reply-message.ts";
import type { TracedToken } from "../decode/decoder.ts";
import type { TokenLogprob } from "../decode/host.ts";
import type { Confidence } from "../decode/value-report.ts";
import type { Finding } from "../types.ts";

export type { Confidence, TracedToken };

/** What the helpers need of an engine, or of a page's proxy for one. */
export interface ChatEngine {
  chatCompletion(request: never): Promise<unknown>;
}

/** How a reply came about. Pointers lead into the answer's value, or into the list of its tool calls. */
export interface Report {
  /** The budget removed tokens from some mask of the answer. */
  budgetShaped: boolean;
  /** The values in which the budget forbade the model's likeliest token. */
  cut: string[];
  /** Tokens that the grammar left no choice about. */
  forcedTokens: number;
  /** Tokens that were guessed, and confirmed within another token's pass. */
  draftedTokens: number;
  /** Runs of the model, the prompt counting as one. */
  passes: number;
  /** What the grammar narrows, leaves unenforced or warns of. */
  findings: readonly Finding[];
  /** With the option `confidence`. */
  confidence?: Record<string, Confidence>;
  /** With the option `trace`: the text that the model read. */
  prompt?: string;
}

export type FinishReason = "stop" | "length" | "tool_calls" | "abort";

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
  /** How many of the prompt's tokens were already in the model's cache. */
  prompt_tokens_details?: { cached_tokens: number };
  extra: {
    e2e_latency_s: number;
    prefill_tokens_per_s: number;
    decode_tokens_per_s: number;
    time_to_first_token_s: number;
    time_per_output_token_s: number;
    grammar_init_s?: number;
    grammar_per_token_s?: number;
    /** web-llm's, with `enable_latency_breakdown`. Each list has seconds for each sampled token. */
    latencyBreakdown?: Record<
      `${"logitProcessor" | "logitBias" | "penalty" | "sample" | "total" | "grammarBitmask"}Time`,
      number[]
    >;
  };
}

export interface Choice<Called = CalledFunction> {
  index: number;
  finish_reason: FinishReason;
  /** `parsed` is what a zod or arktype schema made of `content`. `function_call` answers `functions`. */
  message: ReadMessage<Called> & { parsed?: unknown; function_call?: ToolCall["function"] };
  logprobs: { content: TokenLogprob[] | null } | null;
  webconstrain?: Report;
  tokens?: TracedToken[];
}

export interface ReplyHeader {
  id: string;
  model: string;
  /** Seconds since 1970. */
  created: number;
  system_fingerprint?: string;
}

export interface Completion<Called = CalledFunction> extends ReplyHeader {
  object: "chat.completion";
  choices: Choice<Called>[];
  usage?: Usage;
}

export interface Delta {
  role?: "system" | "user" | "assistant" | "tool";
  content?: string | null;
  reasoning_content?: string;
  /** With the finish reason, as are the calls' `parsed_arguments`. */
  parsed?: unknown;
  /** In place of `tool_calls`, if the request has `functions`. */
  function_call?: Partial<ToolCall["function"]>;
  /** A call's first part has its `id` and name, and later ones add to its `arguments`, or to a custom call's `input`. */
  tool_calls?: {
    index: number;
    id?: string;
    /** It is "custom" beside `custom`. web-llm's types lack that, as do OpenAI's. */
    type?: "function";
    function?: Partial<ToolCall["function"]>;
    custom?: Partial<CalledCustom>;
  }[];
}

export interface ChunkChoice {
  index: number;
  delta: Delta;
  finish_reason: FinishReason | null;
  logprobs?: Choice["logprobs"];
  /** With the option `confidence`: that of the values that this chunk finishes. */
  confidence?: Record<string, Confidence>;
  /** On the chunk that has the `finish_reason`. */
  webconstrain?: Report;
  tokens?: TracedToken[];
}

export interface Chunk extends ReplyHeader {
  object: "chat.completion.chunk";
  choices: ChunkChoice[];
  usage?: Usage;
}

export type Reply = Completion | AsyncIterable<Chunk>;

export interface Answer<Value> extends Report {
  /** The parsed JSON under a schema, and otherwise the text. */
  value: Value;
  text: string;
  reasoning: string;
  usage: Usage;
}

export interface Chosen<Label extends string> {
  label: Label;
  /** They add up to 1. With `top`, a label that the search did not reach has 0. */
  probabilities: Record<Label, number>;
}

export type Growing<Value> = unknown extends Value
  ? unknown
  : Value extends string
    ? string
    : Value extends readonly (infer Item)[]
      ? Growing<Item>[]
      : Value extends object
        ? { [Key in keyof Value]?: Growing<Value[Key]> }
        : Value;

/** `partial` is what has been written so far; it has passed through no validator or transform. */
export type Update<Value, Written = Value> = {
  partial: Growing<Written> | undefined;
  /** The JSON pointers of the values in `partial` that are complete. The whole answer's is `""`. */
  finished: ReadonlySet<string>;
  /** With the option `confidence`: that of each finished value. */
  confidence?: Record<string, Confidence>;
  text: string;
  reasoning: string;
} & ({ done: false } | ({ done: true } & Answer<Value>));
