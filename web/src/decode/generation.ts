/** The loop that writes one reply on a host: feed what is known, guess ahead, choose a token, and repeat. */

import type { Reading } from "../chat/turn.ts";
import { bytesOf, type DecodingMatcher } from "../matcher/decoding.ts";
import { Decoder } from "./decoder.ts";
import { atDigitRun, type DigitRun, likeliestDigitRun } from "./digit-run.ts";
import { Drafter, type HitRates } from "./drafter.ts";
import type { FittedTurn } from "./fit.ts";
import { Forcer } from "./forcer.ts";
import { Guesser } from "./guesser.ts";
import {
  type Host,
  type Input,
  type Logits,
  type Sampler,
  type SamplingSettings,
  sizeOf,
  type TokenLogprob,
} from "./host.ts";
import { chosenIndent, openingOfList } from "./indented-view.ts";
import { jsonPlace } from "./json-place.ts";
import { nameOf } from "./logprobs.ts";
import { endsInLongInteger, refuseLongInteger } from "./long-integer.ts";
import { type ModelCache, sharedLength } from "./model-cache.ts";
import { ModelContext } from "./model-context.ts";
import { NumeralReader } from "./numerals.ts";
import type { Observation } from "./observation.ts";
import type { PassCosts } from "./pass-costs.ts";
import { textOfToken } from "./reply-text.ts";
import { type ChoiceRules, chooseToken, type MaskedPlace, type TokenChoice } from "./token-choice.ts";
import { firstToken, restOfWish, type Wish } from "./wishes.ts";

/** A model, and what its engine knows of it. */
export interface RunningModel {
  host: Host;
  cache: ModelCache;
  costs: PassCosts;
  rates: HitRates;
  /** Once it aborts, the task that holds the model is to end at its next pass. */
  interruption: AbortController;
}

export class Generation {
  readonly decoder: Decoder;
  /** Present if the request asks for them. Every token is then sampled, so that each has one. */
  readonly logprobs?: TokenLogprob[];
  /** By the token's index in the reply. */
  readonly observations = new Map<number, Observation>();
  passCount = 0;
  /** How many of the prompt's tokens were already in the cache. */
  cachedCount = 0;
  matchingSeconds = 0;

  readonly #model: RunningModel;
  readonly #rules: ChoiceRules;
  readonly #drafter?: Drafter;
  /** Absent if every token is sampled. */
  readonly #jumper?: Forcer;
  readonly #searchesDigits: boolean;
  readonly #numerals: NumeralReader;
  readonly #context: ModelContext;
  /** What the model is to have read: the context's inputs. */
  readonly #sequence: readonly Input[];
  #hasAskedLayout = false;
  /** How many of those the latest pass did not run; undefined before the first. */
  #freshCount?: number;
  #digits?: DigitRun;
  /** What the reply still owes of the model's latest wish. */
  #wish?: Wish;
  /** Kept once the answer has begun, since its start then stays where it is. */
  #reading?: Reading;

