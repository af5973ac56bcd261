/** One constrained reply as it is written: an optional reasoning block, and then the answer. */

import { WebConstrainError } from "../../errors.ts";
import type { Encode, Finding, Grammar, Matcher } from "../../types.ts";
import { withoutPartial } from "./text.ts";
import type { Report, TracedToken } from "./types.ts";

/** How many tokens the reply may take, stop token included. */
export interface Room {
  byMaxTokens: number;
  byContext: number;
  /** The engine has already written the start of the reply. */
  midText: boolean;
}

export interface Reasoning {
  /** Matches `begin`, any text, and `end`. */
  grammar: Grammar;
  begin: string;
  end: string;
  maxTokens: number;
}

export interface Plan {
  grammar: Grammar;
  /** The grammar's, with paths into what the caller wrote. */
  findings: readonly Finding[];
  reasoning?: Reasoning;
  budget: boolean;
  /** Present if forced tokens are to be skipped. */
  encode?: Encode;
  stop: readonly string[];
  compileSeconds: number;
  trace: boolean;
}

export class Generation {
  /** All that was written. It comes from the bundle's bytes, so it is exactly what the grammar checked. */
  text = "";
  ended = false;
  /** The budget, not the model, chose where to stop. */
  stoppedByBudget = false;
  readonly report: Report;
  /** Present if the plan asks for a trace. A stream takes tokens out as it sends them. */
  readonly tokens?: TracedToken[];
  readonly setupSeconds: number;
  matchingSeconds = 0;

  readonly #plan: Plan;
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #matcher: Matcher;
  #tokensLeft: number;
  #stripsSpace: boolean;
  /** Where the answer begins in `text`; undefined while the model reasons. */
  #answerStart?: number;
  /** How much of the answer was searched for stop strings. */
  #searched = 0;

  constructor(plan: Plan, room: Room) {
    const began = performance.now();
    const { grammar, reasoning } = plan;
    this.#plan = plan;
    this.report = { budgetShaped: false, forcedTokens: 0, findings: plan.findings };
    this.#stripsSpace = grammar.bundle.manifest.strips_leading_space && !room.midText;
    if (plan.trace) this.tokens = [];
    this.#tokensLeft = usableTokens(plan, room);

    if (reasoning) {
      const spare = this.#tokensLeft === Infinity ? Infinity : this.#tokensLeft - grammar.minTokens;
      const share = reasoning.maxTokens <= spare ? reasoning.maxTokens : Math.floor(spare / 2);
      // The block has a matcher of its own, whose stop token is never written.
      const maxTokens = Math.max(share + 1, reasoning.grammar.minTokens);
      this.#matcher = reasoning.grammar.matcher({ maxTokens, midText: room.midText });
    } else {
      this.#matcher = this.#beginAnswer(room.midText);
    }
    this.setupSeconds = plan.compileSeconds + (performance.now() - began) / 1000;
  }

  mask(): Int32Array {
    return this.#timed(() => this.#matcher.mask());
  }

