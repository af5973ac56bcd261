/** Turns a reply's tokens into text, one by one, and never splits a character. */

import type { Bundle } from "../types.ts";

export class ReplyText {
  text = "";
  readonly #bundle: Bundle;
  readonly #utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
  #stripsSpace: boolean;

  constructor(bundle: Bundle, startsText = true) {
    this.#bundle = bundle;
    this.#stripsSpace = startsText && bundle.manifest.strips_leading_space;
  }

  /** Returns what the token adds. A control token adds its name, and an id past the vocabulary nothing. */
  append(id: number): string {
    const bundle = this.#bundle;
    if (id >= bundle.vocabSize) return "";
    const spelt = bundle.controlTokens.get(id) ?? this.#utf8.decode(bundle.tokenBytes(id), { stream: true });
    const added = this.#stripsSpace && spelt.startsWith(" ") ? spelt.slice(1) : spelt;
    this.#stripsSpace = false;
    this.text += added;
    return added;
  }
}

/** In the middle of a text. Empty for a stop token. */
export function textOfToken(bundle: Bundle, id: number): string {
  if (id < 0 || id >= bundle.vocabSize || bundle.stopTokenIds.includes(id)) return "";
  return bundle.controlTokens.get(id) ?? new TextDecoder().decode(bundle.tokenBytes(id));
}
