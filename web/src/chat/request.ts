/** A chat request, in OpenAI's shape. web-llm's own request types are assignable to these. */

import type { CompileOptions, Constraint } from "../types.ts";

/** Defaults go to `attach` or `createEngine`; a request overrides them in `extra_body.webconstrain`. */
export interface RequestOptions extends CompileOptions, PromptOptions, DecodeOptions, ChoiceOptions {}

export interface Example {
  input: string;
  value: unknown;
}

export interface PromptOptions {
  /**
   * Tell the model what the constraint asks for. A string replaces the default wording, with the schema,
   * pattern or labels in place of each `{constraint}`. Default true.
   */
  instructions?: boolean | string;
  /**
   * Up to 10,000 rows, of which a few are shown to the model as earlier turns. Each `value` must fit the constraint:
   * JSON under a schema, else text.
   */
  examples?: readonly Example[];
  /** How many examples to show. "auto", the default, is all of up to 16, and up to 6 of more. */
  exampleCount?: number | "auto";
  /** Show the examples that are most like the input, or the same ones in every request. "auto", the default, picks by their length. */
  examplePick?: "auto" | "nearest" | "fixed";
  /** Let the model think freely first. The markers default to those of the model's template. */
  reasoning?: { maxTokens: number; begin?: string; end?: string } | false;
}

/** Only `choose` reads these. */
export interface ChoiceOptions {
  /**
   * Correct the model for each label's prior, and weigh it with the message's likeness to the labels and examples.
   * false gives the model's own shares. "auto", the default, adds only the examples' vote under `instructions: false`.
   */
  calibrate?: boolean | "auto";
  /** Search for this many of the best labels, and leave the others unread. Default false. */
  top?: number | false;
}

export interface DecodeOptions {
  /** Finish within `max_tokens` and the context window. Default true. */
  budget?: boolean;
  /**
   * What to do if the budget cuts a value short. With "length", the default, that is the finish reason, a cut call is
   * left out, and the helpers reject. "report" only lists the value in `cut`. "error" rejects any request.
   */
  onCut?: "length" | "report" | "error";
  /** Feed the tokens that the grammar forces in one forward pass. Default true. */
  jumpForward?: boolean;
  /** Guess tokens from the prompt and check them in one forward pass. Default true. */
  drafts?: boolean;
  /** Keep what the prompt shares with earlier ones in the model's cache. Default true. */
  reusePrompt?: boolean;
  /** Report how sure the model was of each value. Default false. */
  confidence?: boolean;
  /** List each token and how it was chosen, and report the prompt. Default false. */
  trace?: boolean;
}

/** Only web-llm's vision and audio models take parts other than text. */
export type ContentPart =
  | { type: "text"; text: string }
  | { type: "refusal"; refusal: string }
  | { type: string; image_url?: unknown };

export interface EarlierCall {
  id?: string;
  type?: "function";
  /** `arguments` is JSON text, or the value itself. */
  function: { name: string; arguments?: string | object };
}

export interface EarlierCustomCall {
  id?: string;
  type: "custom";
  custom: { name: string; input: string };
}

export type Message =
  | { role: "system" | "developer" | "user"; content: string | readonly ContentPart[]; name?: string }
  | {
      role: "assistant";
      content?: string | readonly ContentPart[] | null;
      reasoning_content?: string;
      /** The model reads it as its own earlier words. */
      refusal?: string | null;
      tool_calls?: readonly (EarlierCall | EarlierCustomCall)[];
      function_call?: EarlierCall["function"] | null;
      name?: string;
    }
  /** `content` is text, a list of text parts, or any JSON value. */
  | { role: "tool"; content: unknown; tool_call_id: string; name?: string }
  /** The result of a `function_call`. */
  | { role: "function"; content: unknown; name: string };

type Schema = object | boolean | string | null;

export interface ResponseFormat {
  type?: "text" | "json_object" | "json_schema" | "grammar" | "structural_tag";
  schema?: Schema;
  json_schema?: { name?: string; description?: string; strict?: boolean | null; schema?: Schema } | null;
  grammar?: string | null;
  /** That of `grammar`. Default "ebnf". */
  syntax?: "ebnf" | "lark" | null;
  structural_tag?: object | string | null;
}

export interface ToolDefinition {
  type: "function";
  /** `parameters` is a JSON Schema, or a zod or arktype schema. */
  function: { name: string; description?: string; parameters?: object; strict?: boolean | null };
}