  /** Accepts up to `limit` tokens that need no sampling, and returns them. The stop token is never one. */
  acceptForced(limit: number): number[] {
    const { encode, grammar } = this.#plan;
    if (!encode) return [];
    const matcher = this.#matcher;
    const accepted: number[] = [];
    for (const id of this.#timed(() => matcher.forcedTokens(encode))) {
      if (accepted.length >= limit || grammar.bundle.stopTokenIds.includes(id)) break;
      if (!this.#timed(() => matcher.accept(id))) break;
      accepted.push(id);
      this.report.forcedTokens++;
      this.#write(id, "forced", "cpu");
    }
    // The end of the reasoning block runs on into the start of the answer.
    return this.#matcher === matcher
      ? accepted
      : [...accepted, ...this.acceptForced(limit - accepted.length)];
  }

  acceptSampled(id: number): void {
    const matcher = this.#matcher;
    const { path, budgetShaped } = matcher.lastMask;
    if (!this.#timed(() => matcher.accept(id))) {
      throw new WebConstrainError(
        "forbidden-token",
        `The engine sampled token ${id}, which the constraint forbids. The model's logits may be NaN: ` +
          "try its f32 build, or another GPU.",
      );
    }
    const answering = this.#answerStart !== undefined;
    this.#write(id, budgetShaped ? "budget" : "sampled", path);
    if (!answering) return;
    this.report.budgetShaped ||= budgetShaped;
    this.stoppedByBudget = matcher.done && budgetShaped && this.#tokensLeft === 0;
    this.ended = this.#cutAtStopString() || matcher.done;
  }

  /** Until the reply is `final`, this and `reasoning` leave out what could turn out to be a marker. */
  answer(final: boolean): string {
    const answer = this.text.slice(this.#answerStart ?? this.text.length);
    return final ? answer : withoutPartial(answer, this.#plan.stop);
  }

  reasoning(): string | undefined {
    if (!this.#plan.reasoning) return undefined;
    const { begin, end } = this.#plan.reasoning;
    return withoutPartial(this.text.slice(begin.length, this.#answerStart), [end]).trim();
  }

  #write(id: number, kind: TracedToken["kind"], path: TracedToken["path"]): void {
    const text = this.#matcher.done ? "" : this.#decode(id);
    this.text += text;
    this.#tokensLeft--;
    this.tokens?.push({ id, text, kind, path });
    const { reasoning } = this.#plan;
    if (!reasoning || this.#answerStart !== undefined) return;
    if (this.text.includes(reasoning.end, reasoning.begin.length)) this.#matcher = this.#beginAnswer(true);
  }

  #beginAnswer(midText: boolean): Matcher {
    this.#answerStart = this.text.length;
    const maxTokens = this.#tokensLeft === Infinity ? undefined : this.#tokensLeft;
    return this.#plan.grammar.matcher({ maxTokens, midText });
  }

  #decode(id: number): string {
    const { bundle } = this.#plan.grammar;
    const text =
      bundle.controlTokens.get(id) ?? this.#decoder.decode(bundle.tokenBytes(id), { stream: true });
    const strip = this.#stripsSpace && text.startsWith(" ");
    this.#stripsSpace = false;
    return strip ? text.slice(1) : text;
  }

  /** A stop string ends the answer only where the text in front of it satisfies the constraint. */
  #cutAtStopString(): boolean {
    if (this.#plan.stop.length === 0) return false;
    const answer = this.answer(true);
    const places: number[] = [];
    for (const stop of this.#plan.stop) {
      let place = answer.indexOf(stop, this.#searched - stop.length + 1);
      for (; place >= 0; place = answer.indexOf(stop, place + 1)) places.push(place);
    }
    this.#searched = answer.length;
    const cut = places
      .sort((a, b) => a - b)
      .find((place) => this.#plan.grammar.matches(answer.slice(0, place)));
    if (cut === undefined) return false;
    this.text = this.text.slice(0, this.text.length - answer.length + cut);
    return true;
  }

  #timed<Result>(work: () => Result): Result {
    const began = performance.now();
    const result = work();
    this.matchingSeconds += (performance.now() - began) / 1000;
    return result;
  }
}

/** Throws if the room is not sure to hold a whole reply. */
export function usableTokens({ budget, grammar, reasoning }: Plan, { byMaxTokens, byContext }: Room): number {
  const usable = budget ? Math.min(byMaxTokens, byContext) : Infinity;
  if (usable === Infinity) return usable;
  const needed = grammar.minTokens + (reasoning ? reasoning.grammar.minTokens - 1 : 0);
  if (!(usable < needed)) return usable;
  const [limit, room, remedy, path] =
    byMaxTokens <= byContext
      ? ["max_tokens", byMaxTokens, "Raise max_tokens", "/max_tokens"]
      : ["the context window", byContext, "Shorten the messages or raise context_window_size", "/messages"];
  throw new WebConstrainError(
    "budget-too-small",
    `This constraint needs ${needed} tokens to be sure of finishing, but ${limit} leaves ${Math.max(room, 0)}. ` +
      `${remedy}, or set budget: false to allow an unfinished answer.`,
    path,
  );
}
