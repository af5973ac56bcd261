/** Samples with web-llm's own kernels, and keeps the books that its public methods report from. */

import type { LogitProcessor } from "@mlc-ai/web-llm";
import type { Logits, Sampler, SamplingSettings, TokenLogprob } from "../../decode/host.ts";
import { allows } from "../../decode/probabilities.ts";
import { ReplyText } from "../../decode/reply-text.ts";
import type { Bundle } from "../../types.ts";
import { override } from "./internals.ts";
import type { Row } from "./logits.ts";
import type { Model } from "./model.ts";

const BANNED = -1e30;
const STEPS = ["logitProcessor", "logitBias", "penalty", "sample", "total", "grammarBitmask"];

/** web-llm adds these to the logits in place, so a second draw from one row must leave them out. */
const UNADJUSTED = { logit_bias: null, repetition_penalty: 1, frequency_penalty: 0, presence_penalty: 0 };

const secondsSince = (began: number) => (performance.now() - began) / 1000;

/** Made while the model's lock is held. */
export class PipelineSampler implements Sampler {
  readonly extra?: { latencyBreakdown: Record<string, number[]> };

  readonly #model: Model;
  readonly #bundle: Bundle;
  readonly #settings: SamplingSettings;
  readonly #text: ReplyText;
  /** As wide as the model's logits: a bundle may pad the same vocabulary to another size. */
  readonly #mask: Int32Array;
  #hasSampled = false;
  #latestRow?: Row;

  constructor(model: Model, bundle: Bundle, settings: SamplingSettings) {
    const { pipeline } = model;
    this.#model = model;
    this.#bundle = bundle;
    this.#settings = settings;
    this.#text = new ReplyText(bundle);
    this.#mask = new Int32Array(Math.ceil(pipeline.fullVocabSize / 32));
    const latencyBreakdown = Object.fromEntries(STEPS.map((step) => [`${step}Time`, []]));
    if (settings.timesSteps) this.extra = { latencyBreakdown };
    pipeline.appearedTokensFreq.clear();
    Object.assign(pipeline, {
      outputMessage: "",
      tokenLogprobArray: [],
      curRoundLatencyBreakdown: latencyBreakdown,
      prefillTotalTokens: 0,
      prefillTotalTime: 0,
      decodingTotalTokens: 0,
      decodingTotalTime: 0,
    });
  }

  sample(logits: Logits, mask?: Int32Array): Promise<{ id: number; logprob?: TokenLogprob }> {
    return this.#model.whileLoaded(async () => {
      const id = await this.#draw(logits as Row, mask);
      this.#countPass();
      const logprob = this.#model.pipeline.tokenLogprobArray.pop();
      logprob?.top_logprobs.splice(this.#settings.top_logprobs ?? 0);
      return { id, logprob };
    });
  }

  accept(id: number): void {
    const { pipeline } = this.#model;
    pipeline.logitProcessor?.processSampledToken(id);
    if (this.#hasSampled) pipeline.decodingTotalTokens++;
    if (this.#bundle.stopTokenIds.includes(id)) return;
    pipeline.appearedTokensFreq.set(id, (pipeline.appearedTokensFreq.get(id) ?? 0) + 1);
    pipeline.outputMessage += this.#text.append(id);
  }

  async #draw(row: Row, mask?: Int32Array): Promise<number> {
    const { pipeline, logits } = this.#model;
    const times = this.extra?.latencyBreakdown;
    const began = performance.now();
    const tensor = row.tensor();
    const wide = mask && this.#mask.fill(0);
    if (mask) wide?.set(mask.subarray(0, wide.length));
    const needsCpu = wide !== undefined && !logits.mask(tensor, wide);
    if (mask) times?.grammarBitmaskTime.push(secondsSince(began));

    const isRedraw = row === this.#latestRow;
    this.#latestRow = row;
    const options = {
      ...this.#settings,
      ...(isRedraw && UNADJUSTED),
      // With 0, web-llm leaves out the sampled token's own entry too.
      top_logprobs: Math.max(this.#settings.top_logprobs ?? 0, 1),
      enable_latency_breakdown: times !== undefined,
    };
    const ofApp = isRedraw ? undefined : pipeline.logitProcessor;
    const restore = override(pipeline, {
      logitProcessor: ofApp || needsCpu ? masking(ofApp, wide) : undefined,
    });
    const sample = pipeline.sampleFromRawLogits ?? pipeline.sampleTokenFromLogits;
    const count = times?.totalTime.length ?? 0;
    try {
      return (await sample?.call(pipeline, tensor, options)) as number;
    } finally {
      restore();
      // Older versions add an entry of their own.
      times?.totalTime.splice(count, 1, secondsSince(began));
    }
  }

  #countPass(): void {
    const { pipeline } = this.#model;
    const { seconds, tokenCount } = this.#model.takeWork();
    if (this.#hasSampled) pipeline.decodingTotalTime += seconds;
    else Object.assign(pipeline, { prefillTotalTime: seconds, prefillTotalTokens: tokenCount });
    this.#hasSampled = true;
  }
}

/** An app's processor cannot lift a ban, and is told of tokens by `accept` alone. */
function masking(ofApp: LogitProcessor | undefined, mask: Int32Array | undefined): LogitProcessor {
  return {
    processLogits(logits) {
      const processed = ofApp?.processLogits(logits) ?? logits;
      if (!mask) return processed;
      return processed.map((logit, id) => (allows(mask, id) ? Math.max(logit, BANNED / 2) : BANNED));
    },
    processSampledToken() {},
    resetState() {},
  };
}
