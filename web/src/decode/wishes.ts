/**
 * Reads a token that the mask refuses as a wish for JSON that it allows. A mask alone hands a refused token's
 * probability to whatever comes next, so that a line break before `]` becomes a comma, and with it another item.
 */

import {
  type ByteString,
  bytesOf,
  clearBit,
  type DecodingMatcher,
  longestTokenAt,
  setBit,
  tokensBeginning,
} from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import type { Bias } from "./forcer.ts";
import type { JsonPlace } from "./json-place.ts";
import { allows } from "./probabilities.ts";
import { NUMBER_END, type Respelling, type RespeltTokens, respeltTokens } from "./respelling.ts";

export interface Wish {
  /** What to write, as the grammar spells it. */
  text: ByteString;
  /** What the text after that must begin with. */
  next?: RegExp;
  /** How much of the text's end the token only hinted at. The model picks the token for that, such as `}` or `},`. */
  hinted?: number;
  /** The model has yet to pick among the tokens that begin with the text. */
  isOpen?: boolean;
  /** The model wanted something invalid, and this is only the way to end its value where it meant to. */
  isMakeshift?: boolean;
}

export const AFTER_NUMBER = /^(?![\d.eE])/;
const CONTENTS = /^[^\]}]/;
const DIGIT = /^ ?\d/;

/** What tokens mean at one place. `mask` is the matcher's latest. */
export class Wishes {
  readonly #tokens: RespeltTokens;

  constructor(
    private readonly bundle: Bundle,
    private readonly matcher: DecodingMatcher,
    private readonly mask: Int32Array,
    private readonly place: JsonPlace,
    private readonly bias: Bias,
  ) {
    this.#tokens = respeltTokens(bundle, place.at === "string" ? "inString" : "outside");
  }

  /** The mask, and the refused tokens that are likely to have a wish. Only `of` can tell for sure. */
  widened(): Int32Array {
    const { bundle, mask, place } = this;
    const wide = mask.slice();
    const { anchored, blanks, numberEnds } = this.#tokens;
    for (const id of place.at === "number" ? numberEnds : blanks) setBit(wide, id);
    for (let index = 0; place.at !== "number" && index < anchored.length; index += 2)
      if (allows(mask, anchored[index + 1])) setBit(wide, anchored[index]);
    if (place.at === "number" && place.closers === "") for (const id of bundle.stopTokenIds) setBit(wide, id);
    return wide;
  }

  /** Whether JSON might spell the token otherwise. */
  has(id: number): boolean {
    return this.#tokens.byId.has(id);
  }

  /** Whether the token is only white space between values, or a sign such as `$`. */
  isBlank(id: number): boolean {
    return this.#tokens.byId.get(id)?.spaced === "";
  }

