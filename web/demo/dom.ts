/** Builds and finds elements. Strings only ever become text nodes, so nothing here can inject markup. */

import { percent } from "./format.ts";

export type Child = Node | string | false | null | undefined;
export type Tone = "good" | "warn" | "bad" | "";

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function byId<Type extends HTMLElement = HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export function setStatus(element: HTMLElement, tone: Tone, text: string): void {
  element.classList.remove("good", "warn", "bad");
  if (tone) element.classList.add(tone);
  element.textContent = text;
}

/** Unlike `disabled`, this leaves the keyboard's focus on a button that has just done its job. */
export function setEnabled(button: HTMLElement, enabled: boolean): void {
  button.setAttribute("aria-disabled", String(!enabled));
}

/** The second click of a double click does not count if the first has made this another button, as Load does. */
export function onPress(button: HTMLElement, action: () => void): void {
  let label: string | undefined;
  button.addEventListener("click", ({ detail }) => {
    if (detail <= 1) label = button.textContent;
    if (label === button.textContent && button.getAttribute("aria-disabled") !== "true") action();
  });
}

export function figures(entries: [label: string, value: string][]): HTMLElement {
  const items = entries.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));
  return h("dl", { class: "figures" }, ...items);
}

export function meter(share: number): Child[] {
  const tone = share < 0.5 ? "warn" : "good";
  return [h("span", { class: `meter ${tone}`, style: `--share: ${share}` }), percent(share)];
}

/** Shows, replaces or, given no text, removes the page-wide notice about `topic`. One that was dismissed stays so. */
export function notify(topic: string, text?: string | false | null, tone: Tone = "bad"): void {
  const shown = byId(`notice-${topic}`) as HTMLElement | null;
  if (shown?.firstChild?.textContent === text) return;
  shown?.remove();
  if (!text) return;
  const dismiss = h("button", { type: "button", class: "icon", "aria-label": "Dismiss" }, "×");
  onPress(dismiss, () => dismiss.parentElement?.toggleAttribute("hidden"));
  byId("notices").append(h("p", { id: `notice-${topic}`, class: `notice ${tone}` }, text, dismiss));
}

/** If the browser refuses, a notice gives the other way to the text, and the result is false. */
export async function copy(button: HTMLElement, text: string, otherWay: string): Promise<boolean> {
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    notify("clipboard", `The browser kept the clipboard closed. ${otherWay}`, "warn");
    setTimeout(() => notify("clipboard"), 10_000);
    return false;
  }
  notify("clipboard");
  fill(button, "Copied");
  setTimeout(() => fill(button, button.dataset.label), 1500);
  return true;
}
