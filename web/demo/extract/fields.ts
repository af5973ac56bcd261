/** The table's rows: each value that was found, and at the end also each field that the text did not fill. */

import type { Outline } from "../../src/chat/outline.ts";
import { h, meter } from "../dom.ts";
import { shortened } from "../format.ts";
import { isObject, pointerTo } from "../json-tree.ts";
import type { Found } from "../model/protocol.ts";

/** In the schema's order. The value is undefined for a key that is absent, a null and an empty list. */
export function fieldsOf(
  value: unknown,
  outline: Outline,
  pointer = "",
): [pointer: string, value: unknown][] {
  if (typeof value !== "object") return [[pointer, value]];
  const members = new Map<string | number, unknown>(
    Array.isArray(value) ? value.entries() : Object.entries(value ?? {}),
  );
  const keys = [...new Set([...(isObject(value) ? outline.keys : []), ...members.keys()])];
  if (keys.length === 0) return [[pointer, undefined]];
  return keys.flatMap((key) => fieldsOf(members.get(key), outline.child(key), pointerTo(pointer, `${key}`)));
}

export function fieldRows({ value: whole, sources, confidence }: Found, outline: Outline): HTMLElement[] {
  return fieldsOf(whole, outline).flatMap(([pointer, value]) => {
    if (value === undefined && !confidence) return [];
    const name = h("code", {}, pointer || "(all)");
    const hasSource = pointer in sources;
    const written = value !== undefined && h("code", {}, shortened(JSON.stringify(value), 400), " ");
    const lack = written
      ? h("span", { class: "badge warn" }, "No source")
      : h("span", { class: "badge" }, "Not found");
    const share = written && confidence?.[pointer]?.probability;
    return h(
      "tr",
      { "data-field": pointer },
      h("td", {}, hasSource ? h("button", { type: "button", class: "row" }, name) : name),
      h("td", {}, written, !hasSource && lack),
      h("td", {}, ...(typeof share === "number" ? meter(share) : [])),
    );
  });
}
