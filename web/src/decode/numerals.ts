/**
 * Numbers that a model copies as people write them: `2,412.47`, `1.234,56`, `0042`. Whether a comma groups digits or
 * ends the number shows only in what the model writes after it, so the model is let run on with no mask.
 */

import { type ByteString, bytesOf, type DecodingMatcher, fromBytes } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import type { Input, Logits } from "./host.ts";
import type { JsonPlace } from "./json-place.ts";
import { likeliest, logTotal } from "./probabilities.ts";
import { AFTER_NUMBER, type Wish } from "./wishes.ts";

const MAX_PASSES = 24;
const NUMERAL = /\d+(?:[.,']\d+| \d{3}(?!\d))*/;
const UNFINISHED = /^-?\d+(?:[.,' ]\d+)*[.,' ]?$/;

/** Each captures the whole part and the fraction. `1,234` is a thousand and more, and `1.234` is so only as an integer. */
const NOTATIONS = [
  /^(\d+)(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:[ ']\d{3})+)(?:[.,](\d+))?$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,(\d+))?$/,
];

/** An unsigned numeral as JSON spells it. Undefined if it is not one number. */
export function plainNumber(numeral: string, isWhole = false): string | undefined {
  if (isWhole && /^[1-9]\d{0,2}\.\d{3}$/.test(numeral)) return numeral.replace(".", "");
  const [, whole, fraction] = NOTATIONS.map((notation) => notation.exec(numeral)).find(Boolean) ?? [];
  return whole
    ?.replace(/\D/g, "")
    .replace(/^0+(?=\d)/, "")
    .concat(fraction ? `.${fraction}` : "");
}

interface Numeral {
  text: string;
  plain: string;
  isPrice: boolean;
}

export interface Reading {
  /** The rest of the number. */
  wish: Wish;
  /** Of the digits after the first token. */
  logProbability: number;
}

/** A token at a place, which the model drew and which is not yet written. */
export interface Drawn {
  id: number;
  place: JsonPlace;
  matcher: DecodingMatcher;
}

export class NumeralReader {
  /** Those of the prompt that JSON spells otherwise. */
  #numerals?: Numeral[];
  /** The latest number that was read to its end, and needed no change. */
  #cleared = "";

  constructor(
    private readonly bundle: Bundle,
    private readonly prompt: readonly Input[],
  ) {}

  /** Looking ahead costs a pass, so a token that JSON allows is doubted only where the prompt has such a numeral. */
  doubts(drawn: Drawn): boolean {
    const { id, place, matcher } = drawn;
    const text = this.#textWith(id, place);
    if (place.at !== "number") this.#cleared = "";
    if (!UNFINISHED.test(text) || this.#cleared.startsWith(text)) return false;
    const digits = text.replace("-", "");
    const inList = place.closers.endsWith("]") && digits.includes(",");
    if ((text.endsWith(",") && !inList && !matcher.canRead(",")) || this.#isRefusedPoint(drawn)) return true;
    if (!/^0|\D/.test(digits)) return false;
    this.#numerals ??= this.#findNumerals();
    return this.#numerals.some(({ text, plain, isPrice }) => {
      if (!text.startsWith(digits) || plain.startsWith(digits)) return false;
      const rest = text.slice(place.number.replace("-", "").length);
      // In a list, `100,200` is as likely two items. And what only looks like JSON, in prose, can go on in any way.
      return inList ? isPrice && !matcher.canRead(`${rest}?`) : !matcher.canRead(rest);
    });
  }

  /** Undefined unless the model does go on to write the number in another way than JSON does. */
  async read(
    { id, place, matcher }: Drawn,
    rowAfter: (ids: readonly number[]) => Promise<Logits | undefined>,
  ): Promise<Reading | undefined> {
    const ids = [id];
    let text = this.#textWith(id, place);
    let logProbability = 0;
    for (let goesOn = true; goesOn; ) {
      const row = ids.length <= MAX_PASSES && (await rowAfter(ids));
      if (!row) return undefined;
      const logits = await row.read();
      const next = likeliest(logits);
      const bytes = bytesOf(this.bundle, next);
      text += bytes;
      goesOn = bytes !== "" && UNFINISHED.test(text);
      if (/\d/.test(bytes)) logProbability += logits[next] - logTotal(logits);
      ids.push(next);
    }
    const numeral = NUMERAL.exec(text)?.[0] ?? "";
    const plain = plainNumber(numeral, this.#isRefusedPoint({ id, place, matcher }));
    if (plain === numeral) this.#cleared = text;
    if (plain === undefined || plain === numeral) return undefined;
    const number = (text.startsWith("-") ? "-" : "") + plain;
    // An integer keeps the whole part.
    const rest = [number, number.split(".")[0]]
      .filter((each) => each.length > place.number.length && each.startsWith(place.number))
      .flatMap((each) => (place.number ? each.slice(place.number.length) : [each, ` ${each}`]))
      .find((each) => matcher.canRead(each));
    return rest ? { wish: { text: rest, next: AFTER_NUMBER }, logProbability } : undefined;
  }

  #isRefusedPoint({ id, place, matcher }: Drawn): boolean {
    return place.at === "number" && bytesOf(this.bundle, id).startsWith(".") && !matcher.canRead(".");
  }

  #textWith(id: number, { at, number }: JsonPlace): ByteString {
    if (at === "number") return number + bytesOf(this.bundle, id);
    return at === "start" ? bytesOf(this.bundle, id).trimStart() : "";
  }

  #findNumerals(): Numeral[] {
    const bytes = this.prompt.map((id) => (typeof id === "number" && bytesOf(this.bundle, id)) || "\n");
    const prompt = new TextDecoder().decode(fromBytes(bytes.join("")));
    return [...prompt.matchAll(new RegExp(NUMERAL, "g"))].flatMap(({ 0: text, index }) => {
      const plain = plainNumber(text) ?? text;
      const around = `${prompt.slice(Math.max(index - 2, 0), index)}${prompt.substr(index + text.length, 2)}`;
      return plain === text ? [] : { text, plain, isPrice: /\p{Sc}/u.test(around) };
    });
  }
}
