/** Fits a request into the model's context window and `max_tokens`, or refuses it before anything is run. */

import { invalidRequest, shown } from "../chat/errors.ts";
import type { Settings } from "../chat/options.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { WebConstrainError } from "../errors.ts";
import type { Job } from "./generation.ts";
import { type Host, sizeOf } from "./host.ts";

/** Needs no host, so it can refuse a request that is still in the queue. */
export function checkMaxTokens(request: ChatRequest, settings: Settings, turn: Turn): void {
  const [asked, needed] = [maxTokensOf(request) ?? Infinity, neededTokens(settings, turn)];
  if (asked < needed) throw tooFewTokens(needed, asked, Infinity);
}

export async function fitJob(
  host: Host,
  request: ChatRequest,
  settings: Settings,
  planned: Turn,
  withoutInstructions: () => Promise<Turn>,
): Promise<Job> {
  const measure = async (turn: Turn) => {
    const prompt = await host.encodePrompt(turn.prompt, request);
    const size = sizeOf(prompt);
    return { turn, prompt, size, room: host.contextWindow - size };
  };

  let plan = await measure(planned);
  const needed = neededTokens(settings, planned);
  const wanted = maxTokensOf(request) ?? host.defaultMaxTokens + needed;
  // Default instructions give way where they would take room that the answer is likely to miss.
  if (plan.turn.hasInstructions && plan.room < wanted) {
    const bare = await measure(await withoutInstructions());
    if (bare.room >= wanted || plan.room < Math.max(needed, 0.75 * bare.room)) plan = bare;
  }

  const { turn, prompt, size, room } = plan;
  if (room < 0) await host.refuseLong?.(size);
  if (room < 1 && !turn.grammar) {
    const message = `The prompt has ${size} tokens, which fills the context window of ${host.contextWindow}. Shorten the messages.`;
    throw invalidRequest("/messages", message);
  }
  if (Math.min(wanted, room) < needed) throw tooFewTokens(needed, wanted, room);
  const limits = {
    maxTokens: Math.min(wanted, room),
    budget: settings.budget,
    ignoresStops: request.ignore_eos === true,
  };
  return {
    turn,
    prompt,
    promptSize: size,
    input: latestInput(request),
    bias: Object.entries(request.logit_bias ?? {}).map(([id, amount]) => [Number(id), amount]),
    settings,
    limits,
    needsLogprobs: Boolean(request.logprobs),
  };
}

function latestInput({ messages }: ChatRequest): string {
  const content = messages.findLast(({ role }) => role === "user")?.content;
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : String(content ?? "");
}

function neededTokens({ budget }: Settings, { grammar }: Turn): number {
  return budget && grammar ? grammar.minTokens : 1;
}

function maxTokensOf(request: ChatRequest): number | undefined {
  const field = request.max_completion_tokens == null ? "max_tokens" : "max_completion_tokens";
  const value = request[field];
  if (value == null) return undefined;
  if (typeof value === "number" && value >= 1) return Math.floor(value);
  throw invalidRequest(`/${field}`, `${field} must be at least 1, but is ${shown(value)}.`);
}

function tooFewTokens(needed: number, byMaxTokens: number, byContext: number): WebConstrainError {
  const [limit, room, remedy, path] =
    byMaxTokens <= byContext
      ? ["max_tokens", byMaxTokens, "Raise max_tokens", "/max_tokens"]
      : ["the context window", byContext, "Shorten the messages or widen the window", "/messages"];
  return new WebConstrainError(
    "budget-too-small",
    `This constraint needs ${needed} tokens to be sure of finishing, but ${limit} leaves ${Math.max(room, 0)}. ` +
      `${remedy}, or set budget: false to allow an unfinished answer.`,
    path,
  );
}
