/** The allowed tokens as a searchable grid. It is one stop for the Tab key; the arrow keys move within it. */

import type { Bundle } from "../../src/index.ts";
import { moveByKey } from "../controls.ts";
import { byId, fill, h } from "../dom.ts";
import { count, hex, visible } from "../format.ts";
import { search, tokenText, whyNone } from "./search.ts";

const PAGE_SIZE = 24;
const MORE_SIZE = 240;

export class TokenList {
  private readonly grid = byId("tokens");
  private readonly query = byId<HTMLInputElement>("search");
  private bundle?: Bundle;
  private allowed: readonly number[] = [];
  private found: readonly number[] = [];

  constructor(private readonly onPick: (id: number) => void) {
    this.query.addEventListener("input", () => this.filter());
    this.query.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing && this.query.value && this.found.length) this.pick(this.found[0]);
      if (key === "ArrowDown") this.focus(0);
    });
    this.grid.addEventListener("keydown", (event) => this.move(event));
    byId("more").addEventListener("click", () => {
      const shownCount = this.grid.children.length;
      this.render(shownCount + MORE_SIZE);
      this.focus(shownCount);
    });
  }

  show(bundle: Bundle | undefined, allowed: readonly number[]): void {
    const hadFocus = this.grid.contains(document.activeElement);
    this.bundle = bundle;
    this.allowed = allowed;
    this.filter();
    if (hadFocus && this.found.length) this.focus(0);
    // Not a button, which one more Enter would press.
    else if (hadFocus) byId("step-output").focus();
  }

  private filter(): void {
    const { bundle, allowed, query } = this;
    if (!bundle) this.found = [];
    else this.found = query.value ? search(bundle, allowed, query.value) : usefulFirst(bundle, allowed);
    this.render(PAGE_SIZE);
  }

  private render(limit: number): void {
    const { bundle, found, query } = this;
    const buttons = bundle ? found.slice(0, limit).map((id, index) => this.button(bundle, id, index)) : [];
    fill(this.grid, ...buttons);
    byId("more").hidden = found.length <= limit;
    if (found.length > limit) fill(byId("shown"), `${count(limit)} of ${count(found.length)} shown`);
    else fill(byId("shown"), bundle && query.value && !found.length && whyNone(bundle, query.value));
  }

  private button(bundle: Bundle, id: number, index: number): HTMLElement {
    const isStop = bundle.stopTokenIds.includes(id);
    const text = visible(tokenText(bundle, id));
    const bytes = isStop ? "stop token" : hex(bundle.tokenBytes(id)) || "control token";
    const button = h(
      "button",
      {
        type: "button",
        class: isStop ? "stop" : "",
        tabindex: index ? "-1" : "0",
        title: `${text}\n${bytes}`,
      },
      h("span", { class: "text" }, text),
      h("span", { class: "id" }, `#${id}`),
      h("span", { class: "bytes" }, bytes),
    );
    button.addEventListener("click", () => this.pick(id));
    return button;
  }

  private pick(id: number): void {
    this.query.value = "";
    this.onPick(id);
  }

  private move(event: KeyboardEvent): void {
    const buttons = [...this.grid.children];
    const columns = getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
    const next = moveByKey(event.key, buttons.indexOf(event.target as Element), buttons.length, columns);
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.focus(next);
  }

  private focus(index: number): void {
    const buttons = [...this.grid.querySelectorAll("button")];
    for (const [each, button] of buttons.entries()) button.tabIndex = each === index ? 0 : -1;
    buttons[index]?.focus();
  }
}

/** Stop tokens lead. In a short list the longest tokens follow, since the rest are mostly their prefixes. */
function usefulFirst(bundle: Bundle, allowed: readonly number[]): number[] {
  const isStop = (id: number) => bundle.stopTokenIds.includes(id);
  const rest = allowed.filter((id) => !isStop(id));
  if (rest.length <= PAGE_SIZE)
    rest.sort((a, b) => bundle.tokenBytes(b).length - bundle.tokenBytes(a).length);
  return allowed.filter(isStop).concat(rest);
}
