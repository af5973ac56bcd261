/**
 * Packs lexeme states and their automata into the one buffer that classify.wgsl reads. In 32-bit words:
 *
 *   row count, words per bitset
 *   per row:    offset of its table, state       (offsets count from the first row)
 *   per table:  class count, range count, the class of each ASCII character,
 *               range starts, range classes, transitions at two to a word
 */

import type { CharTable, WideLexeme } from "../matcher/wide-lexemes.ts";

export interface Batch {
  rows: { lexeme: WideLexeme; state: number }[];
  words: Uint32Array<ArrayBuffer>;
}

export interface BatchLimits {
  /** Words in one bitset of the vocabulary. */
  wordCount: number;
  maxRows: number;
  maxTableWords: number;
}

const HEADER_WORDS = 2;
const ROW_WORDS = 2;
const ASCII_COUNT = 128;

/**
 * Takes as many states as the limits allow. The lexemes take turns, each with its states nearest to the start
 * first, since those are the likeliest to be met. The matcher walks the rest when it meets them.
 */
export function packBatch(lexemes: readonly WideLexeme[], limits: BatchLimits): Batch {
  const tableOffsets = new Map<WideLexeme, number>();
  let tableWords = 0;
  for (const lexeme of lexemes) {
    const size = packedSize(lexeme.table);
    if (tableWords + size > limits.maxTableWords) continue;
    tableOffsets.set(lexeme, tableWords);
    tableWords += size;
  }
  const rows = [...tableOffsets.keys()]
    .flatMap((lexeme) => lexeme.states.map((state, turn) => ({ lexeme, state, turn })))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, limits.maxRows);

  const firstTable = rows.length * ROW_WORDS;
  const words = new Uint32Array(HEADER_WORDS + firstTable + tableWords);
  words.set([rows.length, limits.wordCount]);
  const body = words.subarray(HEADER_WORDS);
  rows.forEach(({ lexeme, state }, row) => {
    body.set([firstTable + (tableOffsets.get(lexeme) as number), state], row * ROW_WORDS);
  });
  for (const [{ table }, offset] of tableOffsets) writeTable(table, body.subarray(firstTable + offset));
  return { rows, words };
}

function packedSize({ rangeStarts, stateCount, classCount }: CharTable): number {
  return 2 + ASCII_COUNT + 2 * rangeStarts.length + Math.ceil((stateCount * classCount) / 2);
}

function writeTable(table: CharTable, words: Uint32Array): void {
  const { rangeStarts, rangeClasses, stateCount, classCount, transitions } = table;
  const rangeCount = rangeStarts.length;
  words.set([classCount, rangeCount]);
  const ascii = words.subarray(2, 2 + ASCII_COUNT);
  for (let range = 0; rangeStarts[range] < ASCII_COUNT; range++) {
    ascii.fill(rangeClasses[range], rangeStarts[range]);
  }
  const ranges = words.subarray(2 + ASCII_COUNT);
  ranges.set(rangeStarts);
  ranges.set(rangeClasses, rangeCount);
  const cells = new Uint16Array(words.buffer, ranges.byteOffset + 8 * rangeCount, stateCount * classCount);
  cells.set(transitions.subarray(0, cells.length));
}
