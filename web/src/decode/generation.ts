/** The loop that writes one reply on a host: feed what is known, guess ahead, sample, and repeat. */

import type { Settings } from "../chat/options.ts";
import type { Turn } from "../chat/turn.ts";
import type { Matcher } from "../types.ts";
import { Decoder, type DecoderLimits } from "./decoder.ts";
import { atDigitRun, likeliestDigitRun } from "./digit-run.ts";
import { Drafter, type HitRates } from "./drafter.ts";
import { forcedRun, wholeToken } from "./forced-run.ts";
import { Guesser } from "./guesser.ts";
import { type Host, type Input, type Logits, type Sampler, sizeOf, type TokenLogprob } from "./host.ts";
import { Observer } from "./observer.ts";
import type { PassCosts } from "./pass-costs.ts";
import { allows, only, unusableLogits } from "./probabilities.ts";

/** A request that is ready to run. */
export interface Job {
  turn: Turn;
  prompt: readonly Input[];
  /** In tokens. */
  promptSize: number;
  /** The text of the user's latest message. */
  input: string;
  /** The request's `logit_bias`. */
  bias: [id: number, amount: number][];
  settings: Settings;
  limits: DecoderLimits;
  /** Every token is sampled, so that each has its log probability. */
  needsLogprobs: boolean;
}

/** What an engine learns as it runs. */
export interface Experience {
  costs: PassCosts;
  rates: HitRates;
}

export class Generation {
  readonly decoder: Decoder;
  readonly logprobs: TokenLogprob[] = [];
  readonly observer: Observer;
  passCount = 0;
  /** How many of the prompt's tokens were already in the cache. */
  cachedCount = 0;
  matchingSeconds = 0;

  readonly #host: Host;
  readonly #job: Job;
  readonly #sampler: Sampler;
  readonly #costs: PassCosts;
  readonly #drafter?: Drafter;
  /** The rest of a run of digits: a mere draft, unless it avoids a dead end. */
  #digits: { ids: number[]; avoidsDeadEnd: boolean } = { ids: [], avoidsDeadEnd: false };
  readonly #encode = (text: string) => this.#host.encode(text);

