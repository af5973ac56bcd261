/** A vocabulary of the 256 bytes. It spells every text, so a grammar for it judges by the constraint alone. */

import { bundleFromTokenizer } from "../../src/tokenizer/index.ts";

const STOP_ID = 256;
const pieces = Array.from({ length: 256 }, (_, byte) => {
  return [`<0x${byte.toString(16).padStart(2, "0").toUpperCase()}>`, byte];
});

export const BYTE_BUNDLE = await bundleFromTokenizer({
  tokenizer: {
    model: { type: "BPE", vocab: Object.fromEntries(pieces), merges: [], byte_fallback: true },
    decoder: { type: "Sequence", decoders: [{ type: "ByteFallback" }, { type: "Fuse" }] },
    added_tokens: [{ id: STOP_ID, content: "<|stop|>", special: true }],
  },
  stopTokenIds: [STOP_ID],
});
