/** Refuses a bundle whose ids mean something else to the model's own tokenizer. */

import type { LoadedBundle } from "../bundle/payload.ts";
import { inSlices, type Work } from "../bundle/slices.ts";
import { ROOT } from "../bundle/token-trie.ts";
import { isWritten } from "../chat/template-tokens.ts";
import { WebConstrainError } from "../errors.ts";
import type { Bundle, ChatTemplates } from "../types.ts";

export interface ModelTokenizer {
  modelId: string;
  logitCount: number;
  /** How many ids the tokenizer knows. A tokenizer.model lacks the tokens that were added to it. */
  knownCount: number;
  /** As for a prompt. */
  encode(text: string): number[];
  decode(ids: number[]): string;
  /** Empty for an id that has no token. */
  idToToken(id: number): string;
  /** Absent where the runtime does not say which tokens are special. */
  isControl?(id: number): boolean;
  /** The model's own, where the runtime has them. */
  templates?: ChatTemplates | null;
}

const BATCH_SIZE = 512;
/** Decoders differ on broken UTF-8, and wasm bindings on NUL and the byte-order mark. */
const INCOMPARABLE = /[\0\uFEFF\uFFFD]/;
const BRACKETED = /^[<[].+[>\]]$/;

/**
 * Compares the sizes, a thousand tokens from all over, and every id that has no text in the bundle. The first two
 * tell models apart, and the last is where a fine-tune puts its own tokens.
 */
export function checkTokenizerSample(model: ModelTokenizer, bundle: Bundle): void {
  const stride = Math.ceil(bundle.vocabSize / BATCH_SIZE);
  const spread = idsFrom(0, BATCH_SIZE).map((index) => index * stride);
  const last = idsFrom(Math.max(0, Math.min(bundle.vocabSize, model.knownCount) - BATCH_SIZE), BATCH_SIZE);
  const difference =
    sizeDifference(model, bundle) ??
    textDifference(model, bundle, [...spread, ...last]) ??
    stopDifference(model, bundle) ??
    textlessDifference(model, bundle);
  refuse(model, bundle, difference);
}

/** Compares every token, in slices that leave the thread free. */
export async function checkTokenizer(model: ModelTokenizer, bundle: Bundle): Promise<void> {
  checkTokenizerSample(model, bundle);
  await inSlices(compareAll(model, bundle));
}

function* compareAll(model: ModelTokenizer, bundle: Bundle): Work {
  for (let first = 0; first < bundle.vocabSize; first += BATCH_SIZE) {
    refuse(model, bundle, textDifference(model, bundle, idsFrom(first, BATCH_SIZE)));
    yield;
  }
}

function refuse({ modelId }: ModelTokenizer, bundle: Bundle, difference: string | undefined): void {
  if (difference === undefined) return;
  throw new WebConstrainError(
    "bundle-mismatch",
    `The bundle for "${bundle.manifest.model}" does not fit the tokenizer of "${modelId}": ${difference}. ` +
      "Make this model's own bundle with `webconstrain package`. If this is its own, save the tokenizer again " +
      "with transformers, and ship that tokenizer.json.",
  );
}

function idsFrom(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** A model may lack logits for ids at the end that nothing writes, as Gemma 3's text models do. */
export function missingLogit(bundle: Bundle, logitCount: number): number | undefined {
  for (let id = logitCount; id < bundle.vocabSize; id++) {
    const name = bundle.controlTokens.get(id);
    if (bundle.tokenBytes(id).length > 0 || bundle.stopTokenIds.includes(id)) return id;
    if (name && isWritten(name, bundle.manifest.chat_template)) return id;
  }
  return undefined;
}

function sizeDifference({ logitCount }: ModelTokenizer, bundle: Bundle): string | undefined {
  const id = missingLogit(bundle, logitCount);
  return id === undefined ? id : `the bundle uses token ${id}, but the model has only ${logitCount} logits`;
}

function textDifference(model: ModelTokenizer, bundle: Bundle, ids: number[]): string | undefined {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const textOf = (id: number) => {
    const bytes = bundle.tokenBytes(id);
    // A call to a browser's decoder costs more than spelling a short token.
    let text = "";
    for (const byte of bytes) {
      if (byte >= 0x80) return decoder.decode(bytes);
      text += String.fromCharCode(byte);
    }
    return text;
  };
  const known = Math.min(bundle.vocabSize, model.knownCount);
  const tokens = ids
    .filter((id) => id < known)
    .map((id) => ({ id, text: textOf(id) }))
    .filter(({ text }) => text !== "" && !INCOMPARABLE.test(text));
  // With a word in front, no decoder strips a leading space.
  const lead = tokens.filter(({ text }) => /^\S/.test(text)).slice(0, 1);
  const agrees = (some: typeof tokens) =>
    model.decode(some.map(({ id }) => id)) === some.map(({ text }) => text).join("");
  if (lead.length === 0 || agrees([...lead, ...tokens])) return undefined;
  const odd = agrees(lead) ? tokens.find((token) => !agrees([...lead, token])) : lead[0];
  return odd && contrast(odd.id, odd.text, model.idToToken(odd.id));
}

function stopDifference(model: ModelTokenizer, bundle: Bundle): string | undefined {
  for (const { id, text } of bundle.manifest.stop_tokens) {
    if (id >= model.knownCount) continue;
    const spellings = [model.idToToken(id), model.decode([id])];
    if (!spellings.some((spelling) => spelling.trim() === text.trim()) && !isReadAs(model, text, id)) {
      return contrast(id, text, spellings[0]);
    }
  }
  return undefined;
}

/** The two may differ only in control tokens that no template writes, such as reserved ones. */
function textlessDifference(model: ModelTokenizer, bundle: Bundle): string | undefined {
  const { knownCount, logitCount } = model;
  const { nodeOf } = (bundle as LoadedBundle).trie;
  const isUsed = (name: string) =>
    name !== "" && [bundle.manifest.chat_template, model.templates].some((chat) => isWritten(name, chat));
  for (let id = 0; id < Math.max(bundle.vocabSize, knownCount); id++) {
    if (id < bundle.vocabSize && nodeOf[id] !== ROOT) continue;
    const ours = bundle.controlTokens.get(id) ?? "";
    const theirs = id < knownCount ? model.idToToken(id) : "";
    if (id >= logitCount && isUsed(theirs)) {
      return `the chat template writes token ${id}, ${JSON.stringify(theirs)}, but the model has only ${logitCount} logits`;
    }
    if (ours === theirs) continue;
    const isControl = () => model.isControl?.(id) ?? (ours !== "" && BRACKETED.test(theirs));
    const matters = isUsed(ours) || isUsed(theirs) || (theirs !== "" && id < logitCount && !isControl());
    if (matters && !isReadAs(model, ours, id)) return contrast(id, ours, theirs);
  }
  return undefined;
}

/** A runtime can read a name that it does not list, as when a fine-tune has renamed a tokenizer.model's piece. */
function isReadAs(model: ModelTokenizer, name: string, id: number): boolean {
  return name !== "" && model.encode(name).includes(id);
}

function contrast(id: number, inBundle: string, inModel: string): string {
  const [ours, theirs] = [inBundle, inModel].map((token) => (token ? JSON.stringify(token) : "unused"));
  return `token ${id} is ${ours} in the bundle and ${theirs} in the model`;
}