  constructor(host: Host, job: Job, sampler: Sampler, { costs, rates }: Experience) {
    this.#host = host;
    this.#job = job;
    this.#sampler = sampler;
    this.#costs = costs;
    this.decoder = new Decoder(host.bundle, job.turn, this.#encode, job.limits);
    this.observer = new Observer(host.bundle, job.turn, this.decoder.tokens, job.bias);
    if (job.settings.jumpForward && job.settings.drafts) {
      const ids = job.prompt.filter((input) => typeof input === "number");
      this.#drafter = new Drafter(new Guesser(host.bundle, ids, job.input), rates, costs);
    }
  }

  get hostUsage(): object | undefined {
    return this.#sampler.extra;
  }

  /** Pauses after each pass. Left at any pause, the host's cache holds a start of the prompt and the reply. */
  async *passes(signal: AbortSignal, reusesCache: boolean): AsyncGenerator<void> {
    const { prompt } = this.#job;
    const host = this.#host;
    // The prompt's last token is always run, for its logits.
    const held = host.reuse(reusesCache ? prompt.slice(0, -1) : []);
    this.cachedCount = sizeOf(prompt.slice(0, held));
    let unfed: Input[] = [...prompt.slice(held), ...this.#acceptForced()];
    while (!this.decoder.ending) {
      signal.throwIfAborted();
      if (this.#needsLookahead()) unfed = await this.#lookAhead(signal);
      unfed = await this.#pass(unfed, signal);
      yield;
    }
  }

  #needsLookahead(): boolean {
    const { matcher, text } = this.decoder;
    const { drafts, rewinds = drafts } = this.#host.abilities;
    const { needsLogprobs, bias } = this.#job;
    return (
      rewinds && !needsLogprobs && bias.length === 0 && matcher !== undefined && atDigitRun(text, matcher)
    );
  }

  /** Returns what the cache lacks afterwards. */
  async #lookAhead(signal: AbortSignal): Promise<Input[]> {
    const inputs = [...this.#job.prompt, ...this.decoder.tokens.map(({ id }) => id)];
    const { passCount, ...run } = await likeliestDigitRun(
      this.#host,
      inputs,
      this.decoder.matcher as Matcher,
      signal,
    );
    this.passCount += passCount;
    this.#digits = run;
    return inputs.slice(this.#host.reuse(inputs.slice(0, -1)));
  }

  /** Returns the tokens that were written but not yet run. */
  async #pass(unfed: Input[], signal: AbortSignal): Promise<number[]> {
    const host = this.#host;
    const isFirst = this.passCount === 0;
    const together = isFirst || (host.abilities.jumps && this.#costs.jumpPays(unfed.length));
    const draft = together ? this.#draft(unfed.length) : [];
    const apart = together ? [] : unfed.splice(0, unfed.length - 1);
    const began = performance.now();
    for (const input of apart) await host.forward([input], 1, signal);
    const running = host.forward([...unfed, ...draft], draft.length + 1, signal);
    if (isFirst && this.#job.turn.grammar) host.expect?.(this.#job.turn.grammar);
    const rows = await running;
    this.passCount += apart.length + 1;

    // Each token is sampled just as it would be with no draft, which only decides how many rows are of use.
    let agreed = 0;
    for (;;) {
      const sampled = await this.#sample(rows[agreed], draft[agreed]);
      // A GPU's work is over only when a token has come back.
      const ms = (performance.now() - began) / (apart.length + 1);
      if (agreed === 0) this.#costs.record(sizeOf(unfed) + draft.length, ms, draft.length);
      const written = [sampled, ...this.#acceptForced()];
      while (written.length > 0 && written[0] === draft[agreed]) {
        written.shift();
        agreed++;
      }
      if (written.length === 0 && !this.decoder.ending && !this.#needsLookahead()) continue;
      if (agreed < draft.length) host.cut(draft.length - agreed);
      return written;
    }
  }

  get #forces(): boolean {
    const { settings, needsLogprobs } = this.#job;
    return settings.jumpForward && !needsLogprobs && this.#host.abilities.jumps;
  }

  #acceptForced(): number[] {
    const { decoder } = this;
    const ids = this.#timed(() => [
      ...decoder.closeThought(),
      ...(this.#forces ? decoder.acceptForced() : []),
    ]);
    if (ids.length > 0) this.#digits.ids = [];
    for (const id of ids) this.#announce(id);
    return ids;
  }

  #draft(runCount: number): number[] {
    const { bundle, abilities } = this.#host;
    const drafter = this.#drafter;
    if (!drafter || !abilities.drafts) return [];
    const { tokensLeft } = this.decoder;
    if (this.#digits.ids.length > 0) return this.#digits.ids.slice(0, tokensLeft - 1);
    const matcher = this.decoder.matcher?.fork();
    const force = () => (matcher && this.#forces ? forcedRun(bundle, matcher, this.#encode, tokensLeft) : []);
    return this.#timed(() => drafter.propose(runCount, tokensLeft - 1, matcher, force));
  }

  async #sample(logits: Logits, draftedId: number | undefined): Promise<number> {
    const { decoder } = this;
    const { matcher } = decoder;
    const mask = this.#timed(() => matcher?.mask());
    const isShaped = matcher?.lastMask.budgetShaped ?? false;
    const scores = this.#job.settings.confidence || isShaped ? (await logits.read()).slice() : undefined;
    const digit = this.#digits.ids.shift();
    const steers = mask && digit !== undefined && this.#digits.avoidsDeadEnd && allows(mask, digit);
    const { id: drawn, logprob } = await this.#sampler.sample(
      logits,
      steers ? only(digit, mask.length) : mask,
    );
    if (drawn < 0) throw unusableLogits();
    if (drawn !== digit) this.#digits.ids = [];
    if (logprob) this.logprobs.push(logprob);
    if (scores) this.observer.observe(scores, drawn, mask, isShaped);
    const heals = matcher && !this.#job.needsLogprobs;
    const id = heals ? this.#timed(() => wholeToken(this.#host.bundle, matcher, this.#encode, drawn)) : drawn;
    this.#timed(() => {
      if (this.#host.abilities.drafts) this.#drafter?.learn(id, matcher, mask);
      decoder.acceptSampled(id, id === draftedId);
    });
    this.#announce(id);
    return id;
  }

  #announce(id: number): void {
    this.#sampler.accept(id);
    this.#drafter?.accept(id);
  }

  #timed<Result>(work: () => Result): Result {
    const began = performance.now();
    const result = work();
    this.matchingSeconds += (performance.now() - began) / 1000;
    return result;
  }
}