/** As an MCP server lists a tool, or as OpenAI's Responses API and its older `functions` take one. */
export interface FlatTool {
  type?: "function";
  name: string;
  description?: string | null;
  parameters?: object | null;
  inputSchema?: object;
  strict?: boolean | null;
}

type InputGrammar = { syntax: "lark" | "regex"; definition: string };

/** Its input is one text, which a grammar may constrain. */
export interface CustomTool {
  type: "custom";
  custom: {
    name: string;
    description?: string;
    format?: { type: "text" } | { type: "grammar"; grammar: InputGrammar };
  };
}

/** As OpenAI's Responses API takes one. */
export interface FlatCustomTool {
  type: "custom";
  name: string;
  description?: string;
  format?: { type: "text" } | ({ type: "grammar" } & InputGrammar);
}

type NamedTool =
  | { type: "function"; function: { name: string } }
  | { type: "custom"; custom: { name: string } }
  | { type: "function" | "custom"; name: string };
type AllowedTools = { mode: "auto" | "required"; tools: readonly NamedTool[] };

export type ToolChoice =
  | "none"
  | "auto"
  | "required"
  | NamedTool
  | ({ type: "allowed_tools" } & (AllowedTools | { allowed_tools: AllowedTools }));

const PENALTIES = ["frequency_penalty", "presence_penalty", "repetition_penalty"] as const;
/** `top_k` is for Transformers.js only. */
const SAMPLING_NUMBERS = ["temperature", "top_p", "top_k", "top_logprobs", "seed", ...PENALTIES] as const;
export const SAMPLING_FIELDS = [...SAMPLING_NUMBERS, "logit_bias", "logprobs", "do_sample"] as const;

export interface SamplingOptions extends Partial<Record<(typeof SAMPLING_NUMBERS)[number], number | null>> {
  logit_bias?: Record<string, number> | null;
  logprobs?: boolean | null;
  /** As in Transformers.js: false always picks the likeliest token, and true samples. */
  do_sample?: boolean | null;
}

export interface ChatRequest extends SamplingOptions {
  messages: readonly Message[];
  model?: string | null;
  /** Takes the place of `response_format`, in `chat` and `prepare`. */
  constraint?: Constraint;
  response_format?: ResponseFormat;
  tools?: readonly (ToolDefinition | FlatTool | CustomTool | FlatCustomTool)[];
  tool_choice?: ToolChoice;
  /** OpenAI's older form of `tools`. The reply has at most one call, in `function_call`. */
  functions?: readonly FlatTool[];
  function_call?: "none" | "auto" | { name: string };
  parallel_tool_calls?: boolean;
  max_tokens?: number | null;
  /** OpenAI's newer name for `max_tokens`. */
  max_completion_tokens?: number | null;
  /** Transformers.js's name for `max_tokens`. */
  max_new_tokens?: number | null;
  reasoning_effort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max" | null;
  /** Further variables for the model's chat template. */
  chat_template_kwargs?: Record<string, unknown> | null;
  /** The reply carries on from the last message, which is the assistant's. */
  continue_final_message?: boolean | null;
  /** vLLM needs false here beside `continue_final_message`. It can be left out. */
  add_generation_prompt?: boolean | null;
  user?: string | null;
  metadata?: object | null;
  n?: number | null;
  stop?: string | readonly string[] | null;
  ignore_eos?: boolean;
  stream?: boolean | null;
  stream_options?: { include_usage?: boolean } | null;
  /** Aborting it rejects the request, or the next read of its stream, with the signal's reason. */
  signal?: AbortSignal | null;
  /** Called as the model reads the prompt, at least when it begins and when it is done. */
  onPromptProgress?: (progress: PromptProgress) => void;
  extra_body?: {
    enable_thinking?: boolean | null;
    enable_latency_breakdown?: boolean | null;
    /** web-llm's; refused under a constraint. */
    resumable?: unknown;
    webconstrain?: RequestOptions;
  };
}

export type AnyTools = NonNullable<ChatRequest["tools"]>;

/** Of the limit's three names, the one that counts. */
export const maxTokensField = (request: ChatRequest) =>
  (["max_completion_tokens", "max_tokens"] as const).find((name) => request[name] != null) ??
  "max_new_tokens";

/** In tokens. `read` starts at those that were cached. */
export interface PromptProgress {
  read: number;
  total: number;
}

/** The second argument of `create`, as in OpenAI's client. */
export interface CallOptions {
  signal?: AbortSignal | null;
}
