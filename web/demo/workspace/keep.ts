/**
 * Keeps the work across links, reloads and Back. The address's fragment, which a browser never sends to a server,
 * follows what is on screen after a pause, since people also share a page by its address. The browser's entry for that
 * address holds the rest. The tab's storage takes the whole history at the moment that the page is left.
 */

import { byId, copy, notify } from "../dom.ts";
import { History } from "./history.ts";
import { fromFragment, toFragment } from "./link.ts";
import { open, resume, serialize, settings } from "./state.ts";
import { NEW_WORK, sanitize } from "./work.ts";

/** Browsers refuse more than ten changes of address a second. */
const ADDRESS_DELAY_MS = 250;
/** Chromium's limit is 2 MiB. */
const MAX_FRAGMENT_LENGTH = 2_000_000;
/** Browsers give an origin about 2.5 million characters. */
const MAX_STORED_LENGTH = 1_500_000;
const HISTORY_KEY = "webconstrain.history";
const ENTRY_KEY = "webconstrain.entry";

let timer: ReturnType<typeof setTimeout> | undefined;

export function keepWork(): void {
  const { earlier, entry } = readStorage();
  if (earlier) resume(earlier);
  // What was stored is newer than the address, but only for the entry of the browser's history that stored it.
  if (!earlier || entry !== history.state?.entry) follow(location.hash);
  addEventListener("hashchange", ({ newURL }) => follow(new URL(newURL).hash));

  settings.watch(["work"], ({ work }) => {
    clearTimeout(timer);
    timer = work === NEW_WORK && !location.hash ? undefined : setTimeout(writeAddress, ADDRESS_DELAY_MS);
  });
  // The user may be on the way to the address bar, to copy it.
  addEventListener("blur", () => timer && writeAddress());
  addEventListener("pagehide", writeStorage);
  document.addEventListener("visibilitychange", writeStorage);
  byId("share").addEventListener("click", () => {
    if (writeAddress()) copy(byId("share"), location.href, "The link is in the address bar.");
  });
}

function follow(fragment: string): void {
  const work = history.state?.work;
  history.replaceState({ entry: String(performance.timeOrigin + performance.now()), work }, "");
  notify("link");
  try {
    open(work ? sanitize(work) : fragment ? fromFragment(fragment) : NEW_WORK);
  } catch {
    notify("link", "This link is damaged or was cut short, so its settings could not be read.", "warn");
  }
}

function writeAddress(): boolean {
  clearTimeout(timer);
  timer = undefined;
  const { work } = settings.value;
  const fragment = toFragment(work);
  const fits = fragment.length <= MAX_FRAGMENT_LENGTH;
  if (fits) history.replaceState({ ...history.state, work }, "", fragment);
  notify("size", !fits && "This work is too large for a link. Shorten it, or keep a copy in a file.", "warn");
  return fits;
}

function readStorage(): { earlier?: History<typeof NEW_WORK>; entry?: string | null } {
  try {
    const json = sessionStorage.getItem(HISTORY_KEY);
    return json ? { earlier: History.parse(json, sanitize), entry: sessionStorage.getItem(ENTRY_KEY) } : {};
  } catch {
    return {}; // storage is turned off, and the browser's entry has to do
  }
}

function writeStorage(): void {
  try {
    // In this order, a history that does not fit leaves no older one to be taken for it.
    sessionStorage.removeItem(ENTRY_KEY);
    sessionStorage.setItem(HISTORY_KEY, serialize(MAX_STORED_LENGTH));
    sessionStorage.setItem(ENTRY_KEY, history.state?.entry);
  } catch {
    writeAddress();
  }
}
