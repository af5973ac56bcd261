/** What a tokenizer's two files say about its ids. The twin of the packager's reader of tokenizer.json. */

import { isObject, MAX_VOCAB_SIZE } from "../bundle/manifest.ts";
import { inStrides, type Work } from "../bundle/slices.ts";
import { type Addition, additionOf, additionsIn, specialNamesIn } from "./declarations.ts";
import { type Audit, type Fields, malformed, TOKENIZER } from "./faults.ts";
import { METASPACE, PieceDecoder } from "./piece-decoder.ts";
import { FlatObject } from "./sliced-json.ts";

const BRACKETED = /^(<[^\n]+>|\[[^\n]+\])$/;
const BYTE_LEVEL_SPACE = "Ġ";
// Most ids come in rising order, but keys that are numbers come first, and would make a short array sparse.
const USUAL_MOST_IDS = 2 ** 18 + 1024;

export class Vocabulary {
  /** By id; a hole has none. */
  readonly pieces: (string | undefined)[] = new Array(USUAL_MOST_IDS);
  readonly control = new Set<number>();
  /** Ids that were put in whole, not learned from text. */
  readonly added = new Set<number>();
  size = 0;

  constructor(readonly decoder: PieceDecoder) {}

  put(id: unknown, piece: unknown): void {
    if (typeof piece !== "string" || typeof id !== "number" || id >>> 0 !== id || id >= MAX_VOCAB_SIZE) {
      const fault = `gives ${JSON.stringify(piece)} the id ${JSON.stringify(id)}`;
      throw malformed(TOKENIZER, `${fault}, where a text and an id below ${MAX_VOCAB_SIZE} are needed`);
    }
    this.pieces[id] = piece;
    if (id >= this.size) this.size = id + 1;
  }

  /** A control token, or an added one such as Phi-3's `</s>` that only lacks the flag. */
  isMarker(id: number): boolean {
    return this.control.has(id) || (this.added.has(id) && BRACKETED.test(this.pieces[id] as string));
  }

  markers(): number[] {
    return [...new Set([...this.control, ...this.added])]
      .filter((id) => this.isMarker(id))
      .sort((a, b) => a - b);
  }

  name(id: number): string {
    const piece = this.pieces[id] ?? "";
    return this.control.has(id) ? piece : this.decoder.textOf(piece);
  }
}

export function* readVocabulary(file: Fields, config: Fields, audit: Audit): Work<Vocabulary> {
  const { model } = file;
  if (!isObject(model) || !(Array.isArray(model.vocab) || isObject(model.vocab))) {
    throw malformed(TOKENIZER, "has no `model.vocab`");
  }
  const vocabulary = new Vocabulary(new PieceDecoder(file, model));
  yield* putLearned(vocabulary, model.vocab);
  const unknownId = Array.isArray(model.vocab)
    ? model.unk_id
    : model.unk_token && vocabulary.pieces.indexOf(model.unk_token as string);

  for (const token of [file.added_tokens ?? []].flat()) {
    const addition = additionOf((token as Fields | null)?.id, token, TOKENIZER);
    refuseClash(vocabulary, addition, audit);
    vocabulary.put(addition.id, addition.piece);
    if (addition.isSpecial) vocabulary.control.add(addition.id);
    else {
      vocabulary.control.delete(addition.id);
      vocabulary.added.add(addition.id);
    }
  }
  if (typeof unknownId === "number" && vocabulary.pieces[unknownId] !== undefined) {
    vocabulary.control.add(unknownId);
  }
  yield;
  applyConfig(vocabulary, config, audit);
  yield* flagSpecialNames(vocabulary, specialNamesIn(config));
  yield* refuseWrongDecoder(vocabulary, audit);
  return vocabulary;
}

function* putLearned(vocabulary: Vocabulary, vocab: Fields | unknown[]): Work {
  const put = (id: unknown, piece: unknown) => {
    const other = vocabulary.pieces[id as number];
    if (typeof other === "string") {
      throw malformed(
        TOKENIZER,
        `gives the id ${id} to both ${JSON.stringify(other)} and ${JSON.stringify(piece)}`,
      );
    }
    vocabulary.put(id, piece);
  };
  if (Array.isArray(vocab)) {
    yield* inStrides(vocab.length, (from, to) => {
      for (let id = from; id < to; id++)
        put(id, Array.isArray(vocab[id]) ? (vocab[id] as unknown[])[0] : undefined);
    });
  } else if (vocab instanceof FlatObject) {
    for (const part of vocab.parts) {
      yield* inStrides(part.length / 2, (from, to) => {
        for (let index = from; index < to; index++) put(part[2 * index + 1], part[2 * index]);
      });
    }
  } else {
    const pieces = Object.keys(vocab);
    yield;
    yield* inStrides(pieces.length, (from, to) => {
      for (let index = from; index < to; index++) put(vocab[pieces[index]], pieces[index]);
    });
  }
  if (vocabulary.size === 0) throw malformed(TOKENIZER, "holds no tokens");
}

function applyConfig(vocabulary: Vocabulary, config: Fields, audit: Audit): void {
  // T5's sentinels follow the learned ids in falling order.
  if (config.extra_ids && !vocabulary.pieces.includes("<extra_id_0>")) {
    for (let number = Number(config.extra_ids) - 1; number >= 0; number--) {
      vocabulary.control.add(vocabulary.size);
      vocabulary.put(vocabulary.size, `<extra_id_${number}>`);
    }
  }
  for (const addition of additionsIn(config)) {
    const { id, piece, isSpecial } = addition;
    refuseClash(vocabulary, addition, audit);
    if (isSpecial || vocabulary.pieces[id] === undefined) vocabulary.put(id, piece);
    (isSpecial ? vocabulary.control : vocabulary.added).add(id);
  }
}

function refuseClash(vocabulary: Vocabulary, { id, piece, file }: Addition, audit: Audit): void {
  const own = vocabulary.pieces[id];
  if (own === undefined || own === piece || vocabulary.name(id) === piece) return;
  const [stated, found] = [piece, vocabulary.name(id)].map((text) => JSON.stringify(text));
  throw audit.refusal(`${file} adds ${stated} as id ${id}, but ${TOKENIZER} has ${found} there`);
}

/** Some models pad with an ordinary token such as "!", which must stay text. */
function* flagSpecialNames({ pieces, size, added, control }: Vocabulary, names: Set<unknown>): Work {
  const metaspaces = new RegExp(`^${METASPACE}+`);
  yield* inStrides(size, (from, to) => {
    for (let id = from; id < to; id++) {
      const piece = pieces[id];
      if (piece === undefined || !names.has(piece)) continue;
      if (BRACKETED.test(piece.replace(metaspaces, "")) || (added.has(id) && piece.trim())) control.add(id);
    }
  });
}

/** In a learned vocabulary, a good share of the pieces start with a space. No language has as many Ġs. */
function* refuseWrongDecoder({ pieces, size, decoder }: Vocabulary, audit: Audit): Work {
  if (decoder.type === "byte_level") return;
  let count = 0;
  let spacedCount = 0;
  yield* inStrides(size, (from, to) => {
    for (let id = from; id < to; id++) {
      if (pieces[id] !== undefined) count++;
      if (pieces[id]?.startsWith(BYTE_LEVEL_SPACE)) spacedCount++;
    }
  });
  if (spacedCount > count / 20) {
    throw audit.refusal(
      `${TOKENIZER} has byte-level pieces such as "Ġthe", but a decoder that does not read them`,
    );
  }
}
