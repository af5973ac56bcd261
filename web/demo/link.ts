/** Keeps the settings in the address's fragment, which a browser never sends to a server. */

import { byId, notify } from "./dom.ts";
import { session } from "./session.ts";
import { type Settings, sanitize, settings } from "./settings.ts";

const SAVE_DELAY_MS = 400;

export async function startLink(): Promise<void> {
  await restore();
  addEventListener("hashchange", restore);

  const opened = settings.value;
  let timer: ReturnType<typeof setTimeout>;
  settings.watch(Object.keys(opened) as (keyof Settings)[], (value) => {
    clearTimeout(timer);
    if (value !== opened) timer = setTimeout(save, SAVE_DELAY_MS);
  });
  byId("share").addEventListener("click", share);
}

async function share(): Promise<void> {
  await save();
  try {
    await navigator.clipboard.writeText(location.href);
    byId("share").textContent = "Copied";
    setTimeout(() => byId("share").replaceChildren("Copy link"), 1500);
  } catch {
    notify("link", "The browser kept the clipboard closed. The link is in the address bar.", "warn");
  }
}

async function save(): Promise<void> {
  const bundle = settings.value.bundle || session.value.served?.name;
  const json = new Blob([JSON.stringify({ ...settings.value, bundle })]);
  const packed = await new Response(
    json.stream().pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  history.replaceState(null, "", `#${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`);
}

async function restore(): Promise<void> {
  notify("link");
  if (!location.hash) return;
  try {
    const binary = atob(location.hash.slice(1).replaceAll("-", "+").replaceAll("_", "/"));
    const packed = new Blob([Uint8Array.from(binary, (char) => char.charCodeAt(0))]);
    const json = new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
    settings.set(sanitize(await json.json()));
  } catch {
    notify("link", "This link is damaged or was cut short, so its settings could not be read.", "warn");
  }
}
