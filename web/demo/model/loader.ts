/** Offers the models that fit the bundle, and loads the chosen one into a worker. */

import { absolute } from "../bundles.ts";
import { bindFields } from "../controls.ts";
import { byId, fill, h, onPress, setEnabled, type Tone } from "../dom.ts";
import { messageOf } from "../format.ts";
import { session } from "../session.ts";
import { Store } from "../store.ts";
import { change, settings } from "../workspace/state.ts";
import { usesModel } from "../workspace/work.ts";
import { ModelWorker } from "./client.ts";
import { defaultRepository, type Gpu, HUB, type Offer, offersFor } from "./offers.ts";

export const model = new Store<{
  state: "none" | "loading" | "ready";
  worker: ModelWorker | null;
  /** The offer that is chosen, loaded or not. */
  offer: Offer | null;
}>({ state: "none", worker: null, offer: null });

/** Undefined until a view with a model is first opened, because listing the prebuilt models loads web-llm. */
let survey: Promise<Gpu> | undefined;
/** The model and bundle that the status and the worker are for. */
let offerKey = "";

export function startLoader(): void {
  bindFields("repository", "dtype", "device");
  const picker = byId<HTMLSelectElement>("model");
  picker.addEventListener("input", () => change({ model: picker.value }, "model"));
  settings.watch(["view"], ({ view }) => usesModel(view) && byId(`${view}-view`).prepend(byId("loader")));
  settings.watch(["view", "model", "repository", "dtype", "device"], present);
  session.watch(["served"], present);
  onPress(byId("load"), () =>
    model.value.state === "loading" ? unload("", "Loading was cancelled.") : load(),
  );
  model.watch(["state", "offer"], ({ state, offer }) => {
    fill(byId("load"), { none: "Load", loading: "Cancel", ready: "Loaded" }[state]);
    setEnabled(byId("load"), state !== "ready" && Boolean(offer?.model));
    byId("load").classList.toggle("primary", state === "none");
    byId("load-progress").hidden = state !== "loading";
  });
}

async function takeSurvey(): Promise<Gpu> {
  const adapter = await navigator.gpu?.requestAdapter().catch(() => null);
  if (!adapter) return null;
  const worker = new ModelWorker("web-llm");
  const prebuilt = await worker.run({ kind: "list" }).catch(() => {
    survey = undefined; // the server is down, so ask again later
    return [];
  });
  worker.end();
  return { prebuilt, features: adapter.features, isSoftware: adapter.info?.isFallbackAdapter ?? false };
}

async function present(): Promise<void> {
  if (!usesModel(settings.value.view)) return;
  if (!offerKey) say("", "Looking for models…");
  survey ??= takeSurvey();
  const gpu = await survey;
  const { served, bundle } = session.value;
  if (!served || !bundle) return;

  const modelName = bundle.manifest.model;
  const offers = offersFor({ served, modelName, base: location.href, gpu, settings: settings.value });
  const offer = offers.find(({ id }) => id === settings.value.model) ?? offers[0];
  fill(byId("model"), ...offers.map(({ id, label }) => h("option", { value: id }, label)));
  byId<HTMLSelectElement>("model").value = offer.id;
  byId<HTMLInputElement>("repository").placeholder = defaultRepository(modelName);
  byId("hub-options").hidden = offer.id !== HUB;
  byId("device-option").hidden = offer.id !== HUB && !offer.id.startsWith("onnx");

  const key = served.version + JSON.stringify(offer.model ?? offer.note);
  if (key === offerKey) return;
  offerKey = key;
  unload(offer.model ? "" : "warn", offer.note);
  model.set({ offer });
}

export async function load(): Promise<void> {
  const { served } = session.value;
  const { offer } = model.value;
  if (!served || !offer?.model) return;
  const name = nameOf(offer);
  unload("", "Starting…");
  const worker = new ModelWorker(offer.model.host);
  const bar = byId<HTMLProgressElement>("load-progress");
  bar.removeAttribute("value");
  model.set({ state: "loading", worker });
  try {
    const command = { kind: "load", model: offer.model, bundleUrl: absolute(served.url) } as const;
    const { ownVocabulary } = await worker.run(command, (progress) => {
      if (progress.kind !== "loading") return;
      if (progress.fraction === undefined) bar.removeAttribute("value");
      else bar.value = progress.fraction;
      say("", progress.text);
    });
    const place = offer.model.host === "transformers" && offer.model.device === "wasm" ? "the CPU" : "WebGPU";
    const vocabulary = ownVocabulary
      ? ` Its vocabulary is not that of ${served.name}, so it uses its own.`
      : "";
    say("", `${name} is loaded in a worker, on ${place}.${vocabulary}`);
    model.set({ state: "ready" });
  } catch (error) {
    if (model.value.worker === worker) unload("bad", failure(error as Error, offer));
  }
}

function nameOf({ model: chosen, label }: Offer): string {
  return chosen?.host === "transformers" && "repository" in chosen.source ? chosen.source.repository : label;
}

function failure(error: Error, offer: Offer): string {
  const cause = messageOf(error).replace(/\.$/, "");
  const name = nameOf(offer);
  if (error.name === "ModelFileNotFoundError" && offer.remoteHost) {
    const way = "Check the name, try another precision, or look for the model under onnx-community.";
    return `${offer.remoteHost} has no public ONNX files for ${name} in this precision. ${cause}. ${way}`;
  }
  const isDownload = /fetch|network|cache|load failed|stream/i.test(cause);
  const what = isDownload ? `download ${name} from ${offer.remoteHost ?? "the server"}` : `load ${name}`;
  return `Could not ${what}: ${cause}. Load tries again, and the other views still work.`;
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
