import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import ENDINGS from "../../../tests/packaging/turn-endings.json" with { type: "json" };
import { compile } from "../../src/index.ts";
import { bundleFromTokenizer } from "../../src/tokenizer/index.ts";
import { bundleOf, realBundle } from "../support/bundles.ts";

const fileAt = (path) => new URL(`../../../${path}`, import.meta.url);
const tiny = readFileSync(fileAt("examples/tiny-model/tokenizer.json"), "utf8");
const fromTiny = (fields) => bundleFromTokenizer({ tokenizer: tiny, stopTokenIds: [2], ...fields });

/** Equal tries are equal bytes for every id, and equal masks. */
function expectSameTrie(made, packaged) {
  for (const name of ["byte", "parent", "sortedIds", "nodeOf"]) {
    const [ours, theirs] = [made, packaged].map(({ trie }) => Buffer.from(trie[name].buffer));
    expect(ours.equals(theirs), name).toBe(true);
  }
}

test.each(["smollm2", "granite", "llama2", "llama3", "qwen3", "gemma3", "t5"])(
  "%s is as packaged",
  async (name) => {
    const packaged = await realBundle(name);
    const [file, config, jinja] = ["tokenizer.json", "tokenizer_config.json", "chat_template.jinja"].map(
      (each) => fileAt(`.cache/tokenizers/${name}/${each}`),
    );
    const made = await bundleFromTokenizer({
      tokenizer: readFileSync(file),
      tokenizerConfig: JSON.parse(readFileSync(config, "utf8")),
      chatTemplate: existsSync(jinja) ? readFileSync(jinja, "utf8") : undefined,
      stopTokenIds: packaged.stopTokenIds,
      vocabSize: packaged.vocabSize,
    });
    expectSameTrie(made, packaged);
    expect([...made.controlTokens]).toEqual([...packaged.controlTokens]);
    for (const field of [
      "stop_token_ids",
      "vocab_type",
      "strips_leading_space",
      "chat_template",
      "warnings",
    ]) {
      expect(made.manifest[field]).toEqual(packaged.manifest[field]);
    }
  },
);

