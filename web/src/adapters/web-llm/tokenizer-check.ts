/** Refuses a bundle whose ids mean something else to the model's own tokenizer. */

import { WebConstrainError } from "../../errors.ts";
import type { Bundle } from "../../types.ts";
import type { Model } from "./hooks.ts";

const BATCH_SIZE = 2048;
/** Decoders differ on broken UTF-8, and wasm bindings on NUL and the byte-order mark. */
const INCOMPARABLE = /[\0\uFEFF\uFFFD]/;

export function checkTokenizer(model: Model, bundle: Bundle): void {
  const difference = textDifference(model, bundle) ?? stopDifference(model, bundle);
  if (difference === undefined) return;
  throw new WebConstrainError(
    "bundle-mismatch",
    `The bundle for "${bundle.manifest.model}" does not fit the tokenizer of "${model.id}": ${difference}. ` +
      "Make this model's bundle with `webconstrain package`, and attach several as { [modelId]: bundle }.",
  );
}

function textDifference({ tokenizer, logitCount }: Model, bundle: Bundle): string | undefined {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  // A tokenizer.model lacks the tokens that were added to it, so those cannot be compared.
  const knownCount = tokenizer.getVocabSize();
  if (Math.min(knownCount, logitCount) > bundle.vocabSize) {
    return `the model has ${knownCount} tokens, but the bundle only ${bundle.vocabSize}`;
  }
  const ids: number[] = [];
  const texts: string[] = [];
  for (let id = 0; id < bundle.vocabSize; id++) {
    const text = decoder.decode(bundle.tokenBytes(id));
    if (text === "") continue;
    if (id >= logitCount) return `the bundle has token ${id}, but the model has only ${logitCount} logits`;
    if (id >= knownCount || INCOMPARABLE.test(text)) continue;
    ids.push(id);
    texts.push(text);
  }

  // With a letter in front, no decoder strips a leading space.
  const letter = texts.findIndex((text) => /^[a-z]$/.test(text));
  const [leadIds, lead] = letter < 0 ? [[], ""] : [[ids[letter]], texts[letter]];
  const decode = (batch: number[]) => tokenizer.decode(Int32Array.of(...leadIds, ...batch));
  for (let start = 0; start < ids.length; start += BATCH_SIZE) {
    const batch = ids.slice(start, start + BATCH_SIZE);
    if (decode(batch) === lead + texts.slice(start, start + BATCH_SIZE).join("")) continue;
    const at = start + batch.findIndex((id, offset) => decode([id]) !== lead + texts[start + offset]);
    if (at >= start) return contrast(ids[at], texts[at], tokenizer.idToToken(ids[at]));
  }
  return undefined;
}

function stopDifference({ tokenizer, logitCount }: Model, bundle: Bundle): string | undefined {
  for (const { id, text } of bundle.manifest.stop_tokens) {
    if (id >= logitCount)
      return `the bundle stops on token ${id}, but the model has only ${logitCount} logits`;
    if (id >= tokenizer.getVocabSize()) continue;
    const spellings = [tokenizer.idToToken(id), tokenizer.decode(Int32Array.of(id))];
    if (!spellings.some((spelling) => spelling.trim() === text.trim()))
      return contrast(id, text, spellings[0]);
  }
  return undefined;
}

function contrast(id: number, inBundle: string, inModel: string): string {
  return `token ${id} is ${JSON.stringify(inBundle)} in the bundle and ${JSON.stringify(inModel)} in the model`;
}
