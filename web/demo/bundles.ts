/** Loads the chosen bundle, and again whenever the server has repackaged it. */

import { LoadedBundle } from "../src/bundle/payload.ts";
import { loadBundle } from "../src/index.ts";
import { byId, fill, h, notify } from "./dom.ts";
import { messageOf } from "./format.ts";
import { type Served, session } from "./session.ts";
import { adoptBundle, change, settings } from "./workspace/state.ts";

const POLL_MS = 2000;
const PATIENCE_MS = 4000;

let listing: Served[] = [];
let listingText = "";
let loading: { version: string; controller: AbortController } | undefined;

export function startBundles(): void {
  const picker = byId<HTMLSelectElement>("bundle");
  picker.addEventListener("input", () => change({ bundle: picker.value }, "bundle"));
  settings.watch(["bundle"], loadChosen);
  settings.watch(["path"], forgetMasks);
  poll();
}

async function poll(): Promise<void> {
  try {
    const response = await fetch("bundles/", { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const text = await response.text();
    notify("server");
    if (text !== listingText) {
      listing = JSON.parse(text).bundles;
      listingText = text;
      loadChosen();
    }
  } catch {
    notify("server", "The server does not answer. What is already loaded still works.", "warn");
  }
  setTimeout(poll, POLL_MS);
}

/** A bundle keeps what either path has classified, so another path needs a copy that has classified nothing. */
function forgetMasks(): void {
  const { bundle } = session.value;
  if (bundle instanceof LoadedBundle) {
    session.set({ bundle: new LoadedBundle(bundle.manifest, bundle.trie, bundle.controlTokens) });
  }
}

function showChooser(wanted: string, isServed: boolean): void {
  const options = listing.map(({ name, error }) =>
    h("option", { value: name }, error ? `${name} (broken)` : name),
  );
  const absent = !isServed && h("option", { value: wanted, disabled: "" }, `${wanted} (not served)`);
  fill(byId("bundle"), ...options, absent);
  byId<HTMLSelectElement>("bundle").value = wanted;
}

async function loadChosen(): Promise<void> {
  if (listing.length === 0) return;
  const wanted = settings.value.bundle;
  if (!wanted) return adoptBundle(listing[0].name);
  const served = listing.find(({ name }) => name === wanted) ?? listing[0];
  const isServed = served.name === wanted;
  showChooser(wanted, isServed);
  notify("absent", !isServed && `This server has no bundle named ${wanted}; showing ${served.name}.`, "warn");
  notify("repackage", served.error && `Showing the last good bundle. ${served.error}`, "warn");

  if (loading?.version === served.version) return;
  loading?.controller.abort();
  loading = undefined;
  notify("bundle");
  if (session.value.served?.version === served.version) return session.set({ served });
  const controller = new AbortController();
  loading = { version: served.version, controller };
  try {
    const bundle = await loadBundle(absolute(served.url), { signal: controller.signal });
    session.set({ served: listing.find(({ name }) => name === served.name) ?? served, bundle });
  } catch (error) {
    if (controller.signal.aborted) return;
    const held = session.value.served?.name;
    notify("bundle", `${held ? `Still showing ${held}. ` : ""}${messageOf(error)}`);
    listingText = ""; // so that the next poll tries again
  }
  loading = undefined;
}

export function absolute(url: string): string {
  return new URL(url, location.href).href;
}
