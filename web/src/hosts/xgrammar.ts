/** Gives a bundle to stock XGrammar (`@mlc-ai/web-xgrammar`) as its own `TokenizerInfo`. */

import { requireBundle } from "../bundle/argument.ts";
import { WebConstrainError } from "../errors.ts";
import type { Bundle } from "../types.ts";

/** The part of `@mlc-ai/web-xgrammar` that is used. */
export interface XGrammar<TokenizerInfo> {
  TokenizerInfo: {
    createTokenizerInfo(
      encodedVocab: string[],
      vocabType: string,
      prependSpaceInTokenization: boolean,
      vocabSize: number,
      stopTokenIds: number[],
    ): Promise<TokenizerInfo>;
  };
}

/**
 * Every vocabulary is handed over as byte-level, the one type that can spell any bytes. Control tokens, holes
 * and padding are blank, which XGrammar never allows as text. The caller disposes of the result.
 */
export async function createTokenizerInfo<TokenizerInfo>(
  xgrammar: XGrammar<TokenizerInfo>,
  bundle: Bundle,
): Promise<TokenizerInfo> {
  if (typeof xgrammar?.TokenizerInfo?.createTokenizerInfo !== "function") {
    throw new WebConstrainError(
      "invalid-argument",
      "The first argument has no TokenizerInfo.createTokenizerInfo. Pass the @mlc-ai/web-xgrammar library; " +
        "where importing it gives no exports, that is globalThis.xgrammar.",
    );
  }
  requireBundle(bundle);
  const alphabet = byteLevelAlphabet();
  const vocabulary = Array.from({ length: bundle.vocabSize }, (_, id) =>
    bundle.tokenBytes(id).reduce((text, byte) => text + alphabet[byte], ""),
  );
  return xgrammar.TokenizerInfo.createTokenizerInfo(
    vocabulary,
    "byte_level",
    bundle.manifest.strips_leading_space,
    bundle.vocabSize,
    [...bundle.stopTokenIds],
  );
}

/** GPT-2's spelling of each byte: visible Latin-1 stands for itself, and the rest count up from U+0100. */
function byteLevelAlphabet(): string[] {
  let standIn = 0x100;
  return Array.from({ length: 256 }, (_, byte) => {
    const visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte !== 0xad);
    return String.fromCharCode(visible ? byte : standIn++);
  });
}
