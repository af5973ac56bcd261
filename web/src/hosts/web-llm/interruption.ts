/** Lets `engine.interruptGenerate()` reach our replies. It is wrapped only while one of them holds a model. */

import { type Engine, override } from "./internals.ts";
import { chatModelIds } from "./model.ts";

const listening = new WeakMap<Engine, { listeners: Set<() => void>; unwrap(): void }>();

/** Until the result is called. */
export function onInterrupt(engine: Engine, listener: () => void): () => void {
  const { listeners, unwrap } = listening.get(engine) ?? wrap(engine);
  listening.set(engine, { listeners, unwrap });
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    unwrap();
    listening.delete(engine);
  };
}

function wrap(engine: Engine): { listeners: Set<() => void>; unwrap(): void } {
  const listeners = new Set<() => void>();
  const { interruptGenerate } = engine;
  const unwrap = override(engine, {
    async interruptGenerate() {
      for (const listener of listeners) listener();
      // Before 0.2.86, an interruption that no request of web-llm's is there to take would end its next one.
      if (listeners.size < chatModelIds(engine).length) await interruptGenerate.call(engine);
    },
  });
  return { listeners, unwrap };
}
