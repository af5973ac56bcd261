/** Offers the models that fit the bundle, and loads the chosen one into a worker. */

import type { ModelRecord } from "@mlc-ai/web-llm";
import { absolute } from "../bundles.ts";
import { byId, fill, h, onPress, setEnabled, type Tone } from "../dom.ts";
import { count, messageOf } from "../format.ts";
import { session } from "../session.ts";
import { settings } from "../settings.ts";
import { Store } from "../store.ts";
import { matchingModels } from "./catalog.ts";
import { ModelWorker } from "./client.ts";

const NO_WEBGPU =
  "This browser offers no WebGPU here, and web-llm cannot run a model without it. " +
  "WebGPU needs a recent browser, and a page on localhost or https. The other views work without it.";

export const model = new Store<{ state: "none" | "loading" | "ready"; worker: ModelWorker | null }>({
  state: "none",
  worker: null,
});

/** Undefined until the view is first opened, because listing the models loads web-llm. */
let survey: Promise<{ prebuilt: ModelRecord[]; features: ReadonlySet<string> }> | undefined;
let offered: ModelRecord[] = [];
/** What the offer was made for. */
let offerKey = "";

export function startLoader(): void {
  settings.watch(["view"], offer);
  session.watch(["served", "bundle"], offer);
  byId("model").addEventListener("input", () => unload("", describeChoice()));
  onPress(byId("load"), () =>
    model.value.state === "loading" ? unload("", "Loading was cancelled.") : load(),
  );
  model.watch(["state"], ({ state }) => {
    fill(byId("load"), { none: "Load", loading: "Cancel", ready: "Loaded" }[state]);
    setEnabled(byId("load"), state !== "ready" && offered.length > 0);
    byId("load").classList.toggle("primary", state === "none");
    byId("load-progress").hidden = state !== "loading";
  });
}

async function takeSurvey(): Promise<Awaited<NonNullable<typeof survey>>> {
  const adapter = await navigator.gpu?.requestAdapter().catch(() => null);
  if (!adapter) throw new Error(NO_WEBGPU);
  const worker = new ModelWorker();
  const prebuilt = await worker.run({ kind: "list" }).finally(() => worker.end());
  return { prebuilt, features: adapter.features };
}

async function offer(): Promise<void> {
  const { served, bundle } = session.value;
  const key = JSON.stringify([served?.version, served?.web_llm]);
  if (settings.value.view !== "model" || !served || !bundle || key === offerKey) return;
  offerKey = key;
  present([]);
  unload("", "Looking for models…");
  try {
    survey ??= takeSurvey();
    const { prebuilt, features } = await survey;
    if (key !== offerKey) return;
    const { model: url, model_id, model_lib } = served.web_llm ?? {};
    const local = url &&
      model_id &&
      model_lib && { model_id, model: absolute(url), model_lib: absolute(model_lib) };
    present([...(local ? [local] : []), ...matchingModels(bundle.manifest.model, prebuilt, features)]);
    if (offered.length) say("", describeChoice());
    else if (url)
      say("warn", "This folder has weights but no model library. Give one to the server with --model-lib.");
    else say("warn", noModel(bundle.manifest.model));
  } catch (error) {
    survey = undefined;
    offerKey = ""; // so that opening the view again tries again
    say("warn", messageOf(error));
  }
}

function noModel(name: string): string {
  return (
    `None of web-llm's prebuilt models for this GPU goes with ${name}. Serve an MLC folder with its weights ` +
    "and --model-lib, or a model that web-llm has, such as HuggingFaceTB/SmolLM2-135M-Instruct."
  );
}

function present(records: ModelRecord[]): void {
  offered = records;
  const options = records.map((record) =>
    h("option", {}, record.model_id + (isLocal(record) ? " (local)" : "")),
  );
  fill(byId("model"), ...(options.length ? options : [h("option", {}, "None")]));
  byId<HTMLSelectElement>("model").disabled = records.length === 0;
  setEnabled(byId("load"), records.length > 0);
}

function chosen(): ModelRecord {
  return offered[byId<HTMLSelectElement>("model").selectedIndex];
}

function isLocal(record: ModelRecord): boolean {
  return new URL(record.model).origin === location.origin;
}

function describeChoice(): string {
  const record = chosen();
  if (isLocal(record)) return "This model's files come from the server.";
  const memory =
    record.vram_required_MB && ` It needs ${count(Math.round(record.vram_required_MB))} MB of GPU memory.`;
  return `Loading downloads it from ${new URL(record.model).host}, once.${memory || ""}`;
}

export async function load(): Promise<void> {
  const { served } = session.value;
  const record = chosen();
  if (!served || !record) return;
  unload("", "Starting web-llm…");
  const worker = new ModelWorker();
  const bar = byId<HTMLProgressElement>("load-progress");
  bar.removeAttribute("value");
  model.set({ state: "loading", worker });
  try {
    await worker.run({ kind: "load", record, bundleUrl: absolute(served.url) }, (progress) => {
      if (progress.kind !== "loading") return;
      bar.value = progress.fraction;
      say("", progress.text);
    });
    say("", `${record.model_id} is loaded in a worker.`);
    model.set({ state: "ready" });
  } catch (error) {
    if (model.value.worker !== worker) return;
    const isDownload = /fetch|network|cache/i.test(messageOf(error));
    const what = isDownload
      ? `download ${record.model_id} from ${new URL(record.model).host}`
      : `load ${record.model_id}`;
    unload(
      "bad",
      `Could not ${what}: ${messageOf(error).replace(/\.$/, "")}. Load tries again, and the other views still work.`,
    );
  }
}

export function unload(tone: Tone, reason: string): void {
  const { worker } = model.value;
  model.set({ state: "none", worker: null });
  worker?.end();
  say(tone, reason);
}

function say(tone: Tone, text: string): void {
  byId("model-status").className = tone ? `notice ${tone}` : "hint";
  fill(byId("model-status"), text);
}
