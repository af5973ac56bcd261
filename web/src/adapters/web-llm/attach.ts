/** Wraps an engine's public methods, and keeps each loaded model bound to its bundle. */

import type { MLCEngineInterface } from "@mlc-ai/web-llm";
import { WebConstrainError } from "../../errors.ts";
import type { Bundle } from "../../types.ts";
import { Binding } from "./binding.ts";
import { fromResponseFormat } from "./constraint.ts";
import { invalidRequest, portable } from "./errors.ts";
import { chatModelIds, checkEngine, type Model, override, selectModel } from "./hooks.ts";
import { DEFAULTS, type Settings, withOptions } from "./options.ts";
import { complete, type Send } from "./request.ts";
import type { AttachOptions, ChatRequest } from "./types.ts";

export interface Attachment {
  /** Gives the engine back its own behaviour. Requests that were already made finish under their constraint. */
  detach(): void;
}

type Bundles = Bundle | Readonly<Record<string, Bundle>>;

/** The bindings of one call to `attach`. */
class Binder {
  readonly defaults: Settings;
  readonly #engine: MLCEngineInterface;
  readonly #classifier: AttachOptions["classifier"];
  readonly #bindings = new Map<string, Binding>();
  #bundles: Bundles = {};
  /** Unset once the bundles are here; it stays, rejected, if their download fails. */
  loading?: Promise<void>;

  constructor(engine: MLCEngineInterface, bundles: Bundles | PromiseLike<Bundles>, options?: AttachOptions) {
    const { classifier, ...defaults } = withOptions<Required<AttachOptions>>(
      { ...DEFAULTS, classifier: "auto" },
      options,
    );
    this.defaults = defaults;
    this.#engine = engine;
    this.#classifier = classifier;
    this.loading = Promise.resolve(bundles).then((loaded) => {
      this.#bundles = loaded;
      this.loading = undefined;
    });
  }

  async bindLoadedModels(): Promise<void> {
    await this.loading;
    const bundles = checkBundles(this.#bundles);
    for (const id of chatModelIds(this.#engine)) this.#bind(selectModel(this.#engine, id), bundles);
  }

  bindingFor(request: ChatRequest): Binding {
    const bundles = checkBundles(this.#bundles);
    const model = selectModel(this.#engine, request.model);
    const binding = this.#bind(model, bundles);
    if (binding) return binding;
    throw new WebConstrainError(
      "no-bundle",
      `No bundle is attached for "${model.id}", only for ${Object.keys(bundles).join(", ")}. Add one under that id.`,
    );
  }

  /** Frees the grammars and GPU buffers. A later request binds its model again. */
  release(): void {
    for (const binding of this.#bindings.values()) binding.destroy();
    this.#bindings.clear();
  }

  #bind(model: Model, bundles: Bundles): Binding | undefined {
    const bundle = isBundle(bundles) ? bundles : Object.hasOwn(bundles, model.id) && bundles[model.id];
    if (bundle && this.#bindings.get(model.id)?.model !== model) {
      this.#bindings.set(model.id, new Binding(model, bundle, this.#classifier));
    }
    return this.#bindings.get(model.id);
  }
}

const attached = new WeakMap<object, { binder: Binder; unwrap(): void }>();

/**
 * From this call on, the engine's `response_format` and `tools` run on this library. Given a promise of the
 * bundle, they wait for it, so a worker can attach before it handles its first message.
 * A later `attach` takes the place of an earlier one.
 */
export async function attach(
  engine: MLCEngineInterface,
  bundles: Bundles | PromiseLike<Bundles>,
  options?: AttachOptions,
): Promise<Attachment> {
  checkEngine(engine);
  const binder = new Binder(engine, bundles, options);
  const earlier = attached.get(engine)?.binder;
  const giveWayTo = (next?: Binder) => {
    if (attached.get(engine)?.binder === binder) install(engine, next);
  };
  install(engine, binder);

  try {
    await binder.bindLoadedModels();
  } catch (error) {
    // A failed download with nothing to go back to stays, so that a page hears of it from its worker.
    if (earlier || !binder.loading) giveWayTo(earlier);
    throw portable(error);
  }
  return { detach: () => giveWayTo(undefined) };
}

function install(engine: MLCEngineInterface, binder?: Binder): void {
  const current = attached.get(engine);
  current?.unwrap();
  current?.binder.release();
  attached.delete(engine);
  if (binder) attached.set(engine, { binder, unwrap: wrap(engine, binder) });
}

function wrap(engine: MLCEngineInterface, binder: Binder): () => void {
  const { chatCompletion, completion, reload, unload } = engine;
  const send = chatCompletion.bind(engine) as Send;
  const fail = (error: unknown) => Promise.reject(portable(error));
  const completeText = async (request: { response_format?: object }) => {
    if (!fromResponseFormat(request.response_format)) return completion.call(engine, request as never);
    throw invalidRequest("/response_format", "web-llm ignores response_format here. Use chat.completions.");
  };
  return override(engine, {
    chatCompletion: (request: ChatRequest) => complete(request, send, binder).catch(fail),
    completion: (request: object) => completeText(request).catch(fail),
    reload: (...args: Parameters<typeof reload>) =>
      reload
        .apply(engine, args)
        // By now `binder` may be detached or replaced.
        .then(() => attached.get(engine)?.binder.bindLoadedModels())
        .catch(fail),
    unload() {
      binder.release();
      return unload.call(engine);
    },
  } as Partial<MLCEngineInterface>);
}

function isBundle(value: unknown): value is Bundle {
  return typeof (value as Bundle | undefined)?.tokenBytes === "function";
}

function checkBundles(bundles: Bundles): Bundles {
  const each = isBundle(bundles) ? [bundles] : Object.values(bundles ?? {});
  if (each.length > 0 && each.every(isBundle)) return bundles;
  throw new WebConstrainError(
    "invalid-argument",
    "attach takes the result of loadBundle(url), or { [modelId]: bundle } with each bundle awaited.",
  );
}
