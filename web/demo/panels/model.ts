/** Puts one prompt to the loaded model twice: under webconstrain, and under stock web-llm. */

import type { Bundle } from "../../src/index.ts";
import { demandOf, optionsOf } from "../constraint.ts";
import { bindFields } from "../controls.ts";
import { byId, fill, onPress, setEnabled } from "../dom.ts";
import { messageOf } from "../format.ts";
import { Answer } from "../model/answer.ts";
import type { ModelWorker } from "../model/client.ts";
import { load, model, startLoader, unload } from "../model/loader.ts";
import type { Job } from "../model/protocol.ts";
import { session } from "../session.ts";
import { type Settings, settings } from "../settings.ts";

/** An engine heeds an interrupt between two tokens, and a grammar that is compiling never does. */
const PATIENCE_MS = 8000;
/** After any other failure, stock web-llm's grammar module may have aborted, or its lock may be held. */
const HARMLESS = ["WebConstrainError", "UnsupportedModelIdError"];

let running: { stopped: boolean; timer?: ReturnType<typeof setTimeout> } | undefined;

export function startModelPanel(): void {
  bindFields("prompt", "maxTokens");
  startLoader();
  showAnswers();
  onPress(byId("generate"), compare);
  onPress(byId("stop"), stop);
  model.watch(["state"], showButtons);
  session.watch(["grammar"], showButtons);
}

function showAnswers(): Record<Job["side"], Answer> {
  const answers = { ours: new Answer("ours"), stock: new Answer("stock") };
  fill(byId("answers"), answers.ours.element, answers.stock.element);
  return answers;
}

function showButtons(): void {
  setEnabled(byId("generate"), !running && model.value.state === "ready" && Boolean(session.value.grammar));
  setEnabled(byId("stop"), running?.stopped === false);
}

function stop(): void {
  if (!running) return;
  running.stopped = true;
  running.timer = setTimeout(
    () =>
      unload("warn", "The engine did not stop when asked, so its worker was ended. Load the model again."),
    PATIENCE_MS,
  );
  model.value.worker?.interrupt();
  showButtons();
}

async function compare(): Promise<void> {
  const { worker } = model.value;
  const { bundle } = session.value;
  if (!worker || !bundle) return;
  const draft = settings.value;
  const answers = showAnswers();
  const seed = Math.floor(Math.random() * 2 ** 31);
  const run: typeof running = { stopped: false };
  running = run;
  showButtons();

  const note = draft.kind === "regex" ? "web-llm takes no regex, so this side runs unconstrained." : "";
  answers.stock.say("", "Waiting", note);
  for (const side of ["ours", "stock"] as const) {
    if (run.stopped || model.value.worker !== worker) answers[side].say("", "Not run");
    else await generate(worker, answers[side], { side, seed }, draft, bundle);
  }
  clearTimeout(run.timer);
  running = undefined;
  showButtons();
}

async function generate(
  worker: ModelWorker,
  answer: Answer,
  { side, seed }: Pick<Job, "side" | "seed">,
  draft: Settings,
  bundle: Bundle,
): Promise<void> {
  answer.say("", "Generating");
  try {
    const { prompt, maxTokens } = draft;
    const job = { side, seed, prompt, maxTokens, demand: demandOf(draft), options: optionsOf(draft) };
    const outcome = await worker.run({ kind: "generate", job }, (progress) => answer.add(progress));
    answer.conclude(outcome, draft, bundle);
  } catch (error) {
    const { name } = error as Error;
    if (name === "AbortError") return answer.say("warn", "Stopped");
    if (HARMLESS.includes(name)) return answer.say("bad", "Refused", messageOf(error));
    answer.say("bad", "Failed", `${messageOf(error).replace(/\.$/, "")}. The model is being loaded again.`);
    load();
  }
}
