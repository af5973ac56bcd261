/** One run at a time on the loaded model, whichever view starts it. */

import type { Tone } from "../dom.ts";
import { messageOf } from "../format.ts";
import { Store } from "../store.ts";
import { inPageTerms } from "../workspace/advice.ts";
import { load, model, unload } from "./loader.ts";

/** An engine heeds an interrupt between two passes, and a grammar that is compiling never does. */
const PATIENCE_MS = 8000;
/** After any other failure, the host's grammar module or runtime may have aborted, or its lock may be held. */
const HARMLESS = ["WebConstrainError", "UnsupportedModelIdError"];

export const run = new Store<{ state: "idle" | "running" | "stopping" }>({ state: "idle" });
let timer: ReturnType<typeof setTimeout> | undefined;

export async function occupy(work: () => Promise<void>): Promise<void> {
  run.set({ state: "running" });
  try {
    await work();
  } finally {
    clearTimeout(timer);
    run.set({ state: "idle" });
  }
}

export function stop(): void {
  const reason = "The engine did not stop when asked, so its worker was ended. Load the model again.";
  timer = setTimeout(() => unload("warn", reason), PATIENCE_MS);
  model.value.worker?.interrupt();
  run.set({ state: "stopping" });
}

export type Ending = [tone: Tone, status: string, note?: string];

/** Loads the model again if the error may have harmed it, and gives what to tell the user. */
export function recoverFrom(error: unknown): Ending {
  const { name } = error as Error;
  if (name === "AbortError") return ["warn", "Stopped"];
  const message = inPageTerms(messageOf(error));
  if (HARMLESS.includes(name)) return ["bad", "Refused", message];
  load();
  return ["bad", "Failed", `${message.replace(/\.$/, "")}. The model is being loaded again.`];
}
