/** Spells a vocabulary's plain tokens as code points, which is how classify.wgsl reads them. */

import { forEachInSlices } from "../bundle/slices.ts";
import { plainTokens } from "../matcher/wide-lexemes.ts";
import type { Bundle } from "../types.ts";

export interface TokenCharacters {
  /** Token t is `codePoints` from `starts[t]` up to `starts[t + 1]`; empty if it is not plain. */
  starts: Uint32Array<ArrayBuffer>;
  codePoints: Uint32Array<ArrayBuffer>;
}

/** JSON escapes it, so no plain token holds it. */
const SEPARATOR = 0x0a;

export async function tokenCharacters(bundle: Bundle): Promise<TokenCharacters> {
  const plain = plainTokens(bundle);
  const starts = new Uint32Array(plain.length * 32 + 1);
  let codePoints = new Uint32Array(starts.length * 8);
  let count = 0;
  // A token may begin with U+FEFF, which is then a character like any other.
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  // One call of the decoder serves the 32 tokens of a word.
  await forEachInSlices(plain.length, (word) => {
    const bytes: number[] = [];
    for (let bit = 0; bit < 32; bit++) {
      if ((plain[word] >>> bit) & 1) for (const byte of bundle.tokenBytes(word * 32 + bit)) bytes.push(byte);
      bytes.push(SEPARATOR);
    }
    if (count + bytes.length > codePoints.length) {
      const larger = new Uint32Array(2 * (count + bytes.length));
      larger.set(codePoints);
      codePoints = larger;
    }
    let token = word * 32;
    for (const character of decoder.decode(new Uint8Array(bytes))) {
      const codePoint = character.codePointAt(0) as number;
      if (codePoint === SEPARATOR) starts[++token] = count;
      else codePoints[count++] = codePoint;
    }
  });
  // WebGPU refuses an empty binding.
  return { starts, codePoints: codePoints.subarray(0, Math.max(count, 1)) };
}
