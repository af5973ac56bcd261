/** The public types of the web-llm entry. */

import type {
  ChatCompletion,
  ChatCompletionChunk,
  ChatCompletionRequestBase,
  ChatCompletionToolChoiceOption,
  CompletionUsage,
} from "@mlc-ai/web-llm";
import type { CompileOptions, Constraint, Finding } from "../../types.ts";

/** Defaults go to `attach`; a request overrides them in `extra_body.webconstrain`. */
export interface RequestOptions extends CompileOptions {
  /** Finish within `max_tokens` and the context window. Default true. */
  budget?: boolean;
  /** Feed the tokens that the grammar forces in one forward pass. Default true. */
  jumpForward?: boolean;
  /** Let the model think freely first. The markers default to those of the bundle's template. */
  reasoning?: { maxTokens: number; begin?: string; end?: string } | false;
  /** List each token, and how it was chosen, in the `tokens` of its choice or chunk. Default false. */
  trace?: boolean;
}

export interface AttachOptions extends RequestOptions {
  /** Where the vocabulary is classified for patterns and free text. Default "auto". */
  classifier?: "auto" | "gpu" | "cpu";
}

export interface TracedToken {
  id: number;
  /** What the token adds: nothing for a stop token, or for the first bytes of a character. */
  text: string;
  /** "budget" is a token sampled from a mask that the budget had narrowed. */
  kind: "sampled" | "forced" | "budget";
  /** Whether the GPU classified part of the token's mask. */
  path: "cpu" | "gpu";
}

/** How a constrained reply came about. */
export interface Report {
  /** The budget removed tokens from some mask of the answer, which may have been longer without it. */
  budgetShaped: boolean;
  /** Tokens that needed no forward pass of their own. */
  forcedTokens: number;
  /** What the grammar narrows or leaves unenforced. */
  findings: readonly Finding[];
}

export interface ChatRequest extends Omit<ChatCompletionRequestBase, "tools" | "tool_choice" | "extra_body"> {
  /** Takes the place of `response_format`. */
  constraint?: Constraint;
  /** `parameters` is a JSON Schema, or a zod or arktype schema. */
  tools?: { type: "function"; function: { name: string; description?: string; parameters?: object } }[];
  tool_choice?: ChatCompletionToolChoiceOption | "required";
  parallel_tool_calls?: boolean;
  extra_body?: ChatCompletionRequestBase["extra_body"] & { webconstrain?: RequestOptions };
}

export interface Choice extends ChatCompletion.Choice {
  message: ChatCompletion.Choice["message"] & { reasoning_content?: string };
  webconstrain?: Report;
  tokens?: TracedToken[];
}

export interface Completion extends ChatCompletion {
  choices: Choice[];
}

export interface ChunkChoice extends ChatCompletionChunk.Choice {
  delta: ChatCompletionChunk.Choice.Delta & { reasoning_content?: string };
  /** On the chunk that has the `finish_reason`. */
  webconstrain?: Report;
  tokens?: TracedToken[];
}

export interface Chunk extends ChatCompletionChunk {
  choices: ChunkChoice[];
}

export interface Answer<Value> extends Report {
  /** The parsed JSON under a schema, and otherwise the text. */
  value: Value;
  text: string;
  reasoning: string;
  usage: CompletionUsage;
}

type Growing<Value> = unknown extends Value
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
  text: string;
  reasoning: string;
} & ({ done: false } | ({ done: true } & Answer<Value>));
