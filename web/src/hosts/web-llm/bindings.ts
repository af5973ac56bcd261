/** Gives each loaded model its bundle. */

import type { EngineSettings } from "../../api/engine-options.ts";
import { Runner } from "../../api/runner.ts";
import { isBundle } from "../../bundle/argument.ts";
import { WebConstrainError } from "../../errors.ts";
import { type Classifier, createClassifier } from "../../gpu/index.ts";
import type { Bundle } from "../../types.ts";
import { webLlmHost } from "./host.ts";
import { type Engine, gpuOf } from "./internals.ts";
import { chatModelIds, type Model, selectModel } from "./model.ts";
import { bundleFromFiles, isCustomised } from "./model-files.ts";

export type ClassifierPath = "auto" | "gpu" | "cpu";
export type Bundles = Bundle | Readonly<Record<string, Bundle>>;

/** A loaded model with its bundle. */
interface Binding {
  classifier: Classifier;
  runner: Runner;
}

/** The bindings of one call to `attach`. */
export class Bindings {
  /** Undefined if each model's bundle is made from its own files. */
  readonly #bundles?: Promise<Bundles>;
  readonly #bindings = new Map<Model, Promise<Binding>>();
  downloadFailed = false;

  constructor(
    private readonly engine: Engine,
    bundles: Bundles | PromiseLike<Bundles> | undefined,
    private readonly path: ClassifierPath,
    readonly settings: EngineSettings,
  ) {
    if (bundles === undefined) return;
    this.#bundles = Promise.resolve(bundles).then(checkBundles, (error) => {
      this.downloadFailed = true;
      throw error;
    });
  }

  async bindLoadedModels(): Promise<void> {
    const bundles = await this.#bundles;
    const ids = chatModelIds(this.engine).filter((id) => !bundles || bundleFor(bundles, id));
    const bind = (model: Model) =>
      this.#bind(model, bundles).catch((error) => {
        if (!model.unloaded) throw error;
      });
    await Promise.all(ids.map((id) => bind(selectModel(this.engine, id))));
  }

  async runnerFor(modelId?: string | null): Promise<Runner> {
    const bundles = await this.#bundles;
    return (await this.#bind(selectModel(this.engine, modelId), bundles)).runner;
  }

  /** Frees the grammars and GPU buffers. A later request binds its model again. */
  release(): void {
    for (const binding of this.#bindings.values())
      binding.then(({ classifier }) => classifier.destroy()).catch(() => {});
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
    const given = bundles && bundleFor(bundles, model.id);
    if (bundles && !given) {
      const ids = Object.keys(bundles).join(", ");
      const message = `No bundle is attached for "${model.id}", only for ${ids}. Add one under that id.`;
      throw new WebConstrainError("no-bundle", message);
    }
    const [bundle, customised] = await model.whileLoaded(() =>
      Promise.all([given ?? bundleFromFiles(model), isCustomised(model)]),
    );
    const classifier = createClassifier(gpuOf(model.pipeline)?.device, bundle, { path: this.path });
    const host = webLlmHost(model, bundle, classifier, customised);
    return {
      classifier,
      runner: new Runner(host, this.settings, given ? "given" : "made from the tokenizer"),
    };
  }
}

function bundleFor(bundles: Bundles, modelId: string): Bundle | undefined {
  if (isBundle(bundles)) return bundles;
  return Object.hasOwn(bundles, modelId) ? bundles[modelId] : undefined;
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
