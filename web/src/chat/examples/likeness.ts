/** How alike texts are, from 0 to 1: by their words, and also by their meaning if the app gave `embed`. */

import { inSlices } from "../../bundle/slices.ts";
import { dot, type Embedder } from "./embedder.ts";
import { Sketches } from "./sketches.ts";
import { type Pieces, WordIndex } from "./word-index.ts";

/** Beside an embedding. With this share, labels were right one or two times in 100 more often than with none. */
const WORDS_SHARE = 0.3;
/** These bound an index's memory. Of a longer text, the start and the end are read. */
const MAX_TEXT_LENGTH = 4000;
const MAX_TOTAL_LENGTH = 4_000_000;
/** Comparing 10,000 meanings in full takes 5 ms or more. So only this many are, or this many for each that is wanted. */
const [SHORTLIST_COUNT, SHORTLIST_PER_WANTED] = [500, 8];

/** A text, as it is compared. */
export interface Point {
  words: Pieces;
  meaning?: Float32Array;
}

export class Likeness {
  private constructor(
    private readonly words: WordIndex,
    private readonly maxLength: number,
    private readonly embedder?: Embedder,
    private readonly meanings?: Float32Array[],
    private readonly sketches?: Sketches,
  ) {}

  static async of(texts: readonly string[], embedder?: Embedder): Promise<Likeness> {
    const total = texts.reduce((sum, text) => sum + Math.min(text.length, MAX_TEXT_LENGTH), 0);
    const maxLength = total > MAX_TOTAL_LENGTH ? MAX_TOTAL_LENGTH / texts.length : MAX_TEXT_LENGTH;
    const read = texts.map((text) => clipped(text, maxLength));
    const words = await inSlices(WordIndex.of(read));
    const meanings = await embedder?.vectorsOf(read);
    const sketches =
      meanings && meanings.length > SHORTLIST_COUNT ? await inSlices(Sketches.of(meanings)) : undefined;
    return new Likeness(words, maxLength, embedder, meanings, sketches);
  }

  async pointOf(text: string): Promise<Point> {
    const read = clipped(text, this.maxLength);
    return { words: this.words.vectorOf(read), meaning: (await this.embedder?.vectorsOf([read]))?.[0] };
  }

  pointAt(index: number): Point {
    return { words: this.words.vectors[index], meaning: this.meanings?.[index] };
  }

  /** The indices of the texts that are most like the point, the nearest first. None has nothing in common with it. */
  nearest({ words, meaning }: Point, count: number): number[] {
    const scores = this.words.search(words);
    if (!meaning) return highest(scores, count);
    const shortlist = this.sketches?.near(meaning, Math.max(SHORTLIST_COUNT, SHORTLIST_PER_WANTED * count));
    const mixed = new Float32Array(scores.length);
    for (const index of shortlist?.concat(highest(scores, count)) ?? scores.keys())
      mixed[index] = this.#mixed(scores[index], meaning, index);
    return highest(mixed, count);
  }

  between({ words, meaning }: Point, indices: readonly number[]): number[] {
    return this.words.cosines(words, indices).map((cosine, at) => this.#mixed(cosine, meaning, indices[at]));
  }

  #mixed(byWords: number, meaning: Float32Array | undefined, index: number): number {
    if (!meaning || !this.meanings) return byWords;
    return WORDS_SHARE * byWords + (1 - WORDS_SHARE) * dot(meaning, this.meanings[index]);
  }
}

/** The indices of the highest scores above 0, the highest first. */
function highest(scores: Float32Array, count: number): number[] {
  const best: number[] = [];
  for (let index = 0; index < scores.length; index++) {
    if (scores[index] <= (best.length < count ? 0 : scores[best[count - 1]])) continue;
    let place = Math.min(best.length, count - 1);
    for (; place > 0 && scores[best[place - 1]] < scores[index]; place--) best[place] = best[place - 1];
    best[place] = index;
  }
  return best;
}

function clipped(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const quarter = Math.floor(maxLength / 4);
  // A cut may fall inside a character, which tokenizers refuse.
  return `${text.slice(0, 3 * quarter)} ${text.slice(-quarter)}`.replace(/\p{Surrogate}/gu, "");
}
