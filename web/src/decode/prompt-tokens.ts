/** Splits a rendered prompt into tokens, so that only the template's own text becomes control tokens. */

import { firstTag } from "../chat/text.ts";
import type { PromptPiece } from "../chat/turn.ts";
import type { Bundle, Encode } from "../types.ts";
import type { Host, Input } from "./host.ts";

/** Unless the app's text spells a control token, this is `encode` of the whole prompt. */
export function encodePieces(bundle: Bundle, encode: Encode, pieces: readonly PromptPiece[]): number[] {
  const text = pieces.map((piece) => piece.text).join("");
  const cuts = new Set<number>();
  let offset = 0;
  for (const piece of pieces) {
    // A piece that is one tag is a marker of the template's, which may be an ordinary token.
    const tags = firstTag(piece.text) === piece.text ? [piece.text] : [];
    for (const name of piece.literal ? [...bundle.controlTokens.values(), ...tags] : []) {
      // A tokenizer cannot find a name that is cut after its first character.
      let place = name.length > 1 ? piece.text.indexOf(name) : -1;
      for (; place >= 0; place = piece.text.indexOf(name, place + 1)) cuts.add(offset + place + 1);
    }
    offset += piece.text.length;
  }
  const starts = [0, ...cuts].sort((a, b) => a - b);
  return encodeApart(
    bundle,
    encode,
    starts.map((start, index) => text.slice(start, starts[index + 1])),
  );
}

/**
 * The tokenizer may have control tokens that the bundle lacks, such as a `[PAD]` for which the model has no embedding.
 * No template writes those, so one in a prompt is the app's text.
 */
export function spellStrangers({ bundle, tokenizer, encode }: Host, inputs: readonly Input[]): Input[] {
  const isKnown = (id: number) =>
    id < bundle.vocabSize && (bundle.controlTokens.has(id) || bundle.tokenBytes(id).length > 0);
  return inputs.flatMap((input): Input | Input[] => {
    if (typeof input !== "number" || isKnown(input) || input >= tokenizer.knownCount) return input;
    const [first = "", ...rest] = tokenizer.idToToken(input);
    return rest.length > 0
      ? [first, rest.join("")].flatMap((part) => encodeMidText(bundle, encode, part))
      : input;
  });
}

/** No token spans two of the parts, which together are one text. */
export function encodeApart(bundle: Bundle, encode: Encode, parts: readonly string[]): number[] {
  return parts.flatMap((part, index) =>
    index === 0 ? Array.from(encode(part)) : encodeMidText(bundle, encode, part),
  );
}

/** Some tokenizers put a space in front of a text. A line break takes that space, and is dropped with it. */
function encodeMidText(bundle: Bundle, encode: Encode, text: string): number[] {
  const ids = Array.from(encode(`\n${text}`));
  const lineBreak = ids.slice(0, 2).findIndex((id) => bundle.tokenBytes(id).at(-1) === 0x0a);
  return lineBreak < 0 ? Array.from(encode(text)) : ids.slice(lineBreak + 1);
}
