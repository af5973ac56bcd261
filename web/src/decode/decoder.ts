/** One reply's progress: which tokens may come next, which need no sampling, and when it ends. */

import { withoutPartial } from "../chat/text.ts";
import type { Reading, Turn } from "../chat/turn.ts";
import type { DecodingMatcher } from "../matcher/decoding.ts";
import type { Bundle, Encode } from "../types.ts";
import type { FittedTurn } from "./fit.ts";
import type { Forcer } from "./forcer.ts";
import { unusableLogits } from "./probabilities.ts";
import { ReplyText } from "./reply-text.ts";

export interface TracedToken {
  id: number;
  /** What the token adds: nothing for a stop token, or for the first bytes of a character. */
  text: string;
  /**
   * "forced" needed no sampling. "drafted" was sampled, but guessed beforehand, so it needed no pass of its
   * own. "budget" was sampled from a mask that the budget had narrowed.
   */
  kind: "sampled" | "forced" | "drafted" | "budget";
  /** Whether the GPU classified part of the token's mask. */
  path: "cpu" | "gpu";
}

/** A thought is closed this many tokens early, since it cannot be closed in the middle of a character. */
const CHARACTER_TOKENS = 3;

export class Decoder {
  readonly tokens: TracedToken[] = [];
  /** Undefined for free text. */
  readonly matcher?: DecodingMatcher;
  finishReason?: "stop" | "length";
  /** The budget removed tokens from some mask of the answer. */
  budgetShaped = false;

  readonly #bundle: Bundle;
  readonly #turn: Turn;
  readonly #encode: Encode;
  readonly #reply: ReplyText;
  readonly #maxTokens: number;
  readonly #thoughtTokens: number;
  /** How much of the text was searched for stop strings. */
  #searched = 0;
  #stoppedAt?: number;

  constructor(bundle: Bundle, { turn, settings, maxTokens, thoughtTokens }: FittedTurn, encode: Encode) {
    this.#bundle = bundle;
    this.#turn = turn;
    this.#encode = encode;
    this.#maxTokens = maxTokens;
    this.#thoughtTokens = thoughtTokens;
    this.#reply = new ReplyText(bundle, !turn.continuesProse);
    this.matcher = turn.grammar?.matcher({ maxTokens: settings.budget ? maxTokens : Infinity });
  }

  /** It comes from the bundle's bytes, so it is exactly what the grammar checked. */
  get text(): string {
    return this.#reply.text.slice(0, this.#stoppedAt);
  }

  get tokensLeft(): number {
    return this.#maxTokens - this.tokens.length;
  }

  /** Unless `final`, leaves out what could turn out to be a marker or a stop string. */
  read(final: boolean): Reading {
    return this.#turn.read(final ? this.text : withoutPartial(this.text, this.#turn.stop), final);
  }

  /** Accepts the tokens that the grammar forces, and returns them. */
  acceptForced(forcer: Forcer): number[] {
    if (!this.matcher || this.finishReason) return [];
    return this.#acceptAll(forcer.run(this.matcher.fork(), this.tokensLeft));
  }

  /** If an open thought has used up its share, accepts the tokens that close it, and returns them. */
  closeThought(): number[] {
    const { thought } = this.#turn;
    if (!thought || !this.matcher || this.finishReason) return [];
    const tokensLeft = this.#thoughtTokens - this.tokens.length - CHARACTER_TOKENS;
    // No marker has more tokens than characters, which spares most steps the encoding.
    if (tokensLeft > thought.end.length || !this.#turn.read(this.text, false).thinking) return [];
    if (tokensLeft > this.#encode(thought.end).length) return [];
    const begun = this.text.length - withoutPartial(this.text, [thought.end]).length;
    const ids = Array.from(this.#encode(thought.end.slice(begun)));
    const trial = this.matcher.fork();
    return ids.every((id) => trial.accept(id) && !trial.done) ? this.#acceptAll(ids) : [];
  }

  /** The token came of the matcher's latest mask. */
  acceptSampled(id: number, wasDrafted: boolean): void {
    const { path, budgetShaped } = this.matcher?.lastMask ?? { path: "cpu", budgetShaped: false };
    this.#accept({ id, kind: budgetShaped ? "budget" : wasDrafted ? "drafted" : "sampled", path });
    if (!budgetShaped) return;
    const { thinking, freeText } = this.#turn.read(this.text, false);
    this.budgetShaped ||= !thinking;
    // The budget, and not the model, chose where this prose stops.
    if (freeText && this.matcher?.done && this.tokensLeft === 0) this.finishReason = "length";
  }

  #acceptAll(ids: number[]): number[] {
    const count = ids.findIndex((id) => {
      this.#accept({ id, kind: "forced", path: "cpu" });
      return this.finishReason !== undefined;
    });
    return count < 0 ? ids : ids.slice(0, count + 1);
  }

  #accept({ id, kind, path }: Omit<TracedToken, "text">): void {
    const { matcher } = this;
    if (matcher?.accept(id) === false) throw unusableLogits();
    const stops = matcher?.done ?? (!this.#turn.ignoresStops && this.#bundle.stopTokenIds.includes(id));
    const text = stops || !this.#isWritten(id) ? "" : this.#reply.append(id);
    this.tokens.push({ id, text, kind, path });
    if (this.#findStopString() || stops) this.finishReason = "stop";
    else if (this.tokensLeft === 0) this.finishReason = "length";
  }

  /** Free text keeps no control tokens but the markers of a thought. */
  #isWritten(id: number): boolean {
    const name = this.#bundle.controlTokens.get(id);
    const { begin = "", end = "" } = this.#turn.thought ?? {};
    return name === undefined || this.matcher !== undefined || begin.includes(name) || end.includes(name);
  }

  /** A stop string ends the answer only where the text in front of it satisfies the constraint. */
  #findStopString(): boolean {
    const { stop: stops, grammar } = this.#turn;
    const { text } = this.#reply;
    const places: number[] = [];
    for (const stop of this.#turn.ignoresStops ? [] : stops) {
      let place = text.indexOf(stop, this.#searched - stop.length + 1);
      for (; place >= 0; place = text.indexOf(stop, place + 1)) places.push(place);
    }
    this.#searched = text.length;
    if (places.length === 0) return false;
    const { thinking, answerStart } = this.#turn.read(text, false);
    const endsAnswer = (place: number) =>
      !thinking && place >= answerStart && (grammar?.matches(text.slice(0, place)) ?? true);
    this.#stoppedAt = places.sort((a, b) => a - b).find(endsAnswer);
    return this.#stoppedAt !== undefined;
  }
}
