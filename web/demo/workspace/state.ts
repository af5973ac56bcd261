/** The page's one state and its one history. Every change goes through here, and every view watches `settings`. */

import { spliceBetween } from "../format.ts";
import { Store } from "../store.ts";
import { History } from "./history.ts";
import { type Change, changed, NEW_WORK, settingsOf, type Work } from "./work.ts";

let history = new History([NEW_WORK]);

const store = new Store({ ...settingsOf(NEW_WORK), work: NEW_WORK, canUndo: false, canRedo: false });
export const settings: Pick<typeof store, "value" | "watch"> = store;

function publish(): void {
  const work = history.present;
  store.set({ ...settingsOf(work), work, canUndo: history.canMove(-1), canRedo: history.canMove(1) });
}

export function change(fields: Change, gesture?: unknown): void {
  history.record(changed(history.present, fields), gesture);
  publish();
}

/** Keystrokes run together. A paste or a deleted passage is a step of its own. */
export function write(
  key: "source" | "text" | "prompt" | "repository" | "passage" | "unquoted",
  value: string,
): void {
  const { from, to, insert } = spliceBetween(settings.value[key], value);
  change({ [key]: value }, to - from <= 2 && insert.trim().length <= 2 ? key : undefined);
}

/** Looking at another view is no step to undo, and no step changes the view. */
export function show(view: Work["view"]): void {
  history.amend(changed(history.present, { view }));
  publish();
}

export function move(by: -1 | 1): void {
  const { view } = history.present;
  history.move(by);
  show(view);
}

/** Work that names no bundle takes this one for good, so that it stays when the server's order changes. */
export function adoptBundle(bundle: string): void {
  history.rewrite((work) => (work.bundle ? work : { ...work, bundle }));
  publish();
}

/** Work from a link is a step like any other. */
export function open(work: Work): void {
  history.record(work);
  publish();
}

export function resume(earlier: History<Work>): void {
  history = earlier;
  publish();
}

export function serialize(maxLength: number): string {
  return history.serialize(maxLength);
}
