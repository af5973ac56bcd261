/** Ties form controls and tab lists to settings, in both directions. */

import { byId } from "./dom.ts";
import { MAX_BUDGET, type Settings, settings } from "./settings.ts";

/** Binds each key to the control whose id it is. */
export function bindFields(...keys: (keyof Settings)[]): void {
  for (const key of keys) {
    const field = byId<HTMLInputElement>(key);
    const show = () => {
      const value = settings.value[key];
      if (typeof value === "boolean") field.checked = value;
      else if (field.value !== String(value)) field.value = String(value);
    };
    settings.watch([key], show);
    field.addEventListener(field.type === "number" ? "change" : "input", () => {
      settings.set({ [key]: read(field) ?? settings.value[key] });
      show();
    });
  }
}

function read(field: HTMLInputElement): string | number | boolean | null {
  if (field.type === "checkbox") return field.checked;
  if (field.type !== "number") return field.value;
  return field.value ? Math.min(MAX_BUDGET, Math.max(1, Math.round(field.valueAsNumber))) : null;
}

/** Where an arrow key, Home or End leads from `index`, among `length` items in rows of `columns`. */
export function moveByKey(key: string, index: number, length: number, columns = 0): number | undefined {
  const moves: Record<string, number> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    Home: -index,
    End: length - 1 - index,
  };
  if (columns) Object.assign(moves, { ArrowUp: -columns, ArrowDown: columns });
  return key in moves ? Math.max(0, Math.min(length - 1, index + moves[key])) : undefined;
}

/** A tab list is one stop for the Tab key; the arrow keys move within it. */
export function bindTabs<Key extends "kind" | "view">(
  list: HTMLElement,
  key: Key,
  select: (value: Settings[Key]) => void,
): void {
  const tabs = [...list.querySelectorAll("button")];
  for (const [index, tab] of tabs.entries()) {
    tab.addEventListener("click", () => select(tab.value as Settings[Key]));
    tab.addEventListener("keydown", (event) => {
      const next = moveByKey(event.key, index, tabs.length);
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      tabs[next].focus();
      tabs[next].click();
    });
  }
  settings.watch([key], (value) => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", String(tab.value === value[key]));
      tab.tabIndex = tab.value === value[key] ? 0 : -1;
    }
  });
}
