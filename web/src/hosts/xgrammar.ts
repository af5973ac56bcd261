/** Gives a bundle to stock XGrammar (`@mlc-ai/web-xgrammar`) as its own `TokenizerInfo`. */

import { requireBundle } from "../bundle/argument.ts";
import { WebConstrainError } from "../errors.ts";
import { BYTE_LEVEL_ALPHABET } from "../tokenizer/piece-decoder.ts";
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
  const vocabulary = Array.from({ length: bundle.vocabSize }, (_, id) =>
    bundle.tokenBytes(id).reduce((text, byte) => text + BYTE_LEVEL_ALPHABET[byte], ""),
  );
  return xgrammar.TokenizerInfo.createTokenizerInfo(
    vocabulary,
    "byte_level",
    bundle.manifest.strips_leading_space,
    bundle.vocabSize,
    [...bundle.stopTokenIds],
  );
}
