/** `webconstrain/tokenizer`: a bundle made on the spot from a model's tokenizer files, with no build step. */

import { FORMAT, isObject, MAX_VOCAB_SIZE } from "../bundle/manifest.ts";
import { LoadedBundle } from "../bundle/payload.ts";
import { inSlices, type Work } from "../bundle/slices.ts";
import { TokenTrie } from "../bundle/token-trie.ts";
import { WebConstrainError } from "../errors.ts";
import type { Bundle, Manifest } from "../types.ts";
import { specialTokensIn, templatesOf } from "./declarations.ts";
import { endOfTurnIds, renderAnswers } from "./end-of-turn.ts";
import { Audit, CONFIG, type Fields, malformed, TOKENIZER } from "./faults.ts";
import { auditMarkers } from "./markers.ts";
import { parseTokenizerFile } from "./sliced-json.ts";
import { chooseStopTokens } from "./stop-tokens.ts";
import { tokenTable } from "./token-table.ts";
import { readVocabulary, type Vocabulary } from "./vocabulary.ts";

export interface TokenizerFiles {
  /** `tokenizer.json`, parsed or as it was fetched. Bytes are quickest, and are parsed without a long task. */
  tokenizer: object | ArrayBuffer | Uint8Array | string;
  /** `tokenizer_config.json`, parsed. */
  tokenizerConfig?: object | null;
  /** An MLC config's `stop_token_ids`. By default `eosTokenIds`, and the tokenizer's EOS. */
  stopTokenIds?: number | readonly number[] | null;
  /** The `eos_token_id` of the model's configs. These serve if `stopTokenIds` is absent or faulty. */
  eosTokenIds?: number | readonly number[] | null;
  /** An MLC config's `stop_str`. Those that name a control token are stop tokens too. */
  stopStrings?: string | readonly string[] | null;
  /** An MLC config's `conv_template`, whose markers must be those of the chat template. */
  convTemplate?: object | null;
  /** The model's number of logits. By default the tokenizer's number of ids. */
  vocabSize?: number | null;
  /** The text of `chat_template.jinja`, or several templates by name. It comes before the config's. */
  chatTemplate?: string | Record<string, string> | { name: string; template: string }[] | null;
  /** The model's Hugging Face or web-llm id, for the manifest and for messages. */
  model?: string;
  signal?: AbortSignal;
}

// As in the packager: models pad to a round number, and a tenth more suggests another tokenizer.
const PLAUSIBLE_PADDING_SHARE = 0.1;
const PLAUSIBLE_PADDING_COUNT = 4096;
const NO_PAYLOAD = { name: "", sha256: "", size: 0, content_sha256: "", content_size: 0 };

/** The bundle that `webconstrain package` would write. Rejects with `needs-packaging` if the files disagree. */
export async function bundleFromTokenizer(files: TokenizerFiles): Promise<Bundle> {
  const { config, ...stated } = checkedArguments(files);
  const { signal } = files;
  const audit = new Audit(files.model);
  const given = templatesOf(files.chatTemplate, "chatTemplate");
  const templates = given ?? templatesOf(config.chat_template, CONFIG);
  const file = await inSlices(parsed(files.tokenizer), signal);
  const vocabulary = await inSlices(readVocabulary(file, config, audit), signal);
  const vocabSize = files.vocabSize ?? vocabulary.pieces.size;
  auditSize(vocabSize, vocabulary, audit);

  const specialTokens = specialTokensIn(file, config);
  const chat = templates ? { templates, special_tokens: specialTokens } : null;
  const after = await renderAnswers(chat, audit);
  const markers = new Map(vocabulary.markers().map((id) => [id, vocabulary.pieces.get(id)]));
  const closing = after ? endOfTurnIds(after, markers, vocabulary.control) : [];
  const evidence = { ...stated, eos: specialTokens.eos_token, endOfTurnIds: closing };
  const stops = chooseStopTokens(evidence, vocabulary, vocabSize, audit);

  const manifest: Manifest = {
    format: FORMAT,
    model: files.model ?? "model",
    vocab_size: vocabSize,
    vocab_type: vocabulary.decoder.type,
    strips_leading_space: vocabulary.decoder.stripsLeadingSpace,
    stop_token_ids: stops.map(({ id }) => id),
    stop_tokens: stops,
    sources: {
      vocabulary: TOKENIZER,
      vocab_size: files.vocabSize ? "vocabSize" : TOKENIZER,
      stop_token_ids: [...new Set(stops.map(({ source }) => source))].join("; "),
      ...(chat && { chat_template: given ? "chatTemplate" : `${CONFIG}: chat_template` }),
    },
    template: null,
    chat_template: chat,
    warnings: audit.warnings,
    payload: { ...NO_PAYLOAD },
  };
  auditMarkers({ manifest, vocabulary, config, conversation: { ...files.convTemplate }, after }, audit);
  return inSlices(assemble(manifest, vocabulary), signal);
}

