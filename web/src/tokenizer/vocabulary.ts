/** What a tokenizer's two files say about its ids. The twin of the packager's reader of tokenizer.json. */

import { isObject } from "../bundle/manifest.ts";
import { inStrides, type Work } from "../bundle/slices.ts";
import type { WebConstrainError } from "../errors.ts";
import { type Addition, additionOf, additionsIn, specialNamesIn } from "./declarations.ts";
import { type Audit, type Fields, malformed, TOKENIZER } from "./faults.ts";
import { METASPACE, PieceDecoder } from "./piece-decoder.ts";
import { Pieces } from "./pieces.ts";
import { ObjectRuns } from "./sliced-json.ts";

const BRACKETED = /^(<[^\n]+>|\[[^\n]+\])$/;
const BYTE_LEVEL_SPACE = "Ġ";

export class Vocabulary {
  readonly pieces = new Pieces();
  readonly control = new Set<number>();
  /** Ids that were put in whole, not learned from text. */
  readonly added = new Set<number>();

  constructor(readonly decoder: PieceDecoder) {}

  /** A control token, or an added one such as Phi-3's `</s>` that only lacks the flag. */
  isMarker(id: number): boolean {
    return this.control.has(id) || (this.added.has(id) && BRACKETED.test(this.pieces.get(id)));
  }

  markers(): number[] {
    return [...new Set([...this.control, ...this.added])]
      .filter((id) => this.isMarker(id))
      .sort((a, b) => a - b);
  }

  name(id: number): string {
    const piece = this.pieces.get(id);
    return this.control.has(id) ? piece : this.decoder.textOf(piece);
  }
}

export function* readVocabulary(file: Fields, config: Fields, audit: Audit): Work<Vocabulary> {
  const { model } = file;
  if (!isObject(model) || !(Array.isArray(model.vocab) || isObject(model.vocab))) {
    throw malformed(TOKENIZER, "has no `model.vocab`");
  }
  const vocabulary = new Vocabulary(new PieceDecoder(file, model));
  const { pieces } = vocabulary;
  yield* putLearned(pieces, model.vocab);
  if (pieces.size === 0) throw malformed(TOKENIZER, "holds no tokens");
  const unknownId = Array.isArray(model.vocab)
    ? model.unk_id
    : model.unk_token && pieces.idOf(String(model.unk_token));

  const listed = [file.added_tokens ?? []].flat();
  const additions = listed.map((token) => additionOf((token as Fields | null)?.id, token, TOKENIZER));
  const declared = additionsIn(config);
  const known = yield* idsOf(pieces, [...additions, ...declared]);
  putAdded(vocabulary, additions, known, audit);
  if (typeof unknownId === "number" && vocabulary.pieces.has(unknownId)) {
    vocabulary.control.add(unknownId);
  }
  yield;
  addSentinels(vocabulary, config);
  putDeclared(vocabulary, declared, known, audit);
  yield* flagSpecialNames(vocabulary, specialNamesIn(config));
  yield* refuseWrongDecoder(vocabulary, audit);
  return vocabulary;
}

function* putLearned(pieces: Pieces, vocab: Fields | unknown[]): Work {
  const put = (id: unknown, text: string) => {
    if (typeof id === "number" && pieces.has(id)) {
      const both = [pieces.get(id), text].map((piece) => JSON.stringify(piece));
      throw malformed(TOKENIZER, `gives the id ${id} to both ${both.join(" and ")}`);
    }
    pieces.put(id, text);
  };
  if (Array.isArray(vocab)) {
    yield* inStrides(vocab.length, (from, to) => {
      for (let id = from; id < to; id++) {
        const piece = Array.isArray(vocab[id]) && (vocab[id] as unknown[])[0];
        if (typeof piece !== "string") throw malformed(TOKENIZER, `has no piece and score for id ${id}`);
        put(id, piece);
      }
    });
    return;
  }
  for (const run of vocab instanceof ObjectRuns ? vocab.runs : [vocab]) {
    const keys = Object.keys(run);
    yield;
    yield* inStrides(keys.length, (from, to) => {
      for (let index = from; index < to; index++) put(run[keys[index]], keys[index]);
    });
  }
}

/** The ids that `pieces` has for these additions' pieces. */
function* idsOf(pieces: Pieces, additions: Addition[]): Work<Map<string, number>> {
  const wanted = new Set(additions.map(({ piece }) => piece));
  const ids = new Map<string, number>();
  yield* inStrides(pieces.size, (from, to) => {
    for (let id = from; id < to; id++)
      if (pieces.has(id) && wanted.has(pieces.get(id))) ids.set(pieces.get(id), id);
  });
  return ids;
}

