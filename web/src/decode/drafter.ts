/** Proposes tokens to run along with a pass, as many as are expected to save time. */

import type { ByteString, DecodingMatcher } from "../matcher/decoding.ts";
import type { Guess, Guesser } from "./guesser.ts";
import type { PassCosts } from "./pass-costs.ts";

export const MAX_DRAFT_TOKENS = 30;
/** A step that a draft saves would have shared its pass with further guesses, so it is worth less than a pass. */
const WORTH_OF_A_PASS = 0.8;
/** How many counted guesses weigh as much as the assumed rate. */
const ASSUMPTION_WEIGHT = 3;
/** Counts fade, so that the rates follow the app's requests. */
const MAX_COUNT = 64;

/** How often each kind of guess was right on this engine. */
export class HitRates {
  readonly #counts = new Map<string, { hits: number; tries: number }>();

  of({ kind, assumedRate }: Guess): number {
    const { hits, tries } = this.#counts.get(kind) ?? { hits: 0, tries: 0 };
    return (hits + assumedRate * ASSUMPTION_WEIGHT) / (tries + ASSUMPTION_WEIGHT);
  }

  record({ kind }: Guess, wasRight: boolean): void {
    const { hits, tries } = this.#counts.get(kind) ?? { hits: 0, tries: 0 };
    const kept = tries < MAX_COUNT ? 1 : 0.5;
    this.#counts.set(kind, { hits: hits * kept + Number(wasRight), tries: tries * kept + 1 });
  }
}

export class Drafter {
  readonly #guesser: Guesser;
  readonly #rates: HitRates;
  readonly #costs: PassCosts;
  #reply: ByteString = "";

  constructor(guesser: Guesser, rates: HitRates, costs: PassCosts) {
    this.#guesser = guesser;
    this.#rates = rates;
    this.#costs = costs;
  }

  /** Told of each token of the reply. */
  accept(id: number): void {
    this.#reply += this.#guesser.spell(id);
  }

  /** Scores every guess for this place, drafted or not, so a kind that stopped paying can come back. */
  learn(sampledId: number, matcher?: DecodingMatcher, mask?: Int32Array): void {
    for (const guess of this.#guesser.guesses(this.#reply, matcher, mask)) {
      this.#rates.record(guess, guess.id === sampledId);
    }
  }

  /**
   * Guesses, each with the tokens that it forces, to follow `runCount` tokens in one pass. The matcher is used
   * up. `force` advances it through what is forced.
   */
  propose(
    runCount: number,
    limit: number,
    matcher: DecodingMatcher | undefined,
    force: () => number[],
  ): number[] {
    const costs = this.#costs;
    const draft: number[] = [];
    let reply = this.#reply;
    let [chance, saving] = [1, 0];
    let best = { length: 0, gain: 0 };
    while (!matcher?.done) {
      const guesses = this.#guesser.guesses(reply, matcher, matcher?.mask());
      const [guess] = guesses.sort((a, b) => this.#rates.of(b) - this.#rates.of(a));
      if (!guess || matcher?.accept(guess.id) === false) break;
      const step = [guess.id, ...force()];
      // After the stop there is nothing to sample, so that step would save no pass.
      if (matcher?.done || draft.length + step.length > Math.min(limit, MAX_DRAFT_TOKENS)) break;
      chance *= this.#rates.of(guess);
      const ownPass = Math.min(costs.of(step.length), step.length * costs.of(1));
      const forTokens = Math.min(ownPass, costs.perToken * step.length);
      const worth = chance * (forTokens + WORTH_OF_A_PASS * (ownPass - forTokens));
      if (worth < costs.perToken + costs.perRow || chance < 0.1) break;
      saving += worth;
      draft.push(...step);
      reply += step.map((id) => this.#guesser.spell(id)).join("");
      const added = costs.of(runCount + draft.length) - costs.of(runCount) + costs.perRow * draft.length;
      const gain = saving - added;
      if (gain > best.gain) best = { length: draft.length, gain };
    }
    return draft.slice(0, best.length);
  }
}
