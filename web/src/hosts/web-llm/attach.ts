/** Wraps an engine's public methods, so that its constrained requests come to us and the rest stay web-llm's. */

import type { MLCEngineInterface } from "@mlc-ai/web-llm";
import { createCompletion } from "../../api/completion.ts";
import { engineSettings, type SharedEngineOptions } from "../../api/engine-options.ts";
import { openEnvelope } from "../../api/envelope.ts";
import { JobServer } from "../../api/job-server.ts";
import type { Send, Task, TaskContext } from "../../api/jobs.ts";
import { fromResponseFormat } from "../../chat/constraint.ts";
import { invalidRequest } from "../../chat/errors.ts";
import { refuseUnreadFields } from "../../chat/fields.ts";
import { checkChoice, type Settings, withOptions } from "../../chat/options.ts";
import type { CallOptions, ChatRequest } from "../../chat/request.ts";
import { isPlain } from "../../chat/turn-builder.ts";
import { Bindings, type Bundles, type ClassifierPath } from "./bindings.ts";
import { checkOptions } from "./dry-run.ts";
import { checkEngine, type Engine, override } from "./internals.ts";
import { lockedSteps, sendPlain } from "./plain.ts";
import { portable } from "./portable-errors.ts";

export interface AttachOptions extends SharedEngineOptions {
  /** Where the vocabulary is classified for patterns and free text. Default "auto". */
  classifier?: ClassifierPath;
}

export interface Attachment {
  /** Gives the engine back its own behaviour. Requests that were already made finish under their constraint. */
  detach(): void;
}

const interceptors = new WeakMap<Engine, Interceptor>();

/**
 * From this call on, the engine's `response_format` and `tools` run on this library. With no bundle, each model's is
 * made from its own tokenizer files. Given a promise of one, requests wait for it, so a worker can attach before it
 * handles its first message. A later `attach` takes the place of an earlier one.
 */
export async function attach(
  engine: MLCEngineInterface,
  bundles?: Bundles | PromiseLike<Bundles>,
  options?: AttachOptions,
): Promise<Attachment> {
  checkEngine(engine);
  const { classifier = "auto", ...shared } = options ?? {};
  checkChoice("classifier", classifier, ["auto", "gpu", "cpu"]);
  const bindings = new Bindings(engine, bundles, classifier, engineSettings(shared, ["classifier"]));
  const interceptor = interceptors.get(engine) ?? new Interceptor(engine);
  interceptors.set(engine, interceptor);
  const earlier = interceptor.bindings;
  const giveWayTo = (next?: Bindings) => {
    if (interceptor.bindings === bindings) interceptor.use(next);
  };
  interceptor.use(bindings);

  try {
    await bindings.bindLoadedModels();
  } catch (error) {
    // A failed download with nothing to go back to stays, so that a page hears of it from its worker.
    if (earlier || !bindings.downloadFailed) giveWayTo(earlier);
    throw portable(error);
  }
  return { detach: () => giveWayTo(undefined) };
}

interface Attached {
  bindings: Bindings;
  /** web-llm's own `chatCompletion`. */
  sendOwn(request: object): Promise<unknown>;
  unwrap(): void;
}

/** Stands in front of an engine's methods. It outlasts a change of attachment, as the requests under way do. */
class Interceptor {
  #attached?: Attached;
  readonly #server = new JobServer((task, context) => this.#perform(task, context));
  /** Settles when every request so far has joined web-llm's queue or failed. Unset if all have. */
  #line?: Promise<unknown>;

  constructor(private readonly engine: Engine) {}

  get bindings(): Bindings | undefined {
    return this.#attached?.bindings;
  }

  use(bindings?: Bindings): void {
    this.#attached?.unwrap();
    this.bindings?.release();
    const sendOwn = this.engine.chatCompletion.bind(this.engine) as Attached["sendOwn"];
    this.#attached = bindings && { bindings, sendOwn, unwrap: this.#wrap() };
  }

  readonly #serve: Send = async (job) => {
    const outcome = await this.#server.serve(job);
    portable(outcome.failure?.error);
    return outcome;
  };

  #wrap(): () => void {
    const { engine } = this;
    const { completion, reload, unload } = engine;
    const fail = (error: unknown) => Promise.reject(portable(error));
    const completeText = async (request: Pick<ChatRequest, "response_format">) => {
      if (!fromResponseFormat(request.response_format))
        return this.#inOrder(() => completion.call(engine, request as never));
      throw invalidRequest("/response_format", "web-llm ignores response_format here. Use chat.completions.");
    };
    // web-llm's own `create` passes on only its first argument.
    const unwrapCreate = override<object>(engine.chat.completions, {
      create: (...args: unknown[]) => Reflect.apply(engine.chatCompletion, engine, args),
    });
    const unwrapEngine = override(engine, {
      ...lockedSteps(engine),
      chatCompletion: (request: ChatRequest, options?: CallOptions) =>
        openEnvelope(request, this.#serve) ?? createCompletion(this.#serve, request, options).catch(fail),
      completion: (request: object) => completeText(request).catch(fail),
      reload: (...args: Parameters<typeof reload>) =>
        reload
          .apply(engine, args)
          .then(() => this.bindings?.bindLoadedModels())
          .catch(fail),
      unload: () => {
        this.bindings?.release();
        return unload.call(engine);
      },
    } as Partial<Engine>);
    return () => {
      unwrapCreate();
      unwrapEngine();
    };
  }

  async #perform(task: Task, context: TaskContext): Promise<unknown> {
    const { engine } = this;
    // Tasks come only through the wrapped method.
    const { bindings, sendOwn } = this.#attached as Attached;
    if (
      task.kind === "chat" &&
      !task.alwaysOurs &&
      !(context.onProgress ?? bindings.settings.onPromptProgress) &&
      needsNothingOfOurs(task.request, bindings.settings.defaults)
    ) {
      // A misspelt response_format makes a request look plain.
      refuseUnreadFields(task.request, false);
      return this.#inOrder(() => sendPlain(engine, task.request, context.signal, sendOwn));
    }
    const ready = bindings.runnerFor(task.request?.model).then(async (runner) => {
      if (task.kind === "chat") await checkOptions(engine, task.request);
      return runner;
    });
    return this.#inOrder((runner) => runner.perform(task, context), ready);
  }

  /** Calls `join` once `ready` has resolved and each earlier request has joined, so that all keep their order. */
  #inOrder<Ready, Result>(join: (ready: Ready) => Promise<Result>, ready?: Promise<Ready>): Promise<Result> {
    if (!ready && !this.#line) return join(undefined as Ready);
    const joined = Promise.all([ready, this.#line]).then(([value]) => ({ result: join(value as Ready) }));
    const line = Promise.allSettled([this.#line, joined]).then(() => {
      if (this.#line === line) this.#line = undefined;
    });
    this.#line = line;
    return joined.then(({ result }) => result);
  }
}

/** Only our own loop sets a thought apart, scores values and traces tokens. */
function needsNothingOfOurs(request: ChatRequest, defaults: Settings): boolean {
  const { prompt, decode } = withOptions(defaults, request.extra_body?.webconstrain);
  return isPlain(request) && !prompt.reasoning && !decode.confidence && !decode.trace;
}
