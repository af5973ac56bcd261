import { WebConstrainError } from "webconstrain";
import { connectEngine, generate } from "webconstrain/transformers";

export async function ask() {
  let progress;
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const engine = connectEngine(worker, { onProgress: (latest) => (progress = latest) });
  const answer = (schema) => generate(engine, { schema }, { messages: [{ role: "user", content: "Hi" }] });
  try {
    await engine.ready;
    const { text } = await answer({ const: { ok: true } });
    const refusal = await answer({ type: "text" }).catch((error) => error);
    engine.dispose();
    const { code } = await answer(true).catch((error) => error);
    const isLoaded = progress.loaded === progress.total;
    return `Result: ${JSON.stringify([JSON.parse(text), refusal instanceof WebConstrainError, isLoaded, code])}`;
  } catch (error) {
    return `Result: ${error.stack}`;
  }
}