function checkedArguments(files: TokenizerFiles) {
  const { tokenizer, tokenizerConfig, stopTokenIds, eosTokenIds, stopStrings, vocabSize, model } =
    files ?? {};
  const config = tokenizerConfig ?? {};
  const [ids, strings] = [[stopTokenIds ?? []].flat(), [stopStrings ?? []].flat()];
  const eosIds = [eosTokenIds ?? []].flat();
  const size = vocabSize ?? 1;
  const needs: [isMet: boolean, need: string][] = [
    [Boolean(tokenizer), `tokenizer: ${TOKENIZER}, parsed or as bytes`],
    [Object.prototype.toString.call(config) === "[object Object]", `tokenizerConfig: ${CONFIG}, parsed`],
    [ids.every(Number.isInteger), "stopTokenIds: a list of whole numbers"],
    [eosIds.every(Number.isInteger), "eosTokenIds: a list of whole numbers"],
    [strings.every((text) => typeof text === "string"), "stopStrings: a list of texts"],
    [Number.isInteger(size) && size > 0 && size <= MAX_VOCAB_SIZE, `vocabSize: from 1 to ${MAX_VOCAB_SIZE}`],
    [typeof (model ?? "") === "string", "model: a text"],
  ];
  for (const [isMet, need] of needs) {
    if (!isMet) throw new WebConstrainError("invalid-argument", `bundleFromTokenizer needs ${need}.`);
  }
  return { config: config as Fields, ids, eosIds, strings };
}

function* parsed(given: TokenizerFiles["tokenizer"]): Work<Fields> {
  let file: unknown = typeof given === "string" ? new TextEncoder().encode(given) : given;
  // By shape, since a buffer can come from another realm.
  if (ArrayBuffer.isView(file))
    file = yield* parseTokenizerFile(new Uint8Array(file.buffer, file.byteOffset, file.byteLength));
  else if (isObject(file) && typeof file.byteLength === "number") {
    file = yield* parseTokenizerFile(new Uint8Array(given as ArrayBuffer));
  }
  if (!isObject(file)) throw malformed(TOKENIZER, "does not hold a JSON object");
  return file;
}

/** Gemma 3 1B has no logit for its image token. That is harmless; losing text is not. */
function auditSize(vocabSize: number, { pieces, control }: Vocabulary, audit: Audit): void {
  const { size } = pieces;
  const sizes = `${TOKENIZER} has ${size} ids, and the model ${vocabSize}`;
  for (let id = vocabSize; id < size; id++) {
    if (pieces.has(id) && !control.has(id)) {
      throw audit.refusal(`${sizes}: the tokenizer is another model's, or the size is wrong`, [
        "--vocab-size N",
      ]);
    }
  }
  if (vocabSize - size > Math.max(PLAUSIBLE_PADDING_COUNT, vocabSize * PLAUSIBLE_PADDING_SHARE)) {
    audit.warn("vocab-size-padding", `${sizes}, which is more than padding explains`, ["--vocab-size N"]);
  }
}

function* assemble(manifest: Manifest, vocabulary: Vocabulary): Work<Bundle> {
  const ids = [...vocabulary.control, ...manifest.stop_token_ids].filter((id) => id < manifest.vocab_size);
  const control = new Map(ids.sort((a, b) => a - b).map((id) => [id, vocabulary.name(id)]));
  const table = yield* tokenTable(vocabulary, manifest.vocab_size, control);
  return new LoadedBundle(manifest, yield* TokenTrie.build(table), control);
}
