/** Gives each loaded model its bundle, and a runner for its requests. */

import { Runner } from "../../api/runner.ts";
import { Planner } from "../../chat/planner.ts";
import { checkTokenizer, checkTokenizerSample, type ModelVocabulary } from "../../decode/tokenizer-check.ts";
import { WebConstrainError } from "../../errors.ts";
import { warm } from "../../matcher/warm.ts";
import type { Bundle } from "../../types.ts";
import { hostTemplate } from "./conversation.ts";
import { type ClassifierPath, WebLlmHost } from "./host.ts";
import { type Engine, override } from "./internals.ts";
import { chatModelIds, type Model, selectModel } from "./model.ts";
import { bundleFromFiles, isCustomised } from "./model-files.ts";

export type Bundles = Bundle | Readonly<Record<string, Bundle>>;

interface Binding {
  host: WebLlmHost;
  runner: Runner;
}

/** The bindings of one call to `attach`. */
export class Bindings {
  readonly #engine: Engine;
  readonly #classifier: ClassifierPath;
  /** Undefined if each model's bundle is made from its own files. */
  readonly #bundles?: Promise<Bundles>;
  readonly #bindings = new Map<Model, Promise<Binding>>();
  downloadFailed = false;

  constructor(
    engine: Engine,
    bundles: Bundles | PromiseLike<Bundles> | undefined,
    classifier: ClassifierPath,
  ) {
    this.#engine = engine;
    this.#classifier = classifier;
    if (bundles === undefined) return;
    this.#bundles = Promise.resolve(bundles).then(checkBundles, (error) => {
      this.downloadFailed = true;
      throw error;
    });
  }

  async bindLoadedModels(): Promise<void> {
    const bundles = await this.#bundles;
    const ids = chatModelIds(this.#engine).filter((id) => !bundles || bundleFor(bundles, id));
    const bind = (model: Model) =>
      this.#bind(model, bundles).catch((error) => {
        if (!model.unloaded) throw error;
      });
    await Promise.all(ids.map((id) => bind(selectModel(this.#engine, id))));
  }

  async runnerFor(modelId?: string | null): Promise<Runner> {
    const bundles = await this.#bundles;
    return (await this.#bind(selectModel(this.#engine, modelId), bundles)).runner;
  }

  /** Frees the grammars and GPU buffers. A later request binds its model again. */
  release(): void {
    for (const binding of this.#bindings.values()) binding.then(({ host }) => host.destroy()).catch(() => {});
    this.#bindings.clear();
  }

  #bind(model: Model, bundles?: Bundles): Promise<Binding> {
    const known = this.#bindings.get(model);
    if (known) return known;
    const binding = this.#create(model, bundles);
    this.#bindings.set(model, binding);
    // The next request tries again, as a download may have failed only for now.
    binding.catch(() => this.#bindings.delete(model));
    return binding;
  }

  async #create(model: Model, bundles?: Bundles): Promise<Binding> {
    const [bundle, customised] = await model.whileLoaded(() =>
      Promise.all([checkedBundle(model, bundles), isCustomised(model)]),
    );
    warm(bundle);
    const host = new WebLlmHost(model, bundle, this.#classifier);
    const planner = new Planner(bundle, {
      hostTemplate: hostTemplate(model.pipeline.conversation, customised),
    });
    const runner: Runner = new Runner(host, planner, { acquire: () => takeTurn(model, runner) });
    return { host, runner };
  }
}

async function checkedBundle(model: Model, bundles?: Bundles): Promise<Bundle> {
  const bundle = bundles ? bundleFor(bundles, model.id) : await bundleFromFiles(model);
  if (!bundle) {
    const ids = Object.keys(bundles as object).join(", ");
    const message = `No bundle is attached for "${model.id}", only for ${ids}. Add one under that id.`;
    throw new WebConstrainError("no-bundle", message);
  }
  const vocabulary: ModelVocabulary = {
    modelId: model.id,
    logitCount: model.pipeline.fullVocabSize,
    knownCount: model.tokenizer.getVocabSize(),
    decode: (ids) => model.tokenizer.decode(Int32Array.from(ids)),
    idToToken: (id) => model.tokenizer.idToToken(id),
  };
  await (bundles ? checkTokenizer : checkTokenizerSample)(vocabulary, bundle);
  return bundle;
}

/** The runners that hold a lock of each engine. `interruptGenerate` is wrapped while there is one. */
const running = new WeakMap<Engine, { runners: Set<Runner>; unwrap(): void }>();

async function takeTurn(model: Model, runner: Runner): Promise<() => void> {
  const { engine } = model;
  const release = await model.acquire();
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

function bundleFor(bundles: Bundles, modelId: string): Bundle | undefined {
  if (isBundle(bundles)) return bundles;
  return Object.hasOwn(bundles, modelId) ? bundles[modelId] : undefined;
}

function isBundle(value: unknown): value is Bundle {
  return typeof (value as Bundle | undefined)?.tokenBytes === "function";
}

function checkBundles(bundles: Bundles): Bundles {
  const each = isBundle(bundles) ? [bundles] : Object.values(bundles ?? {});
  if (each.length > 0 && each.every(isBundle)) return bundles;
  throw new WebConstrainError(
    "invalid-argument",
    "attach takes the result of loadBundle(url), or { [modelId]: bundle } with each bundle awaited. " +
      "For options with no bundle, call attach(engine, undefined, options).",
  );
}
