/** Wraps an engine's public methods, so that its constrained requests come to us and the rest stay web-llm's. */

import type { MLCEngineInterface } from "@mlc-ai/web-llm";
import { portable } from "../../api/portable-errors.ts";
import { Cancellations, signalOf, unlessAborted } from "../../api/signals.ts";
import type { Chunk, Reply } from "../../api/types.ts";
import { fromResponseFormat } from "../../chat/constraint.ts";
import { invalidRequest } from "../../chat/errors.ts";
import { DEFAULTS, type Settings, withOptions } from "../../chat/options.ts";
import { isPlain } from "../../chat/planner.ts";
import type { ChatRequest, RequestOptions } from "../../chat/request.ts";
import { Bindings, type Bundles } from "./bindings.ts";
import type { ClassifierPath } from "./host.ts";
import { checkEngine, type Engine, override } from "./internals.ts";
import { plainSteps, sendPlain } from "./plain.ts";
import { checkOptions } from "./rehearsal.ts";

export interface AttachOptions extends RequestOptions {
  /** Where the vocabulary is classified for patterns and free text. Default "auto". */
  classifier?: ClassifierPath;
}

export interface Attachment {
  /** Gives the engine back its own behaviour. Requests that were already made finish under their constraint. */
  detach(): void;
}

interface Setup {
  bindings: Bindings;
  defaults: Settings;
}

/** What outlasts a change of attachment. */
class EngineState {
  readonly cancellations = new Cancellations();
  current?: { setup: Setup; unwrap(): void };
  /** Settles when every request so far has joined web-llm's queue or failed. Unset if all have. */
  #line?: Promise<unknown>;

  /** Calls `join` once `ready` has resolved and each earlier request has joined, so that all keep their order. */
  inOrder<Ready, Result>(join: (ready: Ready) => Promise<Result>, ready?: Promise<Ready>): Promise<Result> {
    if (!ready && !this.#line) return join(undefined as Ready);
    const joined = Promise.all([ready, this.#line]).then(([value]) => ({ result: join(value as Ready) }));
    const line = Promise.allSettled([this.#line, joined]).then(() => {
      if (this.#line === line) this.#line = undefined;
    });
    this.#line = line;
    return joined.then(({ result }) => result);
  }
}

const states = new WeakMap<Engine, EngineState>();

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
  const { classifier, ...defaults } = withOptions<Required<AttachOptions>>(
    { ...DEFAULTS, classifier: "auto" },
    options,
  );
  const setup = { bindings: new Bindings(engine, bundles, classifier), defaults };
  const state = states.get(engine) ?? new EngineState();
  states.set(engine, state);
  const earlier = state.current?.setup;
  const giveWayTo = (next?: Setup) => {
    if (state.current?.setup === setup) install(engine, state, next);
  };
  install(engine, state, setup);

  try {
    await setup.bindings.bindLoadedModels();
  } catch (error) {
    // A failed download with nothing to go back to stays, so that a page hears of it from its worker.
    if (earlier || !setup.bindings.downloadFailed) giveWayTo(earlier);
    throw portable(error);
  }
  return { detach: () => giveWayTo(undefined) };
}

function install(engine: Engine, state: EngineState, setup?: Setup): void {
  state.current?.unwrap();
  state.current?.setup.bindings.release();
  state.current = setup && { setup, unwrap: wrap(engine, state, setup) };
}

function wrap(engine: Engine, state: EngineState, { bindings, defaults }: Setup): () => void {
  const { chatCompletion, completion, reload, unload } = engine;
  const send = (request: object) =>
    chatCompletion.call(engine, request as never) as Promise<unknown> as Promise<Reply>;

  async function complete(request: ChatRequest): Promise<Reply> {
    const signal = signalOf(request);
    if (staysWithWebLlm(request))
      return unlessAborted(
        state.inOrder(() => sendPlain(request, send)),
        signal,
      );
    const ready = bindings.bindingFor(request.model).then(async (binding) => {
      await checkOptions(engine, request);
      return binding;
    });
    const coming = state.inOrder((binding) => binding.complete(request, defaults), ready);
    const reply = await unlessAborted(coming, signal);
    return Symbol.asyncIterator in reply ? withPortableErrors(reply) : reply;
  }

  async function completeText(request: Pick<ChatRequest, "response_format">): Promise<unknown> {
    if (fromResponseFormat(request.response_format)) {
      throw invalidRequest("/response_format", "web-llm ignores response_format here. Use chat.completions.");
    }
    return state.inOrder(() => completion.call(engine, request as never));
  }

  const fail = (error: unknown) => Promise.reject(portable(error));
  return override(engine, {
    ...plainSteps(engine),
    chatCompletion: (request: ChatRequest) => state.cancellations.serve(request, complete).catch(fail),
    completion: (request: object) => completeText(request).catch(fail),
    reload: (...args: Parameters<typeof reload>) =>
      reload
        .apply(engine, args)
        // By now `bindings` may be detached or replaced.
        .then(() => state.current?.setup.bindings.bindLoadedModels())
        .catch(fail),
    unload() {
      bindings.release();
      return unload.call(engine);
    },
  } as Partial<Engine>);
}

/** Only our own loop sets a thought apart, and scores values. */
function staysWithWebLlm(request: ChatRequest): boolean {
  const { reasoning, confidence } = request.extra_body?.webconstrain ?? {};
  return isPlain(request) && !reasoning && !confidence && !("webconstrain_own" in request);
}

async function* withPortableErrors(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  try {
    yield* chunks;
  } catch (error) {
    throw portable(error);
  }
}
