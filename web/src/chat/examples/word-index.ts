/** Finds texts by the pieces of words that they share with another: the cosine of TF-IDF vectors. */

import type { Work } from "../../bundle/slices.ts";

/** Pieces of words see through endings and typos. They tell labels from their names far better than whole words: 63% against 46%. */
const PIECE_LENGTH = 4;
/** A search reads this many entries at most, those of the rarest pieces first. */
const MAX_VISITS = 200_000;
/** Scripts in which a run of letters is a phrase, or in which one character is a syllable. */
const DENSE =
  "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Hang}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}";
const IN_WORD = "[\\p{L}\\p{M}\\p{N}]";
const RUN = new RegExp(
  `((?:(?=${IN_WORD})[${DENSE}]|\\p{Extended_Pictographic})+)|(?:(?![${DENSE}])${IN_WORD})+`,
  "gu",
);

/** A sparse vector of length 1 at most. */
export interface Pieces {
  ids: Int32Array;
  weights: Float32Array;
}

function countPieces(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (piece: string) => counts.set(piece, (counts.get(piece) ?? 0) + 1);
  for (const [run, dense] of text.normalize("NFKC").toLowerCase().matchAll(RUN)) {
    if (dense) {
      let before = "";
      for (const char of dense) {
        add(char);
        if (before) add(before + char);
        before = char;
      }
    } else {
      const word = `<${run}>`;
      for (let at = 0; at === 0 || at + PIECE_LENGTH <= word.length; at++)
        add(word.slice(at, at + PIECE_LENGTH));
    }
  }
  return counts;
}

export class WordIndex {
  readonly vectors: Pieces[] = [];
  readonly #ids = new Map<string, number>();
  /** By piece, how many texts have it. */
  readonly #textCounts: number[] = [];
  /** The entries of piece `id` start at `#starts[id]`. Each is a text that has the piece, and its weight there. */
  #starts = new Int32Array();
  #entryTexts = new Int32Array();
  #entryWeights = new Float32Array();
  /** All zeros between calls. */
  #scratch = new Float32Array();

  static *of(texts: readonly string[]): Work<WordIndex> {
    const index = new WordIndex();
    for (const text of texts) yield index.#add(text);
    yield* index.#invert();
    return index;
  }

  vectorOf(text: string): Pieces {
    const counts = countPieces(text);
    const all = {
      ids: Int32Array.from(counts.keys(), (piece) => this.#ids.get(piece) ?? -1),
      weights: Float32Array.from(counts.values()),
    };
    // Pieces that no text has count towards the length, and match nothing.
    this.#weigh(all);
    const places = [...all.ids.keys()].filter((at) => all.ids[at] >= 0);
    return {
      ids: Int32Array.from(places, (at) => all.ids[at]),
      weights: Float32Array.from(places, (at) => all.weights[at]),
    };
  }

  /** The cosine with each text. In a large index, the commonest pieces may be left out. */
  search({ ids, weights }: Pieces): Float32Array {
    const scores = new Float32Array(this.vectors.length);
    const [counts, texts, entryWeights] = [this.#textCounts, this.#entryTexts, this.#entryWeights];
    let visitsLeft = MAX_VISITS;
    for (const at of [...ids.keys()].sort((a, b) => counts[ids[a]] - counts[ids[b]])) {
      visitsLeft -= counts[ids[at]];
      if (visitsLeft < 0) break;
      const [weight, end] = [weights[at], this.#starts[ids[at] + 1]];
      for (let entry = this.#starts[ids[at]]; entry < end; entry++)
        scores[texts[entry]] += weight * entryWeights[entry];
    }
    return scores;
  }

  /** The exact cosine with each of some texts. */
  cosines(vector: Pieces, texts: readonly number[]): number[] {
    const dense = this.#scratch;
    for (let at = 0; at < vector.ids.length; at++) dense[vector.ids[at]] = vector.weights[at];
    const cosines = texts.map((text) => {
      const { ids, weights } = this.vectors[text];
      let sum = 0;
      for (let at = 0; at < ids.length; at++) sum += dense[ids[at]] * weights[at];
      return sum;
    });
    for (const id of vector.ids) dense[id] = 0;
    return cosines;
  }

  #add(text: string): void {
    const counts = countPieces(text);
    const ids = Int32Array.from(counts.keys(), (piece) => {
      const id = this.#ids.get(piece) ?? this.#textCounts.push(0) - 1;
      if (this.#textCounts[id]++ === 0) this.#ids.set(piece, id);
      return id;
    });
    this.vectors.push({ ids, weights: Float32Array.from(counts.values()) });
  }

  *#invert(): Work {
    const counts = this.#textCounts;
    this.#scratch = new Float32Array(counts.length);
    this.#starts = new Int32Array(counts.length + 1);
    for (const [id, count] of counts.entries()) this.#starts[id + 1] = this.#starts[id] + count;
    this.#entryTexts = new Int32Array(this.#starts[counts.length]);
    this.#entryWeights = new Float32Array(this.#entryTexts.length);
    const ends = this.#starts.slice();
    for (const [text, vector] of this.vectors.entries()) {
      this.#weigh(vector);
      vector.ids.forEach((id, at) => {
        this.#entryTexts[ends[id]] = text;
        this.#entryWeights[ends[id]++] = vector.weights[at];
      });
      yield;
    }
  }

  /** Turns counts into weights, in place. */
  #weigh({ ids, weights }: Pieces): void {
    let squares = 0;
    ids.forEach((id, at) => {
      const rarity = 1 + Math.log((1 + this.vectors.length) / (1 + (id < 0 ? 0 : this.#textCounts[id])));
      weights[at] = (1 + Math.log(weights[at])) * rarity;
      squares += weights[at] ** 2;
    });
    for (let at = 0; at < weights.length; at++) weights[at] /= Math.sqrt(squares);
  }
}
