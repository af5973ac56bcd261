/**
 * Counts the forward passes that jump-forward saves while a model writes the corpus's valid texts.
 * Usage: CORPUS=FOLDER npx tsx jump-forward.ts [TOKENIZER] in bench/, after `python -m tests.support.bundles TOKENIZER`.
 */

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { PreTrainedTokenizer } from "@huggingface/transformers";
import { check, compile } from "../web/src/index.ts";
import type { Grammar } from "../web/src/types.ts";
import { realBundle } from "../web/test/support/bundles.ts";

const name = process.argv[2] ?? "llama3";
const tokenizerFile = new URL(`../.cache/tokenizers/${name}/tokenizer.json`, import.meta.url);
const tokenizer = new PreTrainedTokenizer(JSON.parse(readFileSync(tokenizerFile, "utf8")), {});
const encode = (text: string): number[] => tokenizer.encode(text, { add_special_tokens: false });
const bundle = await realBundle(name);

function laidOut(json: string, gap: string): string {
  const piece = /"(?:[^"\\]|\\.)*"|\s+|[:,]/g;
  return json.replace(piece, (found) => (found[0] === '"' ? found : found.trim() && found + gap));
}

/** One pass for each sampled token. The model picks the tokenizer's own next token wherever it can. */
function passesWithJumps(grammar: Grammar, text: string, ownTokens: number[]): number {
  const bytes = Buffer.from(text);
  const ownTokenAt = new Map<number, number>();
  let offset = 0;
  for (const id of ownTokens) {
    ownTokenAt.set(offset, id);
    offset += bundle.tokenBytes(id).length;
  }

  const matcher = grammar.matcher();
  const write = (id: number) => {
    if (!matcher.accept(id)) throw new Error(`Token ${id} was refused at byte ${offset} of ${text}`);
    offset += bundle.tokenBytes(id).length;
  };
  offset = 0;
  for (let passes = 1; ; passes++) {
    matcher.forcedTokens(encode).forEach(write);
    if (offset === bytes.length) return passes;
    write(ownTokenAt.get(offset) ?? encode(bytes.toString("utf8", offset, offset + 64))[0]);
  }
}

if (!process.env.CORPUS) throw new Error("Set CORPUS to the folder that holds schemas.jsonl.gz.");
const lines = gunzipSync(readFileSync(`${process.env.CORPUS}/schemas.jsonl.gz`))
  .toString()
  .trim()
  .split("\n");
const cases: { schema: string; tests: { valid: boolean; text: string }[] }[] = lines.map((line) =>
  JSON.parse(line),
);

const rows = (["flexible", "spaced", "compact"] as const).map((whitespace) => {
  const shares: number[] = [];
  let [stepped, jumped] = [0, 0];
  for (const { schema, tests } of cases) {
    if (!check({ schema }, { whitespace }).ok) continue;
    const grammar = compile(bundle, { schema }, { whitespace });
    const texts = tests
      .filter(({ valid }) => valid)
      .map(({ text }) => laidOut(text, whitespace === "compact" ? "" : " "));
    for (const text of texts.filter((each) => grammar.matches(each))) {
      const tokens = encode(text);
      // A normaliser, or a control token's name, makes some texts come back changed.
      if (Buffer.concat(tokens.map((id) => bundle.tokenBytes(id))).toString() !== text) continue;
      const passes = passesWithJumps(grammar, text, tokens);
      stepped += tokens.length + 1;
      jumped += passes;
      shares.push(1 - passes / (tokens.length + 1));
    }
  }
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
  const median = shares.sort((a, b) => a - b)[shares.length >> 1];
  return {
    whitespace,
    texts: shares.length,
    stepped,
    jumped,
    saved: percent(1 - jumped / stepped),
    median: percent(median),
  };
});
console.table(rows);
