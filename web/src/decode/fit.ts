/** Shares the context window and `max_tokens` among a turn's prompt, thought and answer, or refuses the turn. */

import type { Settings } from "../chat/options.ts";
import type { Turn } from "../chat/turn.ts";
import { WebConstrainError } from "../errors.ts";
import { type Host, type Input, sizeOf } from "./host.ts";
import { CONSTRAINED_WAY_OUT, counted, encodeWithinWindow } from "./prompt-size.ts";

/**
 * A thought leaves its answer this many spare tokens, or half of them all if that is less. One with no limit
 * of its own leaves at least a quarter.
 */
const ANSWER_TOKENS = 256;

export interface FittedTurn {
  turn: Turn;
  settings: Settings["decode"];
  prompt: readonly Input[];
  /** How many tokens the reply may take, stop token included. */
  maxTokens: number;
  /** How many of those a thought may take, markers included. */
  thoughtTokens: number;
}

/** Needs no host, so it can refuse a request that is still in the queue. */
export function checkMaxTokens(turn: Turn, settings: Settings["decode"]): void {
  const [asked, needed] = [turn.maxTokens ?? Infinity, neededTokens(turn, settings)];
  if (asked >= needed) return;
  const message =
    `This constraint needs ${needed} tokens to be sure of finishing, but max_tokens is ${asked}. ` +
    "Raise max_tokens, or set budget: false to allow an unfinished answer.";
  throw new WebConstrainError("budget-too-small", message, "/max_tokens");
}

export async function fitTurn(
  host: Host,
  turn: Turn,
  settings: Settings["decode"],
  signal: AbortSignal,
): Promise<FittedTurn> {
  signal.throwIfAborted();
  const prompt = await encodeWithinWindow(host, turn, signal);
  const needed = neededTokens(turn, settings);
  const room = requireRoom(host, prompt, needed);
  const thoughtLimit = turn.thought?.maxTokens ?? 0;
  const forThought = thoughtLimit < Infinity ? thoughtLimit : 0;
  const maxTokens = Math.min(turn.maxTokens ?? needed + host.defaultMaxTokens + forThought, room);
  const spare = settings.budget ? maxTokens - needed : Infinity;
  const thoughtShare = Math.max(spare / 2, spare - ANSWER_TOKENS);
  return {
    turn,
    settings,
    prompt,
    maxTokens,
    thoughtTokens: Math.floor(Math.min(thoughtLimit < Infinity ? thoughtLimit : 0.75 * spare, thoughtShare)),
  };
}

/** Returns how many tokens the prompt leaves of the context window. */
export function requireRoom(host: Host, prompt: readonly Input[], neededCount: number): number {
  const room = host.contextWindow - sizeOf(prompt);
  if (room >= neededCount) return room;
  const message =
    `The answer needs ${counted(neededCount)} tokens, but the prompt takes ${counted(sizeOf(prompt))} and the ` +
    `context window holds ${counted(host.contextWindow)}. ${CONSTRAINED_WAY_OUT}`;
  throw new WebConstrainError("budget-too-small", message, "/messages");
}

function neededTokens({ grammar }: Turn, { budget }: Settings["decode"]): number {
  return budget && grammar ? grammar.minTokens : 1;
}