  constructor(
    model: RunningModel,
    readonly fitted: FittedTurn,
    sampling: SamplingSettings,
    readonly sampler: Sampler,
  ) {
    const { host, rates, costs } = model;
    const { bundle, abilities } = host;
    const { turn, settings, prompt } = fitted;
    const encode = (text: string) => host.encode(text);
    const bias = new Map(
      Object.entries(sampling.logit_bias ?? {}).map(([id, amount]) => [Number(id), amount]),
    );
    const forcer = sampling.logprobs ? undefined : new Forcer(bundle, encode, bias);
    this.decoder = new Decoder(bundle, fitted, encode);
    this.logprobs = sampling.logprobs ? [] : undefined;
    this.#model = model;
    this.#rules = {
      bundle,
      sampler,
      forcer,
      bias,
      observesAll: settings.confidence,
      inJson: turn.answersInJson,
    };
    this.#jumper = settings.jumpForward && abilities.jumps ? forcer : undefined;
    this.#searchesDigits = !sampling.logprobs && bias.size === 0;
    this.#numerals = new NumeralReader(bundle, prompt);
    this.#context = new ModelContext(host, prompt);
    this.#sequence = this.#context.inputs;
    if (settings.jumpForward && settings.drafts) {
      const ids = prompt.filter((input) => typeof input === "number");
      this.#drafter = new Drafter(new Guesser(bundle, ids, turn.input), rates, costs);
    }
  }

  /** Writes what needs no model, which may be the whole reply. */
  begin(reusesPrompt: boolean): void {
    this.cachedCount = this.#model.cache.beginReply(this.fitted.prompt, reusesPrompt);
    this.#acceptForced();
  }

  /** Writes at least one token. Between steps, the cache holds a start of the prompt and the reply. */
  async step(signal: AbortSignal): Promise<void> {
    const { host, cache, costs } = this.#model;
    const bracket = this.#opening();
    if (bracket && this.fitted.turn.grammar) host.expect?.(this.fitted.turn.grammar);
    if (bracket) await this.#askLayout(bracket, signal);
    if (this.decoder.finishReason) return;
    if (this.#atDigitRun()) await this.#searchDigits(signal);
    const sequence = this.#sequence;
    const isFirst = this.#freshCount === undefined;
    const freshCount = this.#freshCount ?? sizeOf(sequence) - this.cachedCount;
    const together = isFirst || (host.abilities.jumps && costs.jumpPays(freshCount));
    const draft = together ? this.#context.preview(this.#draft(freshCount)) : [];
    const passCount = together ? 1 : freshCount;
    const passLength = freshCount / passCount + draft.length;
    const isOnePass = passLength <= host.cache.passTokens;

    const began = performance.now();
    for (let left = passCount - 1; left > 0; left--)
      await cache.logitsAfter(sequence.slice(0, -left), 1, signal);
    const run = [...sequence, ...draft];
    const running = cache.logitsAfter(run, draft.length + 1, signal);
    if (isFirst && this.fitted.turn.grammar) host.expect?.(this.fitted.turn.grammar);
    const rows = await running;
    this.passCount += passCount;
    const countWithRows = this.passCount;

    // Each token is chosen just as it would be with no draft, which only decides how many rows are of use.
    for (let agreed = 0, isFirstRow = true; ; isFirstRow = false) {
      await this.#choose(rows[agreed], draft[agreed], signal);
      // A look ahead takes the place of the rows, and of the draft in the cache.
      const hasRows = this.passCount === countWithRows;
      // A GPU's work is over only when a token has come back.
      const ms = (performance.now() - began) / passCount;
      if (isFirstRow && hasRows && isOnePass) costs.record(passLength, ms, draft.length);
      this.#acceptForced();
      const sharedCount = sharedLength(hasRows ? run : run.slice(0, run.length - draft.length), sequence);
      const nextRow = sequence.length - (run.length - draft.length);
      this.#freshCount = Math.max(sequence.length - sharedCount, hasRows && nextRow > agreed ? 0 : 1);
      agreed = nextRow;
      if (this.#freshCount > 0 || this.decoder.finishReason || this.#atDigitRun() || this.#opening()) break;
    }
    cache.keepStartOf(sequence);
  }

  /** The bracket that is due, if the model has yet to say how it would lay out what follows. */
  #opening(): string | undefined {
    const { matcher, text, finishReason } = this.decoder;
    const mayAsk = this.#rules.inJson && this.#model.host.abilities.rewinds && !this.#hasAskedLayout;
    if (!mayAsk || !matcher || finishReason || this.#reading?.content) return undefined;
    const bracket = openingOfList(matcher);
    if (!bracket) return undefined;
    const { thinking, answerStart } = this.decoder.read(true);
    return thinking || answerStart < text.length ? undefined : bracket;
  }

  async #askLayout(bracket: string, signal: AbortSignal): Promise<void> {
    const { bundle } = this.#rules;
    const indent = await chosenIndent(bundle, bracket, (ids) => this.#rowAfter(ids, signal));
    this.#hasAskedLayout = true;
    if (indent !== undefined) this.#context.indentBy(indent);
    const { length } = this.#sequence;
    this.#acceptForced();
    this.#freshCount = Math.max(this.#sequence.length - length, 1);
  }

  #atDigitRun(): boolean {
    const { matcher, text } = this.decoder;
    const canSearch = this.#searchesDigits && this.#model.host.abilities.rewinds;
    return canSearch && matcher !== undefined && atDigitRun(text, matcher);
  }

  async #searchDigits(signal: AbortSignal): Promise<void> {
    const { host, cache } = this.#model;
    const matcher = this.decoder.matcher as DecodingMatcher;
    this.#digits = await likeliestDigitRun(
      host.bundle,
      cache,
      this.#sequence,
      matcher,
      this.decoder.tokensLeft,
      signal,
    );
    this.passCount += this.#digits.passCount;
    this.#freshCount = 1;
  }

  #acceptForced(): void {
    const { decoder } = this;
    const ids = this.#timed(() => [
      ...decoder.closeThought(),
      ...(this.#jumper && !endsInLongInteger(decoder.text) && !this.#opening()
        ? decoder.acceptForced(this.#jumper)
        : []),
    ]);
    for (const id of ids) this.#announce(id);
    this.#context.catchUp(this.#wish);
  }

  #draft(runCount: number): number[] {
    const drafter = this.#drafter;
    if (!drafter || !this.#model.host.abilities.drafts) return [];
    const { tokensLeft } = this.decoder;
    const { passTokens } = this.#model.host.cache;
    // A draft is worth no pass of its own.
    const limit = Math.min(tokensLeft - 1, passTokens - 1 - ((runCount - 1) % passTokens));
    if (this.#digits?.ids.length) return this.#digits.ids.slice(0, limit);
    const matcher = this.decoder.matcher?.fork();
    const force = () => (matcher && this.#jumper?.run(matcher, tokensLeft)) ?? [];
    return this.#timed(() => drafter.propose(runCount, limit, matcher, force));
  }

  async #choose(logits: Logits, draftedId: number | undefined, signal: AbortSignal): Promise<void> {
    const { decoder } = this;
    const { matcher } = decoder;
    const place = matcher && this.#timed(() => this.#placeOf(matcher, signal));
    if (place) await refuseLongInteger(this.#rules.bundle, logits, place, decoder);
    const drawn = await chooseToken(this.#rules, logits, place);
    const { id, wish, logprob, observation } =
      (place && (await this.#readNumeral(drawn, place, signal))) ?? drawn;
    this.#wish = wish;
    if (logprob) this.logprobs?.push(logprob);
    if (observation) this.observations.set(decoder.tokens.length, observation);
    this.#timed(() => {
      if (this.#model.host.abilities.drafts) this.#drafter?.learn(id, matcher, place?.mask);
      decoder.acceptSampled(id, id === draftedId);
    });
    this.#announce(id);
  }

  #placeOf(matcher: DecodingMatcher, signal: AbortSignal): MaskedPlace {
    const { decoder } = this;
    if (!this.#reading?.content && !this.#reading?.calls.length) this.#reading = decoder.read(true);
    const { thinking, answerStart } = this.#reading;
    const answer = decoder.text.slice(answerStart);
    return {
      matcher,
      mask: matcher.mask(),
      answer,
      json: thinking || !this.fitted.turn.holdsJson ? undefined : jsonPlace(answer, this.#rules.inJson),
      settledId: this.#digits?.avoidsDeadEnd ? this.#digits.ids[0] : undefined,
      wish: this.#wish,
      // Without a rewind, a look ahead costs the whole prompt, which is too much for every line break.
      rowAfter: async (ids) =>
        this.#model.host.abilities.rewinds || textOfToken(this.#rules.bundle, ids[0]).trim()
          ? this.#rowAfter(ids, signal)
          : undefined,
    };
  }

  async #rowAfter(ids: readonly number[], signal: AbortSignal): Promise<Logits | undefined> {
    if (ids.length >= this.decoder.tokensLeft) return undefined;
    this.passCount++;
    return (await this.#model.cache.logitsAfter([...this.#sequence, ...ids], 1, signal))[0];
  }

  /** Another choice, if the model turns out to be writing a number as JSON does not. */
  async #readNumeral(
    { drawn, logprob, observation }: TokenChoice,
    { matcher, mask, json, wish: earlier }: MaskedPlace,
    signal: AbortSignal,
  ): Promise<TokenChoice | undefined> {
    const { bundle, bias } = this.#rules;
    const token = json && !earlier?.text && { id: drawn, place: json, matcher };
    if (!token || !this.#numerals.doubts(token)) return undefined;
    const reading = await this.#numerals.read(token, (ids) => this.#rowAfter(ids, signal));
    if (!reading) return undefined;
    const { wish, logProbability } = reading;
    const id = firstToken(bundle, mask, bias, wish);
    if (id < 0) return undefined;
    const logChosen = (observation?.logDrawn ?? 0) + logProbability;
    return {
      id,
      drawn,
      wish,
      logprob: logprob && { ...logprob, ...nameOf(bundle, id) },
      observation: observation && { ...observation, logChosen, logKept: 0 },
    };
  }

  /** Each token of the reply passes through here. */
  #announce(id: number): void {
    this.#context.push(id);
    this.sampler.accept(id);
    this.#drafter?.accept(id);
    this.#wish &&= restOfWish(this.#wish, bytesOf(this.#rules.bundle, id));
    if (this.#digits?.ids.shift() !== id) this.#digits = undefined;
  }

  #timed<Result>(work: () => Result): Result {
    const began = performance.now();
    const result = work();
    this.matchingSeconds += (performance.now() - began) / 1000;
    return result;
  }
}