/** Transformers.js takes the ids as they are written. `tokenizers`, and so web-llm, counts them anew. */
function putAdded(
  vocabulary: Vocabulary,
  additions: Addition[],
  known: Map<string, number>,
  audit: Audit,
): void {
  let nextId = vocabulary.pieces.count;
  for (const addition of additions) {
    const { id, piece, isSpecial } = addition;
    if (!piece) continue; // `tokenizers` skips it
    const trueId = known.get(piece) ?? nextId;
    if (id !== trueId) throw misnumbered(addition, trueId, audit);
    refuseClash(vocabulary, addition, audit);
    vocabulary.pieces.put(id, piece);
    known.set(piece, id);
    nextId = Math.max(nextId, id + 1);
    vocabulary.control.delete(id);
    (isSpecial ? vocabulary.control : vocabulary.added).add(id);
  }
}

/** T5's sentinels follow the learned ids in falling order. */
function addSentinels({ pieces, control }: Vocabulary, config: Fields): void {
  if (!config.extra_ids || pieces.idOf("<extra_id_0>") !== undefined) return;
  for (let number = Number(config.extra_ids) - 1; number >= 0; number--) {
    control.add(pieces.size);
    pieces.put(pieces.size, `<extra_id_${number}>`);
  }
}

function putDeclared(
  vocabulary: Vocabulary,
  additions: Addition[],
  known: Map<string, number>,
  audit: Audit,
): void {
  const { pieces } = vocabulary;
  for (const addition of additions) {
    const { id, piece, isSpecial } = addition;
    const trueId = pieces.has(id) ? id : (known.get(piece) ?? pieces.size);
    if (id !== trueId) throw misnumbered(addition, trueId, audit);
    refuseClash(vocabulary, addition, audit);
    if (isSpecial || !pieces.has(id)) pieces.put(id, piece);
    known.set(piece, id);
    (isSpecial ? vocabulary.control : vocabulary.added).add(id);
  }
}

function misnumbered({ id, piece, file }: Addition, trueId: number, audit: Audit): WebConstrainError {
  return audit.refusal(
    `${file} gives ${JSON.stringify(piece)} the id ${id}, but transformers reads it as ${trueId}, because an ` +
      "added token is listed twice, is out of order or skips an id. Save the tokenizer again with transformers",
  );
}

function refuseClash(vocabulary: Vocabulary, { id, piece, file }: Addition, audit: Audit): void {
  if (!vocabulary.pieces.has(id) || vocabulary.pieces.get(id) === piece || vocabulary.name(id) === piece)
    return;
  const [stated, found] = [piece, vocabulary.name(id)].map((text) => JSON.stringify(text));
  throw audit.refusal(`${file} adds ${stated} as id ${id}, but ${TOKENIZER} has ${found} there`);
}

/** Some models pad with an ordinary token such as "!", which must stay text. */
function* flagSpecialNames({ pieces, added, control }: Vocabulary, names: Set<unknown>): Work {
  for (const id of added) if (names.has(pieces.get(id)) && pieces.get(id).trim()) control.add(id);
  const metaspaces = new RegExp(`^${METASPACE}+`);
  yield* inStrides(pieces.size, (from, to) => {
    for (let id = from; id < to; id++) {
      const last = pieces.texts[id]?.at(-1);
      if ((last !== ">" && last !== "]") || !names.has(pieces.get(id))) continue;
      if (BRACKETED.test(pieces.get(id).replace(metaspaces, ""))) control.add(id);
    }
  });
}

/** In a learned vocabulary, a good share of the pieces start with a space. No language has as many Ġs. */
function* refuseWrongDecoder({ pieces, decoder }: Vocabulary, audit: Audit): Work {
  if (decoder.type === "byte_level") return;
  let spacedCount = 0;
  yield* inStrides(pieces.size, (from, to) => {
    for (let id = from; id < to; id++) {
      if (pieces.get(id).startsWith(BYTE_LEVEL_SPACE)) spacedCount++;
    }
  });
  if (spacedCount > pieces.count / 20) {
    throw audit.refusal(
      `${TOKENIZER} has byte-level pieces such as "Ġthe", but a decoder that does not read them`,
    );
  }
}
