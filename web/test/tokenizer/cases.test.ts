/** The cases that `bundleFromTokenizer` shares with `package`. test_tokenizer_cases.py describes them. */

import { unescapeBuffer } from "node:querystring";
import { describe, expect, test } from "vitest";
import CASES from "../../../tests/packaging/tokenizer-cases.json" with { type: "json" };
import { bundleFromTokenizer } from "../../src/tokenizer/index.ts";

const CODES = { malformed: "invalid-tokenizer", "unsupported-tokenizer": "unsupported-tokenizer" };

function filesOf({ pieces = ["a"], model, file, added = [], config, no_eos, ...mlc }) {
  const entries = ["</s>", ...pieces].map((piece, id) => [piece, id]).filter(([piece]) => piece !== null);
  return {
    tokenizer: {
      model: { type: "BPE", vocab: Object.fromEntries(entries), merges: [], ...model },
      decoder: { type: "ByteLevel" },
      added_tokens: [{ id: 0, content: "</s>", special: true }, ...added],
      ...file,
    },
    tokenizerConfig: { ...(!no_eos && { eos_token: { content: "</s>" } }), ...config },
    stopTokenIds: mlc.stop_token_ids,
    eosTokenIds: mlc.eos_token_id,
    stopStrings: mlc.stop_str,
    convTemplate: mlc.conv_template,
    vocabSize: mlc.vocab_size,
    model: "owner/toy",
  };
}

describe.each([
  ["parsed", (file) => file],
  ["as bytes", (file) => new TextEncoder().encode(JSON.stringify(file))],
])("%s", (_, given) => {
  test.each(Object.entries(CASES))("%s", async (_, each) => {
    const files = filesOf(each);
    const making = bundleFromTokenizer({ ...files, tokenizer: given(files.tokenizer) });
    const phrase = each.needs_packaging ?? each.error?.phrase;
    if (phrase) {
      const code = CODES[each.error?.code] ?? "needs-packaging";
      await expect(making).rejects.toMatchObject({ code, message: expect.stringContaining(phrase) });
      if (code === "needs-packaging") await expect(making).rejects.toThrow("webconstrain package owner/toy");
      return;
    }

    const bundle = await making;
    const expected = { warnings: [], ...each.expect };
    expected.tokens &&= expected.tokens.map((token) => [
      ...unescapeBuffer(Buffer.from(token).toString("latin1")),
    ]);
    const found = {
      tokens: Array.from({ length: bundle.vocabSize - 1 }, (_, index) => [...bundle.tokenBytes(index + 1)]),
      control: Object.fromEntries(bundle.controlTokens),
      stops: bundle.stopTokenIds,
      type: bundle.manifest.vocab_type,
      strips: bundle.manifest.strips_leading_space,
      chat_template: bundle.manifest.chat_template,
      warnings: bundle.manifest.warnings.map(({ code }) => code),
    };
    expect(found).toEqual({ ...found, ...JSON.parse(JSON.stringify(expected)) });
  });
});