test.skipIf(!process.env.CORPUS).each(Object.entries(ENDINGS))(
  "%s gains its end of turn",
  async (name, endings) => {
    const chatTemplate = readFileSync(`${process.env.CORPUS}/chat-templates/${name}.jinja`, "utf8");
    const markers = new Set([endings[0], ...chatTemplate.match(/<[^<>\s'"]+>|\[\/?[A-Z_]+\]/g)]);
    const added = Array.from(markers, (content, index) => ({ id: index + 1, content, special: true }));
    const { manifest } = await bundleFromTokenizer({
      tokenizer: { model: { vocab: { a: 0 } }, added_tokens: added },
      tokenizerConfig: { eos_token: endings[0], bos_token: "<s>" },
      chatTemplate,
    });
    expect(manifest.stop_tokens.map(({ text }) => text)).toEqual(endings);
    expect(manifest.warnings).toHaveLength(endings.length - 1);
  },
);

test.skipIf(!process.env.CORPUS)("a published config's stale stop id is replaced", async () => {
  const read = (path) => JSON.parse(readFileSync(path, "utf8"));
  const { conv_template, eos_token_id, vocab_size } = read(
    `${process.env.CORPUS}/mlc-configs/readerlm-chatml.json`,
  );
  const { stopTokenIds, manifest } = await bundleFromTokenizer({
    tokenizer: readFileSync(fileAt(".cache/tokenizers/qwen3/tokenizer.json")),
    stopTokenIds: conv_template.stop_token_ids,
    stopStrings: conv_template.stop_str,
    eosTokenIds: eos_token_id,
    vocabSize: vocab_size,
  });
  expect(stopTokenIds).toEqual([151643, 151645]);
  expect(manifest.warnings).toEqual([
    { code: "stop-token-repaired", message: expect.stringContaining('"#"') },
  ]);
});

test("any pieces, in any layout, give the trie that a plain sort gives", async () => {
  const piece = fc.string({ unit: fc.constantFrom(...'ab"\\:,]}é\0'), minLength: 1, maxLength: 4 });
  const long = fc
    .tuple(fc.constantFrom("", "aaaa", "aaaaa", "éé\0aaaaa"), piece)
    .map((parts) => parts.join(""));
  const pieces = fc.array(long, { minLength: 1, maxLength: 400, size: "max" });
  await fc.assert(
    fc.asyncProperty(pieces, fc.constantFrom("", "\t", 2), fc.boolean(), async (some, indent, isList) => {
      const tokens = isList ? some : [...new Set(some)];
      const entries = tokens.map((token, id) => [token, id]);
      const file = {
        added_tokens: [{ id: tokens.length, content: "<eos>", special: true }],
        model: { merges: entries, vocab: isList ? entries : Object.fromEntries(entries) },
      };
      const tokenizer = JSON.stringify(file, null, indent);
      expectSameTrie(
        await bundleFromTokenizer({ tokenizer, stopTokenIds: tokens.length }),
        bundleOf({ tokens }),
      );
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("the order of a file's fields does not matter", async () => {
  const { model, ...rest } = JSON.parse(tiny);
  const { merges, vocab, ...settings } = model;
  const expected = await fromTiny({ tokenizer: JSON.parse(tiny) });
  for (const file of [
    { ...rest, model: { ...settings, vocab, merges: merges.map((merge) => merge.split(" ")) } },
    { ...rest, model: { merges, vocab, ...settings, last: ["a"] } },
    { model: { ...settings, vocab, merges }, ...rest, last: { list: ["a"] } },
  ]) {
    expectSameTrie(await fromTiny({ tokenizer: JSON.stringify(file) }), expected);
  }
});

test("a file as Windows saves it, from an ArrayBuffer, constrains text", async () => {
  const { buffer } = new TextEncoder().encode(`\ufeff${tiny.replaceAll("\n", "\r\n")}`);
  const bundle = await fromTiny({ tokenizer: buffer });
  expectSameTrie(bundle, await fromTiny({ tokenizer: JSON.parse(tiny) }));
  const matcher = compile(bundle, { regex: "#" }).matcher();
  matcher.accept(5);
  expect(matcher.mask()[0]).toBe(1 << 2);
});

test("a file is refused wherever it is cut", async () => {
  for (let length = 1; length < tiny.trimEnd().length; length += 97) {
    await expect(fromTiny({ tokenizer: tiny.slice(0, length) })).rejects.toMatchObject({
      code: "invalid-tokenizer",
      message: expect.stringContaining("truncated"),
    });
  }
});

test.each([
  [{ tokenizer: "<!doctype html>" }, "invalid-tokenizer", "<!doctype"],
  [{ tokenizer: "version https://git-lfs.github.com/spec/v1" }, "invalid-tokenizer", "git-lfs"],
  [{ tokenizer: `${tiny}{}` }, "invalid-tokenizer", "not valid JSON"],
  [{ tokenizer: [] }, "invalid-tokenizer", "JSON object"],
  [{ tokenizer: { model: { vocab: { a: 2 ** 21 } } } }, "invalid-tokenizer", "2097152"],
  [{ tokenizer: undefined }, "invalid-argument", "tokenizer.json"],
  [{ tokenizerConfig: "{}" }, "invalid-argument", "tokenizerConfig"],
  [{ stopTokenIds: ["<|im_end|>"] }, "invalid-argument", "stopTokenIds"],
  [{ vocabSize: 0 }, "invalid-argument", "vocabSize"],
  [
    { stopTokenIds: [5], model: "it's $(mine)" },
    "needs-packaging",
    "package 'it'\\''s $(mine)' --stop-token",
  ],
])("refuses bad input %#", async (fields, code, phrase) => {
  await expect(fromTiny(fields)).rejects.toMatchObject({ code, message: expect.stringContaining(phrase) });
});

test("a signal ends the work with its reason", async () => {
  const controller = new AbortController();
  const making = fromTiny({ signal: controller.signal });
  controller.abort("enough");
  await expect(making).rejects.toBe("enough");
});
