/**
 * Shows a model its JSON in the indented layout that it chose, while the reply keeps the layout that the app chose.
 * No mask can make up for this: a model that meant to indent a list, and reads it on one line, writes more items.
 */

import {
  type ByteString,
  bytesOf,
  type DecodingMatcher,
  fromBytes,
  longestTokenAt,
  tokensBeginning,
} from "../matcher/decoding.ts";
import type { Bundle, Encode } from "../types.ts";
import type { Logits } from "./host.ts";
import { likeliest } from "./probabilities.ts";
import type { Wish } from "./wishes.ts";

const MAX_PASSES = 5;

/** The bracket that begins an answer with a list in it, if that is due and the grammar will allow no line break. */
export function openingOfList(matcher: DecodingMatcher): string | undefined {
  const { forced, completion } = matcher.outlook();
  const bracket = completion.trimStart()[0];
  const isOpen = /^ ?(?:\[|\{.*\[)/.test(completion) && forced.trim() !== completion.trim();
  return isOpen && !matcher.canRead("\n") && !matcher.canRead(`${bracket}\n`) ? bracket : undefined;
}

/** One level of the indent that the model would write after the bracket. Undefined if it would stay on the line. */
export async function chosenIndent(
  bundle: Bundle,
  bracket: string,
  rowAfter: (ids: readonly number[]) => Promise<Logits | undefined>,
): Promise<string | undefined> {
  const ids: number[] = [];
  for (let text = ""; ids.length < MAX_PASSES && /^(?: ?.\s*)?$/.test(text); ) {
    const scores = await (await rowAfter(ids))?.read();
    if (!scores) break;
    const openers =
      ids.length > 0 ? [] : [bracket, ` ${bracket}`].flatMap((each) => [...tokensBeginning(bundle, each)]);
    ids.push(
      openers.length > 0 ? openers.reduce((a, b) => (scores[b] > scores[a] ? b : a)) : likeliest(scores),
    );
    text += bytesOf(bundle, ids[ids.length - 1]);
    const [, indent, next] = /^ ?.\r?\n([ \t]*)(\S?)/.exec(text) ?? [];
    if (next) return indent;
    // Indents are even, and tokenizers leave the last space to the token after them.
    if (/^(?: {2})* $/.test(indent)) return `${indent} `;
  }
  return undefined;
}

export class IndentedView {
  /** What the model reads in place of the reply's tokens from the bracket on. */
  tokens: readonly number[] = [];
  #text: ByteString = "";

  constructor(
    private readonly bundle: Bundle,
    private readonly encode: Encode,
    private readonly indent: string,
  ) {}

  /** Takes the reply's next tokens. False if they are no part of the JSON. */
  add(ids: readonly number[], wish?: Wish): boolean {
    const added = ids.map((id) => bytesOf(this.bundle, id));
    if (added.includes("") || !/^ ?[[{]/.test(this.#text + added.join(""))) return false;
    this.tokens = this.#with(ids, wish);
    this.#text += added.join("");
    return true;
  }

  /** What the model would go on to read if the reply went on with these tokens. */
  preview(ids: readonly number[]): number[] {
    const all = this.#with(ids);
    return this.tokens.every((id, index) => id === all[index]) ? all.slice(this.tokens.length) : [];
  }

  #with(ids: readonly number[], wish?: Wish): number[] {
    const { bundle } = this;
    const added = ids.map((id) => bytesOf(bundle, id)).join("");
    const text = indented(this.#text + added, this.indent, wish);
    let [count, length] = [0, 0];
    for (const id of this.tokens) {
      const bytes = bytesOf(bundle, id);
      if (!text.startsWith(bytes, length)) break;
      [count, length] = [count + 1, length + bytes.length];
    }
    const rest = text.slice(length);
    return [...this.tokens.slice(0, count), ...(rest === added ? ids : this.#split(rest))];
  }

  /** As the model's tokenizer would, unless that adds a space or reads a control token. */
  #split(bytes: ByteString): number[] {
    const text = new TextDecoder().decode(fromBytes(bytes));
    for (const lead of ["", "a"]) {
      const ids = Array.from(this.encode(lead + text), Number);
      let spelt = "";
      const start = ids.findLastIndex((id) => {
        spelt = (bytesOf(this.bundle, id) || "\xff") + spelt;
        return spelt.length >= bytes.length;
      });
      if (spelt === bytes) return ids.slice(start);
    }
    const ids: number[] = [];
    for (
      let rest = bytes;
      rest !== "";
      rest = rest.slice(bytesOf(this.bundle, ids[ids.length - 1]).length || 1)
    )
      ids.push(longestTokenAt(this.bundle, rest));
    return ids.filter((id) => id >= 0);
  }
}

/** Unfinished JSON as `JSON.stringify` would indent it, up to the white space that is sure to come next. */
export function indented(json: ByteString, indent: string, wish?: Wish): ByteString {
  let [text, last, depth] = [json.startsWith(" ") ? " " : "", "", 0];
  const gapBefore = (part: string) => {
    const [opens, closes] = [last === "[" || last === "{", part === "]" || part === "}"];
    if (closes) return opens ? "" : `\n${indent.repeat(Math.max(depth - 1, 0))}`;
    return opens || last === "," ? `\n${indent.repeat(depth)}` : last === ":" ? " " : "";
  };
  for (const [part] of json.matchAll(/"(?:[^"\\]+|\\.?)*"?|[^ ]/gs)) {
    text += gapBefore(part) + part;
    last = part;
    depth += part === "[" || part === "{" ? 1 : part === "]" || part === "}" ? -1 : 0;
  }
  if (json.endsWith(" ") && !last.startsWith('"')) return text + gapBefore("");
  const next =
    wish?.isOpen && wish.hinted
      ? wish.text
      : last === "," || (wish?.next && /^[[{]$/.test(last))
        ? ""
        : undefined;
  // The last space belongs to the model's next token.
  return next === undefined ? text : text + gapBefore(next).replace(/ $/, "");
}
