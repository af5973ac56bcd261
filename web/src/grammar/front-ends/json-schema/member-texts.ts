/** The shortest texts of sets of an object's members, in time logarithmic in their number. */

import type { ByteString } from "../../lexemes/bytes.ts";

export class MemberTexts {
  /** The latest text of each range of members. Those asked for in a row mostly differ in one member. */
  private readonly latest = new Map<number, { bits: bigint; text: ByteString }>();

  constructor(
    private readonly count: number,
    private readonly textOf: (index: number) => ByteString,
  ) {}

  /**
   * The members in `bits`, in order. With a `pivot`, its neighbours come first instead: the texts that lack two
   * neighbours then end alike, and a budget counts the tokens of that part once.
   */
  join(bits: bigint, pivot = -1, first = 0, count = this.count): ByteString {
    if (bits === 0n) return "";
    const key = first * this.count + count;
    const hasPivot = pivot >= first && pivot < first + count;
    const known = this.latest.get(key);
    if (!hasPivot && known?.bits === bits) return known.text;
    let text: ByteString;
    if (count === 1) text = this.textOf(first);
    else {
      const half = count >> 1;
      const low = this.join(BigInt.asUintN(half, bits), pivot, first, half);
      const high = this.join(bits >> BigInt(half), pivot, first + half, count - half);
      text = hasPivot && pivot >= first + half ? high + low : low + high;
    }
    if (!hasPivot) this.latest.set(key, { bits, text });
    return text;
  }
}
