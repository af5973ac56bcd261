/** Typed ways to make a request. They work on either host's engine, and on a page's proxy for one. */

import { toPlain } from "../chat/constraint.ts";
import { invalidRequest } from "../chat/errors.ts";
import type { CalledCustom, CalledFunction, CalledOf } from "../chat/reply-message.ts";
import type { AnyTools, CallOptions, ChatRequest } from "../chat/request.ts";
import { budgetCut } from "../decode/denial.ts";
import { WebConstrainError } from "../errors.ts";
import type { Constraint } from "../types.ts";
import { complete } from "./completion.ts";
import { senderTo } from "./envelope.ts";
import { GrowingValue } from "./growing-value.ts";
import type { Answer, ChatEngine, Choice, Chunk, Completion, Report, Update, Usage } from "./types.ts";
import { parseValue } from "./value.ts";

type Tools = "tools" | "tool_choice" | "parallel_tool_calls" | "functions" | "function_call";
export type AnswerRequest = Omit<
  ChatRequest,
  "constraint" | "response_format" | "stream" | "stream_options" | "n" | Tools
>;

export type Typed<Given, Side extends "input" | "output"> = Given extends { schema: infer Schema }
  ? Schema extends { "~standard": { types?: infer Types } }
    ? NonNullable<Types> extends Record<Side, infer Value>
      ? Value
      : unknown
    : unknown
  : string;

type Validator = { "~standard": object };

/** A call of one of these tools. Its name tells which, and so what type its arguments have. */
type CallOf<Tool, Custom = never> = Tool extends { type: "custom" }
  ? Custom
  : Tool extends { function: infer Fields }
    ? CallOf<Fields>
    : Tool extends { name: infer Name }
      ? Tool extends
          | { parameters: infer Schema extends Validator }
          | { inputSchema: infer Schema extends Validator }
        ? { name: Name; arguments: string; parsed_arguments: Typed<{ schema: Schema }, "output"> }
        : { name: Name; arguments: string; parsed_arguments?: unknown }
      : CalledFunction;

/** `engine.chat.completions.create`, with any constraint. Signals, zod schemas and errors cross to a worker and back. */
export function chat(
  engine: ChatEngine,
  request: ChatRequest & { stream: true },
  options?: CallOptions,
): Promise<AsyncIterable<Chunk>>;
export function chat<const Given extends AnyTools = AnyTools>(
  engine: ChatEngine,
  request: ChatRequest & { stream?: false | null; tools?: Given },
  options?: CallOptions,
): Promise<Completion<CallOf<Given[number], Extract<CalledOf<Given>, CalledCustom>>>>;
export function chat(
  engine: ChatEngine,
  request: ChatRequest,
  options?: CallOptions,
): Promise<Completion | AsyncIterable<Chunk>>;
export async function chat(
  engine: ChatEngine,
  request: ChatRequest,
  options?: CallOptions,
): Promise<Completion<unknown> | AsyncIterable<Chunk>> {
  return complete(senderTo(engine, request?.model), request, options);
}

/** One answer under the constraint. A zod or arktype schema also types, validates and transforms its value. */
export async function generate<Given extends Constraint>(
  engine: ChatEngine,
  constraint: Given,
  request: AnswerRequest,
): Promise<Answer<Typed<Given, "output">>> {
  const { choices, usage } = await chat(engine, { ...answerRequest(constraint, request), stream: false });
  const [{ message, ...finish }] = choices;
  return conclude(constraint, message.content ?? "", message.reasoning_content ?? "", finish, usage);
}

/** Yields the answer as it grows. The last update is `done`, and has what `generate` returns. */
export async function* stream<Given extends Constraint>(
  engine: ChatEngine,
  constraint: Given,
  request: AnswerRequest,
): AsyncGenerator<Update<Typed<Given, "output">, Typed<Given, "input">>> {
  const streaming = { stream: true, stream_options: { include_usage: true } } as const;
  const chunks = await chat(engine, { ...answerRequest(constraint, request), ...streaming });
  let [text, reasoning] = ["", ""];
  const json = constraint.schema !== undefined ? new GrowingValue() : undefined;
  const partial = () => (json ? json.value : text) as never;
  let finish: Finish = { finish_reason: null };
  let usage: Usage | undefined;
  let confidence: Report["confidence"];
  for await (const chunk of chunks) {
    const [choice] = chunk.choices;
    usage ??= chunk.usage;
    if (choice?.finish_reason) finish = choice;
    if (!choice?.delta.content && !choice?.delta.reasoning_content) continue;
    text += choice.delta.content ?? "";
    reasoning += choice.delta.reasoning_content ?? "";
    json?.add(choice.delta.content ?? "");
    if (choice.confidence) confidence = { ...confidence, ...choice.confidence };
    const finished = json?.finished ?? new Set();
    yield { done: false, partial: partial(), finished, text, reasoning, ...(confidence && { confidence }) };
  }
  const answer = await conclude(constraint, text, reasoning, finish, usage);
  json?.end();
  yield { done: true, partial: partial(), finished: json?.finished ?? new Set([""]), ...answer };
}

export function requireOneAnswer(request: ChatRequest): void {
  if (Object(request) !== request)
    throw invalidRequest("", "The last argument is a request, such as { messages }.");
  if (request.tools?.length || request.functions?.length || (request.n ?? 1) !== 1) {
    const message =
      "generate, stream and choose give one answer. For tools or n, call chat(engine, request).";
    throw invalidRequest("", message);
  }
  // `extract` takes them there, and to ignore them would go unnoticed.
  if (Object(request).examples !== undefined)
    throw invalidRequest("/examples", "Pass the examples as extra_body: { webconstrain: { examples } }.");
}

function answerRequest(constraint: Constraint, request: ChatRequest): ChatRequest {
  requireOneAnswer(request);
  return { ...request, constraint: toPlain(constraint) as Constraint };
}

interface Finish {
  finish_reason: Choice["finish_reason"] | null;
  webconstrain?: Report;
}

async function conclude<Given extends Constraint>(
  constraint: Given,
  text: string,
  reasoning: string,
  { finish_reason, webconstrain }: Finish,
  usage: Usage | undefined,
): Promise<Answer<Typed<Given, "output">>> {
  if (finish_reason === "length" && webconstrain?.cut.length) throw budgetCut(text, webconstrain.cut);
  if (finish_reason !== "stop") {
    const why = finish_reason === "length" ? "ran out of tokens with the budget off" : "was interrupted";
    const message = `The answer ${why}. Its text so far is in this error's cause.`;
    throw new WebConstrainError("unfinished", message, "", { cause: { text } });
  }
  const value = constraint.schema !== undefined ? await parseValue(constraint.schema, text) : text;
  return {
    value: value as never,
    text,
    reasoning,
    usage: usage as Usage,
    ...(webconstrain as Report),
  };
}
