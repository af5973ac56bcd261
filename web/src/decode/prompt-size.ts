/** Tokenizes a prompt, unless it is too long for the context window, which is found out without tokenizing it all. */

import { nextTask } from "../bundle/slices.ts";
import { textOf } from "../chat/messages.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { WebConstrainError } from "../errors.ts";
import { maxTokenLength } from "../matcher/decoding.ts";
import { type Host, type Input, sizeOf } from "./host.ts";
import { spellStrangers } from "./prompt-tokens.ts";

/** A tokenizer takes some 20 ms for this many characters. */
const SLICE_LENGTH = 8192;
/** More than cutting a text in two can add to its tokens. */
const TOKENS_PER_CUT = 8;
/** For a model with no bundle. The longest tokens known have 256 characters. */
const MAX_TOKEN_LENGTH = 512;

type Window = Pick<Host, "contextWindow" | "overflowError"> & Partial<Pick<Host, "bundle">>;

export const CONSTRAINED_WAY_OUT =
  "Shorten the messages, or the schema, tools or labels that the prompt shows, or widen the window.";

export const counted = (count: number): string => count.toLocaleString("en");

/** For messages that are not checked yet. A template may leave out parts of the assistant's, so those do not count. */
export function refuseLongMessages(host: Window, { messages }: ChatRequest, isConstrained: boolean): void {
  const texts = [messages]
    .flat()
    .map((message) => (message?.role === "assistant" ? "" : textOf(message?.content)));
  refuseByLength(
    host,
    texts.reduce((sum, text) => sum + text.length, 0),
    isConstrained,
  );
}

export async function encodeWithinWindow(host: Host, turn: Turn, signal: AbortSignal): Promise<Input[]> {
  const { prompt } = turn;
  const isConstrained = turn.grammar !== undefined;
  const texts =
    "pieces" in prompt
      ? prompt.pieces.map(({ text }) => text)
      : prompt.messages.map(({ content }) => textOf(content));
  const text = texts.join("");
  refuseByLength(host, text.length, isConstrained);
  const mayOverflow = text.length > Math.max(host.contextWindow, 2 * SLICE_LENGTH);
  for (let start = 0, leastCount = 0; mayOverflow && start < text.length; start += SLICE_LENGTH) {
    await nextTask();
    signal.throwIfAborted();
    leastCount += host.encode(text.slice(start, start + SLICE_LENGTH)).length - TOKENS_PER_CUT;
    if (leastCount > host.contextWindow)
      throw overflow(host, atLeast(text.length, leastCount), isConstrained);
  }
  const inputs = spellStrangers(host, await host.encodePrompt(prompt));
  const size = sizeOf(inputs);
  if (size >= host.contextWindow) throw overflow(host, `${counted(size)} tokens`, isConstrained);
  return inputs;
}

function refuseByLength(host: Window, length: number, isConstrained: boolean): void {
  if (length <= host.contextWindow) return;
  const leastCount = Math.ceil(length / (host.bundle ? maxTokenLength(host.bundle) : MAX_TOKEN_LENGTH));
  if (leastCount > host.contextWindow) throw overflow(host, atLeast(length, leastCount), isConstrained);
}

function atLeast(length: number, tokenCount: number): string {
  return `${counted(length)} characters, which is at least ${counted(tokenCount)} tokens`;
}

function overflow(host: Window, size: string, isConstrained: boolean): Error {
  const message =
    `The prompt has ${size}, but the context window holds ${counted(host.contextWindow)} tokens for the prompt ` +
    `and the reply together. ${isConstrained ? CONSTRAINED_WAY_OUT : "Shorten the messages, or widen the window."}`;
  const code = isConstrained ? "budget-too-small" : "invalid-request";
  return host.overflowError?.(message) ?? new WebConstrainError(code, message, "/messages");
}
