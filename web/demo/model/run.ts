/** One run at a time on the loaded model, whichever view starts it. */

import { fill, onPress, setEnabled, type Tone } from "../dom.ts";
import { messageOf } from "../format.ts";
import { Store } from "../store.ts";
import { inPageTerms } from "../workspace/advice.ts";
import { load, model, unload } from "./loader.ts";

/** A host alone reads a prompt in one pass, and its grammar may compile for ever. The user decides when to give up. */
const PATIENCE_MS = 8000;
/** After any other failure, the host's grammar module or runtime may have aborted, or its lock may be held. */
const HARMLESS = ["WebConstrainError", "UnsupportedModelIdError"];

const STOP_LABELS = { idle: "Stop", running: "Stop", stopping: "Stopping…", stuck: "Unload the model" };

export const run = new Store<{ state: keyof typeof STOP_LABELS }>({ state: "idle" });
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

export function bindStop(button: HTMLElement): void {
  onPress(button, () => {
    if (run.value.state === "stuck") return unload("warn", "The model was unloaded. Load it again to go on.");
    timer = setTimeout(() => run.set({ state: "stuck" }), PATIENCE_MS);
    model.value.worker?.interrupt();
    run.set({ state: "stopping" });
  });
  run.watch(["state"], ({ state }) => {
    fill(button, STOP_LABELS[state]);
    setEnabled(button, state === "running" || state === "stuck");
  });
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
