import { CreateWebWorkerMLCEngine } from "@mlc-ai/web-llm";
import { stream } from "webconstrain/web-llm";
import { z } from "zod";

const MODEL = "SmolLM2-135M-Instruct-q0f32-MLC";
const Person = z.object({
  name: z.string().max(40),
  age: z.int().min(0).max(120),
  city: z.string().max(40),
});

const [text, button, status, output] = document.querySelectorAll("textarea, button, [role=status], pre");
const report = (message) => {
  status.textContent = message;
};

async function extract(engine) {
  const request = { messages: [{ role: "user", content: text.value }], temperature: 0, max_tokens: 64 };
  report("Writing…");
  for await (const update of stream(engine, { schema: Person }, request)) {
    output.textContent = JSON.stringify(update.done ? update.value : update.partial, null, 2);
  }
  report("Done.");
}

async function start() {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const ownModels = import.meta.env.VITE_APP_CONFIG;
  const engine = await CreateWebWorkerMLCEngine(worker, MODEL, {
    appConfig: ownModels && JSON.parse(ownModels),
    initProgressCallback: (progress) => report(progress.text),
  });
  button.onclick = async () => {
    button.disabled = true;
    await extract(engine).catch((error) => report(error.message ?? error));
    button.disabled = false;
  };
  button.disabled = false;
  report("Ready.");
}

start().catch(report);
