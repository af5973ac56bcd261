// Opens an engine on the main thread or in a worker, and leaves what the tests use in the global scope.

import * as core from "/dist/index.js";
import * as adapter from "/dist/web-llm.js";
import { createHost } from "./web-llm-host.js";

export async function open({ records, inWorker, library }) {
  const { MLCEngine, WebWorkerMLCEngine } = await import(library);
  const config = { appConfig: { model_list: records }, logLevel: "ERROR" };
  const engine = inWorker
    ? new WebWorkerMLCEngine(
        new Worker("/pages/web-llm-worker.js", { name: library, type: "module" }),
        config,
      )
    : new MLCEngine(config);
  const local = inWorker ? undefined : createHost(engine);
  const host = async (name, ...args) =>
    local
      ? local[name](...args)
      : engine.getPromise({ kind: "host", uuid: crypto.randomUUID(), content: { name, args } });

  async function collect(iterable) {
    const items = [];
    for await (const item of iterable) items.push(item);
    return items;
  }

  async function outcome(run) {
    try {
      return { value: await run() };
    } catch (thrown) {
      const error = adapter.restoreError(thrown);
      const code = error instanceof core.WebConstrainError ? error.code : null;
      return { error: { code, path: error.path ?? null, message: code ? error.message : String(error) } };
    }
  }

  Object.assign(globalThis, core, adapter, { engine, host, collect, outcome });
}
