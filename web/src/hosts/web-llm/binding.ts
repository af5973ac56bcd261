/** A loaded model with its bundle: ready to answer requests. */

import { Runner } from "../../api/runner.ts";
import type { Chunk, Reply } from "../../api/types.ts";
import { nextTask } from "../../bundle/slices.ts";
import { DEFAULTS, type Settings } from "../../chat/options.ts";
import { Planner } from "../../chat/planner.ts";
import type { ChatRequest } from "../../chat/request.ts";
import { checkTokenizer, checkTokenizerSample, type ModelVocabulary } from "../../decode/tokenizer-check.ts";
import { indexTokens } from "../../matcher/bundle-tables.ts";
import type { Bundle } from "../../types.ts";
import { hostTemplate } from "./conversation.ts";
import { type ClassifierPath, WebLlmHost } from "./host.ts";
import { type Engine, override } from "./internals.ts";
import { chatModelIds, type Model } from "./model.ts";

interface BindingOptions {
  classifier: ClassifierPath;
  /** The app has overridden the model's conversation template. */
  customised: boolean;
  /** The bundle was made from this model's own files. */
  isOwn: boolean;
}

export class Binding {
  /** One-time work, done in slices, which the first request would otherwise do in one long task. */
  readonly prepared: Promise<void>;

  readonly #host: WebLlmHost;
  readonly #runner: Runner;
  /** Comparing every token takes longer than all the rest of `attach`, so it goes on beside the first reply. */
  readonly #compared: Promise<void>;
  #mismatch?: unknown;

  /** Throws if a sample of the tokens shows that the bundle is another model's. */
  constructor(model: Model, bundle: Bundle, { classifier, customised, isOwn }: BindingOptions) {
    const vocabulary = modelVocabulary(model);
    checkTokenizerSample(vocabulary, bundle);
    const planner = new Planner(bundle, {
      hostTemplate: hostTemplate(model.pipeline.conversation, customised),
    });
    this.#host = new WebLlmHost(model, bundle, classifier);
    this.#runner = new Runner(this.#host, planner, { acquire: () => takeTurn(model, this.#runner) });
    this.prepared = prepare(bundle, planner);
    this.#compared = this.prepared
      .then(() => (isOwn ? undefined : checkTokenizer(vocabulary, bundle)))
      .catch((error) => {
        if (!model.unloaded) this.#mismatch = error;
      });
  }

  /** Joins the queue as `Runner.complete` does. No reply ends before its bundle is known to fit. */
  async complete(request: ChatRequest, defaults: Settings): Promise<Reply> {
    if (this.#mismatch) throw this.#mismatch;
    const reply = await this.#runner.complete(request, defaults);
    if (Symbol.asyncIterator in reply) return this.#checkedAtTheEnd(reply);
    await this.#checkFit();
    return reply;
  }

  destroy(): void {
    this.#host.destroy();
  }

  async *#checkedAtTheEnd(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    for await (const chunk of chunks) {
      if (chunk.choices[0]?.finish_reason) await this.#checkFit();
      yield chunk;
    }
  }

  async #checkFit(): Promise<void> {
    await this.#compared;
    if (this.#mismatch) throw this.#mismatch;
  }
}

function modelVocabulary(model: Model): ModelVocabulary {
  return {
    modelId: model.id,
    logitCount: model.pipeline.fullVocabSize,
    knownCount: model.tokenizer.getVocabSize(),
    decode: (ids) => model.tokenizer.decode(Int32Array.from(ids)),
    idToToken: (id) => model.tokenizer.idToToken(id),
  };
}

async function prepare(bundle: Bundle, planner: Planner): Promise<void> {
  await nextTask();
  const greeting: ChatRequest = { messages: [{ role: "user", content: "Hi" }] };
  const indexed = indexTokens(bundle);
  // This loads and reads the chat template. A broken one is reported by the requests that need it.
  await Promise.all([indexed, planner.plan(greeting, DEFAULTS).catch(() => {})]);
}

/** The runners that hold a lock of each engine. `interruptGenerate` is wrapped while there is one. */
const running = new WeakMap<Engine, { runners: Set<Runner>; unwrap(): void }>();

async function takeTurn(model: Model, runner: Runner): Promise<() => void> {
  const { engine } = model;
  const release = await model.acquire();
  // Compiling the grammar and making its first mask would be too long for one task.
  await nextTask();
  const turns = running.get(engine) ?? wrapInterrupt(engine);
  running.set(engine, turns);
  turns.runners.add(runner);
  return () => {
    turns.runners.delete(runner);
    if (turns.runners.size === 0) {
      turns.unwrap();
      running.delete(engine);
    }
    release();
  };
}

function wrapInterrupt(engine: Engine): { runners: Set<Runner>; unwrap(): void } {
  const runners = new Set<Runner>();
  const { interruptGenerate } = engine;
  const unwrap = override(engine, {
    async interruptGenerate() {
      for (const runner of runners) runner.interrupt();
      // Before 0.2.86, an interruption that no request of web-llm's is there to take would end its next one.
      if (runners.size < chatModelIds(engine).length) await interruptGenerate.call(engine);
    },
  });
  return { runners, unwrap };
}
