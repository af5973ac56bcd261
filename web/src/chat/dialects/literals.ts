/**
 * Finds where the app's text spells a token's name in a prompt. The prompt is rendered again with the first character
 * of each such name changed, and a name in which the two differ came from the app.
 */

import { escapeRegex } from "../calls/format.ts";
import { toValue } from "../jinja/json.ts";
import type { Value } from "../jinja/values.ts";
import type { PromptPiece } from "../turn.ts";

/** Bounds the search for the names that a template acts on. */
const MOST_RENDERINGS = 64;

/** The messages or tools of a conversation. `isModels` marks the model's own words. */
export interface Part {
  data: unknown;
  isModels: boolean;
}

export class Literals {
  /** Longest first. */
  readonly #names: string[];
  readonly #pattern: RegExp;

  /** The model's own words may hold `markers`, which it wrote as tokens. */
  constructor(
    controls: readonly string[],
    private readonly markers: readonly string[],
  ) {
    this.#names = [...controls, ...markers]
      .filter((name) => name.length > 1)
      .sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp(this.#names.map(escapeRegex).join("|") || "[]", "g");
  }

  /**
   * Calls `change` for each name in the text. A template joins texts and puts brackets around them, so the start of a
   * name at the text's end counts too, and so does a text that is a name without its brackets.
   */
  #changeNames(text: string, change: (name: string) => string): string {
    const changed = text.replace(this.#pattern, change);
    const end = changed.trimEnd().length;
    for (let start = Math.max(0, end - (this.#names[0]?.length ?? 0)); start < end; start++) {
      const piece = changed.slice(start, end);
      const isInner = start === 0 && /^[|｜]/.test(piece);
      if (/^\w/.test(piece) || !this.#names.some((name) => name.startsWith(piece, Number(isInner)))) continue;
      return changed.slice(0, start) + change(piece) + changed.slice(end);
    }
    return changed;
  }

  /** `text` is what `render` gives for the parts. `ours` is a text of this library's that they may hold. */
  pieces(
    text: string,
    parts: readonly Part[],
    render: (values: Value[]) => string,
    ours?: string,
  ): PromptPiece[] {
    const values = parts.map(({ data }) => toValue(data));
    const changed = (change: (unit: string, name: string) => string) =>
      values.map((value, index) => {
        const { isModels } = parts[index];
        const changeName = (name: string) =>
          isModels && this.markers.includes(name) ? name : change(`${Number(isModels)}${name}`, name);
        const changeText = (given: string) => this.#changeNames(given, changeName);
        return mapTexts(value, (given) =>
          ours ? given.split(ours).map(changeText).join(ours) : changeText(given),
        );
      });
    const units = new Set<string>();
    changed((unit, name) => units.add(unit) && name);

    const ranges: [number, number][] = [];
    // A template may act on a name, as by cutting out a thought. The others are found by halving.
    const pending = units.size > 0 ? [[...units]] : [];
    for (const [count, group] of pending.entries()) {
      if (count === MOST_RENDERINGS) break;
      const other = render(changed((unit, name) => (group.includes(unit) ? altered(name) : name)));
      const found = this.#differences(text, other);
      if (found) for (const range of found) ranges.push(range);
      else if (group.length > 1)
        pending.push(group.slice(0, group.length >> 1), group.slice(group.length >> 1));
    }
    return cut(text, ranges);
  }

  /** The names that hold a difference. Undefined if the texts differ in length. */
  #differences(text: string, other: string): [number, number][] | undefined {
    if (text.length !== other.length) return undefined;
    const places = Array.from(text.matchAll(this.#pattern), ({ 0: name, index }): [number, number] => [
      index,
      index + name.length,
    ]);
    return places.filter(([start, end]) => text.slice(start, end) !== other.slice(start, end));
  }
}

const altered = (name: string) => (name.startsWith("~") ? "^" : "~") + name.slice(1);

function mapTexts(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!(value instanceof Map)) return value;
  return new Map(Array.from(value, ([key, item]) => [mapTexts(key, change), mapTexts(item, change)]));
}

function cut(text: string, ranges: [number, number][]): PromptPiece[] {
  const pieces: PromptPiece[] = [];
  let offset = 0;
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    pieces.push(
      { text: text.slice(offset, start), literal: false },
      { text: text.slice(Math.max(start, offset), end), literal: true },
    );
    offset = Math.max(end, offset);
  }
  return [...pieces, { text: text.slice(offset), literal: false }].filter((piece) => piece.text);
}
