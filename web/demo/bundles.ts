/** Loads the chosen bundle, and again whenever the server has repackaged it. */

import { loadBundle } from "../src/index.ts";
import { byId, fill, h, notify } from "./dom.ts";
import { messageOf } from "./format.ts";
import { type Served, session } from "./session.ts";
import { settings } from "./settings.ts";

const POLL_MS = 2000;

let listing: Served[] = [];
let listingText = "";
/** What `session.bundle` was loaded for. */
let loadedKey = "";
let loading: AbortController | undefined;

export function startBundles(): void {
  const picker = byId<HTMLSelectElement>("bundle");
  picker.addEventListener("input", () => settings.set({ bundle: picker.value, tokens: [] }));
  settings.watch(["bundle", "path"], loadChosen);
  poll();
}

async function poll(): Promise<void> {
  try {
    const response = await fetch("bundles/");
    if (!response.ok) throw new Error(`status ${response.status}`);
    const text = await response.text();
    notify("server");
    if (text !== listingText) {
      listing = JSON.parse(text).bundles;
      listingText = text;
      fill(byId("bundle"), ...listing.map(({ name }) => h("option", { value: name }, name)));
      await loadChosen();
    }
  } catch {
    notify("server", "The server does not answer. What is already loaded still works.", "warn");
  }
  setTimeout(poll, POLL_MS);
}

async function loadChosen(): Promise<void> {
  if (listing.length === 0) return;
  const wanted = settings.value.bundle;
  const served = wanted ? listing.find(({ name }) => name === wanted) : listing[0];
  if (!served) {
    settings.set({ bundle: listing[0].name, tokens: [] });
    notify("link", `This server has no bundle named ${wanted}; showing ${listing[0].name}.`, "warn");
    return;
  }
  byId<HTMLSelectElement>("bundle").value = served.name;
  notify("repackage", served.error ? `Showing the last good bundle. ${served.error}` : undefined, "warn");

  loading?.abort();
  loading = new AbortController();
  const { signal } = loading;
  try {
    // A bundle keeps what either path has classified, so another path needs a fresh one.
    const key = `${served.version} ${settings.value.path}`;
    const bundle =
      (key === loadedKey && session.value.bundle) || (await loadBundle(absolute(served.url), { signal }));
    if (signal.aborted) return;
    loadedKey = key;
    notify("bundle");
    session.set({ served, bundle });
  } catch (error) {
    if (signal.aborted) return;
    notify("bundle", messageOf(error));
    session.set({ served: null, bundle: null });
    listingText = ""; // so that the next poll tries again
  }
}

export function absolute(url: string): string {
  return new URL(url, location.href).href;
}
