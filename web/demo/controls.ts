/** Ties form controls, tab lists and keys to the user's work, in both directions. */

import { byId, fill, h, onPress, setEnabled } from "./dom.ts";
import { spliceBetween } from "./format.ts";
import { change, move, settings, write } from "./workspace/state.ts";
import { type Change, type Fix, MAX_BUDGET, type Settings } from "./workspace/work.ts";

/** Binds each key to the control whose id it is. */
export function bindFields(...keys: (keyof Change)[]): void {
  for (const key of keys) {
    const field = byId<HTMLInputElement>(key);
    const isText = key === "text" || key === "prompt" || key === "repository" || key === "unquoted";
    const show = () => {
      const value = settings.value[key];
      if (typeof value === "boolean") field.checked = value;
      else if (field.value === String(value)) return;
      else if (isText && document.activeElement === field) {
        // This leaves the caret at what was undone.
        const { from, to, insert } = spliceBetween(field.value, String(value));
        field.setRangeText(insert, from, to, "end");
      } else field.value = String(value);
    };
    settings.watch([key], show);
    field.addEventListener("input", () => {
      if (isText) write(key, field.value);
      else if (field.type !== "number") change({ [key]: read(field) });
      else if (field.value && field.validity.valid) change({ [key]: read(field) }, key);
    });
    // A number that is out of range may be on its way to a right one, so it is put right only at the end.
    field.addEventListener("change", () => {
      if (field.type !== "number") return;
      change({ [key]: read(field) ?? settings.value[key] }, key);
      show();
    });
  }
}

/** The fields' own histories would undo behind the page's back, so their keys and menus lead to the one history. */
export function bindHistory(): void {
  const isOurs = ({ target }: Event) => target !== byId("search");
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isUndoKey = (key === "z" && (event.ctrlKey || event.metaKey)) || (key === "y" && event.ctrlKey);
    if (!isUndoKey || event.altKey || !isOurs(event)) return;
    event.preventDefault();
    move(key === "y" || event.shiftKey ? 1 : -1);
  });
  addEventListener("beforeinput", (event) => {
    if (!event.inputType.startsWith("history") || !isOurs(event)) return;
    event.preventDefault();
    move(event.inputType === "historyRedo" ? 1 : -1);
  });
  onPress(byId("undo-change"), () => move(-1));
  onPress(byId("redo-change"), () => move(1));
  settings.watch(["canUndo", "canRedo"], ({ canUndo, canRedo }) => {
    setEnabled(byId("undo-change"), canUndo);
    setEnabled(byId("redo-change"), canRedo);
  });
}

/** A fix removes its own reason, and with it the button. The keyboard's focus then stays in that part of the page. */
export function fixButton({ label, change: fields }: Fix): HTMLElement {
  const button = h("button", { type: "button", class: "fix" }, label);
  onPress(button, () => {
    button.closest<HTMLElement>("[role=tabpanel]")?.focus({ preventScroll: true });
    change(fields);
  });
  return button;
}

/** With no text, the note is hidden. */
export function showNote(id: string, text?: string | false, fix?: Fix | false): void {
  byId(id).hidden = !text;
  fill(byId(id), text && h("span", {}, text), text && fix && fixButton(fix));
}

function read(field: HTMLInputElement): string | number | boolean | null {
  if (field.type === "checkbox") return field.checked;
  if (field.type !== "number") return field.value;
  return field.value ? Math.min(MAX_BUDGET, Math.max(1, Math.round(field.valueAsNumber))) : null;
}

/** Calls `go` with the index of the child that an arrow key, Home or End leads to. Only a grid has rows. */
export function onArrows(list: HTMLElement, go: (index: number) => void): void {
  list.addEventListener("keydown", (event) => {
    const { display, gridTemplateColumns } = getComputedStyle(list);
    const columns = gridTemplateColumns.split(" ").length;
    const rows = display === "grid" && { ArrowUp: -columns, ArrowDown: columns };
    const by = Object({ ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity, ...rows })[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    const items = [...list.children];
    go(Math.max(0, Math.min(items.length - 1, items.indexOf(event.target as Element) + by)));
  });
}

/** A tab list is one stop for the Tab key; the arrow keys move within it. */
export function bindTabs<Key extends "kind" | "view">(
  list: HTMLElement,
  key: Key,
  select: (value: Settings[Key]) => void,
): void {
  const tabs = [...list.querySelectorAll("button")];
  for (const tab of tabs) tab.addEventListener("click", () => select(tab.value as Settings[Key]));
  onArrows(list, (index) => {
    tabs[index].focus();
    tabs[index].click();
  });
  settings.watch([key], (value) => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", String(tab.value === value[key]));
      tab.tabIndex = tab.value === value[key] ? 0 : -1;
    }
  });
}