  /** Less the blanks that the mask refuses. */
  withoutBlanks(tokens: Int32Array): Int32Array {
    const rest = tokens.slice();
    for (const id of this.#tokens.blanks) if (!allows(this.mask, id)) clearBit(rest, id);
    return rest;
  }

  /** Whether the next token can settle anything. One that begins with a forced bracket or space can. */
  hasChoice(): boolean {
    return /^[\]} ]*$/.test(this.matcher.outlook().forced);
  }

  /** White space that could stand before anything. One space is not such, since most tokens bring their own. */
  isIdle(id: number): boolean {
    const { at, last } = this.place;
    const token = this.#tokens.byId.get(id);
    if (at !== "start" || token?.spaced !== "" || token.hint !== "space" || /[[{]/.test(last)) return false;
    return last === "" || bytesOf(this.bundle, id) !== " ";
  }

  /** The wish of a token that the grammar refuses, if it has one. */
  of(id: number): Wish | undefined {
    const { bundle, matcher, place } = this;
    const bytes = bytesOf(bundle, id);
    const token = this.#tokens.byId.get(id);
    if (bytes !== "" && matcher.canRead(bytes)) return undefined;
    if (place.at === "number") {
      if (!((token && NUMBER_END.test(bytes)) || bundle.stopTokenIds.includes(id))) return undefined;
      return (token && !/^[-\d]/.test(token.compact) && this.#sameJson(token)) || this.#numberEnd(bytes);
    }
    if (!token || this.isIdle(id)) return undefined;
    // A model joins the lines of an address with commas. Refused one, it would end its quote with the first line.
    if (place.at === "string" && bytes === ",")
      return matcher.canRead("\\n") && matcher.canRead(" ") ? { text: " ", isOpen: true } : undefined;
    const { content, compact } = token;
    const closesString = content !== "" && (content !== compact || token.hint);
    const makeshift = closesString && matcher.canRead(content);
    return (
      this.#sameJson(token) ?? (makeshift ? { text: content, isOpen: true, isMakeshift: true } : undefined)
    );
  }

  /** The tokens of `wide` that write the whole text and keep to the wish, and its blanks. Undefined if the mask allows none. */
  among(wish: Wish, wide: Int32Array): Int32Array | undefined {
    const { bundle, mask, place } = this;
    const { text, next } = wish;
    const some = new Int32Array(mask.length);
    for (const id of [...(text ? [] : bundle.stopTokenIds), ...tokensBeginning(bundle, text)]) {
      if (!allows(mask, id) || !allows(wide, id)) continue;
      const rest = bytesOf(bundle, id).slice(text.length);
      if (!next || next.test(rest) || (rest === "" && text !== "")) setBit(some, id);
    }
    if (some.every((word) => word === 0)) return undefined;
    const start = place.at === "string" ? text : text.trimStart();
    for (const [id, token] of this.#tokens.byId) {
      if (!allows(wide, id) || allows(mask, id)) continue;
      const goesOn = (own: ByteString) =>
        own.startsWith(start) && (next?.test(own.slice(start.length)) ?? true);
      const closer = this.#closerAfter(token);
      if (token.spaced === "" || goesOn(token.spaced + closer) || goesOn(token.compact + closer))
        setBit(some, id);
    }
    return some;
  }

  firstToken(wish: Wish): number {
    return firstToken(this.bundle, this.mask, this.bias, wish);
  }

  #sameJson(token: Respelling): Wish | undefined {
    const { at, last } = this.place;
    const { spaced, compact, hint } = token;
    const closer = this.#closerAfter(token);
    const hasLead = at === "start" && /[,:]/.test(last);
    if (spaced === "" && at === "start" && (hint === "sign" || hasLead))
      return { text: "", next: DIGIT, isOpen: true };
    const text = [...(hasLead ? [` ${spaced}`] : []), spaced, compact]
      .map((each) => each + closer)
      .find((each) => this.matcher.canRead(each));
    if (text === undefined) return undefined;
    // Writers of JSON put white space into a container only if it has contents.
    if (hint && text.endsWith("{") && this.matcher.canRead(`${text}"`)) return { text: `${text}"` };
    if (hint && /[[{]$/.test(text || last)) return { text, next: CONTENTS, isOpen: text === "" };
    return text === "" ? undefined : { text, hinted: closer.length, isOpen: text === closer };
  }

  /** Nobody puts white space before a comma, so after a value it announces a closing bracket. */
  #closerAfter({ compact, brackets, hint }: Respelling): string {
    const { at } = this.place;
    if (hint !== "space" || (compact === "" ? at === "start" : /[,:[{]$/.test(compact))) return "";
    let { closers } = this.place;
    for (const bracket of brackets)
      closers = bracket === "[" ? `${closers}]` : bracket === "{" ? `${closers}}` : closers.slice(0, -1);
    return closers.slice(-1);
  }

  /** A number that may not end here gets the fewest digits that make it valid. */
  #numberEnd(bytes: ByteString): Wish {
    const text = /^[-+.\deE]*/.exec(this.matcher.outlook().completion)?.[0] ?? "";
    const isMakeshift = text !== "" || this.place.closers !== "" || bytes.trim() !== "";
    return { text, next: AFTER_NUMBER, isOpen: text === "", isMakeshift };
  }
}

/** The longest token that the mask allows of those that begin the text, or -1. It is none that is biased against. */
export function firstToken(bundle: Bundle, mask: Int32Array, bias: Bias, { text, hinted = 0 }: Wish): number {
  for (let length = text.length - hinted || text.length; length > 0; length--) {
    const id = longestTokenAt(bundle, text.slice(0, length));
    if (id >= 0 && allows(mask, id) && (bias.get(id) ?? 0) >= 0) return id;
  }
  return -1;
}

/** What is left of a wish once a token has been written. */
export function restOfWish({ text, next, hinted = 0 }: Wish, written: ByteString): Wish | undefined {
  if (written === "" || !text.startsWith(written)) return undefined;
  const rest = text.slice(written.length);
  return rest !== "" || next ? { text: rest, next, hinted, isOpen: rest.length <= hinted } : undefined;
}
