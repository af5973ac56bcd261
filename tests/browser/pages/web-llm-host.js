// What runs beside the engine, on the page or in its worker: attaching, steering and looking inside.

import { loadBundle } from "/dist/index.js";
import { attach } from "/dist/web-llm.js";

const BANNED_BELOW = -1e29;
const LETTER_A = 81;
const byteString = (bytes) => String.fromCharCode(...bytes);
const spell = (text) => byteString(new TextEncoder().encode(text));

/** Makes a random model try to write a script, through web-llm's public LogitProcessor. */
class Steering {
  #spellings = [];
  #ids = new Map();
  rest;
  /** Raise the script's next token even if it is banned. */
  insists = false;
  /** The logit of one token at each place where one was sampled. */
  scores = [];
  resetCount = 0;

  learn(bundle) {
    this.stop = bundle.stopTokenIds.at(-1);
    for (let id = 0; id < bundle.vocabSize; id++) {
      const control = bundle.controlTokens.get(id);
      this.#spellings[id] = control ? spell(control) : byteString(bundle.tokenBytes(id));
      this.#ids.set(this.#spellings[id], id);
    }
  }

  processLogits(logits) {
    this.scores.push(logits[LETTER_A]);
    if (this.rest === undefined) return logits;
    const starts = Array.from({ length: Math.min(this.rest.length, 32) }, (_, end) =>
      this.rest.slice(0, end + 1),
    );
    const candidates = this.rest ? starts.map((start) => this.#ids.get(start)) : [this.stop];
    const wanted = candidates.findLast(
      (id) => id !== undefined && (this.insists || logits[id] > BANNED_BELOW),
    );
    if (wanted !== undefined) logits[wanted] = 1000;
    return logits;
  }

  processSampledToken(id) {
    const spelling = this.#spellings[id];
    this.rest = this.rest?.startsWith(spelling) ? this.rest.slice(spelling.length) : undefined;
  }

  resetState() {
    this.resetCount++;
  }
}

export function createHost(engine) {
  const steerings = new Map(
    ["chatml", "qwen", "llama3", "mistral", "plain"].map((id) => [id, new Steering()]),
  );
  engine.setLogitProcessorRegistry(steerings);
  const pipelineOf = (model) => engine.loadedModelIdToPipeline.get(model);
  const watched = new WeakSet();
  const bundles = new Map();
  let attachment;
  let passes = [];

  async function bundleOf(name) {
    if (!bundles.has(name)) {
      bundles.set(name, await loadBundle(`/models/${name}/bundle`));
      steerings.get(name)?.learn(bundles.get(name));
    }
    return bundles.get(name);
  }

  return {
    /** `names` is one variant's name, or has one for each model id, or is null for no bundle. */
    async attach(names, options) {
      // A function cannot cross from the test, so `embed` comes as a list of patterns, one for each dimension.
      const { embed: patterns } = options ?? {};
      if (patterns)
        options.embed = async (texts) =>
          texts.map((text) => patterns.map((each) => +RegExp(each).test(text)));
      if (names === null) {
        attachment = await attach(engine, undefined, options);
        return;
      }
      const each = async ([id, name]) => [id, await bundleOf(name)];
      const given =
        typeof names === "string"
          ? await bundleOf(names)
          : Object.fromEntries(await Promise.all(Object.entries(names).map(each)));
      attachment = await attach(engine, given, options);
    },

    detach: () => attachment.detach(),

    prepare(model, script, insists) {
      Object.assign(steerings.get(model) ?? {}, {
        rest: script == null ? undefined : spell(script),
        insists,
        scores: [],
        resetCount: 0,
      });
      passes = [];
      const pipeline = pipelineOf(model);
      if (pipeline) pipeline.logitsOnCPU = pipeline.logitsOnCPU?.dispose();
      if (!pipeline || watched.has(pipeline)) return;
      watched.add(pipeline);
      const { embedAndForward } = pipeline;
      pipeline.embedAndForward = (parts, length) => {
        passes.push(parts.flat().filter(Number.isInteger));
        return embedAndForward.call(pipeline, parts, length);
      };
    },

    /** What the model saw during the latest request. */
    inspect(model) {
      const pipeline = pipelineOf(model);
      return {
        passes,
        scores: steerings.get(model)?.scores,
        resetCount: steerings.get(model)?.resetCount,
        text: passes.length > 0 ? pipeline.tokenizer.decode(Int32Array.from(passes.flat())) : "",
        cached: pipeline.filledKVCacheLength,
        penalised: [...pipeline.appearedTokensFreq],
        copiedLogits: pipeline.logitsOnCPU !== undefined,
        usedXGrammar: pipeline.grammarCompiler !== undefined,
      };
    },
  };
}
