/** Sorts characters into 30 groups and notes which each token and subtree holds, so that walks can skip them. */

import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import {
  type CharSet,
  charRange,
  has,
  intersect,
  NON_ASCII_SPACES,
  subtract,
} from "../grammar/chars/char-set.ts";
import { tailLength } from "../grammar/lexemes/bytes.ts";
import { LOWEST_WITH_TAIL } from "../grammar/lexemes/speller.ts";
import { setBits } from "./token-set.ts";

// No more than 30 groups: a set of them is then a small integer, which Chromium need not box.
const PUNCTUATION = "- _ . , : / @ + = # % ' () <> [] {} !$&* ;? ~ ^`|\x7f".split(" ");
const [DIGIT, SPACE, BACKSLASH, NON_ASCII] = [4, 8, 32, 64];
export const LOWER = 1;
export const UPPER = 2;
export const CONTROL = 16;
export const QUOTE = 128;
/** Marks a token that holds part of a character, one that cannot be spelled, or one of `NON_ASCII_SPACES`. */
export const IRREGULAR = 256;
/** An upper-case letter that starts a word is in this group instead of `UPPER`. */
export const CAPITAL = 512;
/** The groups that stand for themselves in a JSON string. */
export const PLAIN = ~(CONTROL | BACKSLASH | QUOTE | IRREGULAR);

export const GROUP_OF_BYTE = new Int32Array(256)
  .fill(CONTROL, 0, 0x20)
  .fill(SPACE, 0x20, 0x21)
  .fill(QUOTE, 0x22, 0x23)
  .fill(DIGIT, 0x30, 0x3a)
  .fill(UPPER, 0x41, 0x5b)
  .fill(BACKSLASH, 0x5c, 0x5d)
  .fill(LOWER, 0x61, 0x7b)
  .fill(NON_ASCII, 0x80);
PUNCTUATION.forEach((chars, index) => {
  for (const char of chars) GROUP_OF_BYTE[char.charCodeAt(0)] = 1024 << index;
});

export function groupsOfBytes(low: number, high: number): number {
  let groups = high >= 0x80 && low <= 0xff ? NON_ASCII : 0;
  for (let byte = low; byte <= high && byte < 0x80; byte++) groups |= GROUP_OF_BYTE[byte];
  return groups;
}

/** The tokens of at most `maxChars` characters, all in `groups`. A leading space counts toward neither. */
export interface TokenFamily {
  readonly groups: number;
  readonly maxChars: number;
}

const NODES_PER_STEP = 30_000;
const MAX_CACHED_SETS = 64;
/** Lengths are stored in a byte, so this one means "or more". */
const MAX_CHAR_COUNT = 255;

export class TokenGroups {
  /** By node: the groups, and the most characters, in any token of its subtree. */
  readonly subtreeGroups: Int32Array;
  readonly subtreeChars: Uint8Array;
  /** In characters. */
  longestToken = 0;
  /** The tokens that start with a space. */
  private readonly spaced: Int32Array;
  /** By token id. An id with no text is `IRREGULAR`. */
  private readonly tokenGroups: Int32Array;
  private readonly tokenChars: Int32Array;
  private readonly regularNonAscii: CharSet;
  private readonly byGroups = new Map<number, Int32Array>();
  private readonly byCharCount = new Map<number, Int32Array>();
  private readonly touchedBySet = new WeakMap<CharSet, number>();
  /** Fills the tables, in short steps. They may be read once it has ended. */
  readonly building: Generator<void>;

  constructor(
    private readonly trie: TokenTrie,
    private readonly spellable: CharSet,
    private readonly wordCount: number,
  ) {
    // `.` and `\S` leave out spaces. Setting them apart lets both cover the rest of `NON_ASCII`.
    this.regularNonAscii = subtract(intersect(spellable, charRange(0x80, 0x10ffff)), NON_ASCII_SPACES);
    this.subtreeGroups = new Int32Array(trie.nodeCount);
    this.subtreeChars = new Uint8Array(trie.nodeCount);
    this.tokenGroups = new Int32Array(wordCount * 32).fill(IRREGULAR);
    this.tokenChars = new Int32Array(wordCount * 32);
    this.spaced = new Int32Array(wordCount);
    const space = trie.child(ROOT, 0x20);
    const end = space === ROOT ? 0 : trie.firstToken[trie.subtreeEnd[space]];
    setBits(this.spaced, trie.sortedIds.subarray(trie.firstToken[space], end));
    this.building = this.describeTrie();
  }

  /** The groups that have a member in the set. */
  touchedBy(chars: CharSet): number {
    let groups = this.touchedBySet.get(chars);
    if (groups === undefined) {
      groups = intersect(chars, this.regularNonAscii).length > 0 ? NON_ASCII : 0;
      const usable = intersect(chars, this.spellable);
      for (let index = 0; usable[index] < 0x80; index += 2) {
        groups |= groupsOfBytes(usable[index], Math.min(usable[index + 1] - 1, 0x7f));
      }
      this.touchedBySet.set(chars, groups);
    }
    return groups;
  }

  /** A new bitset: `unspaced` less the tokens that start with a space, and those of `spaced` that do. */
  tokensOf(unspaced: TokenFamily | null, spaced: TokenFamily | null): Int32Array {
    const bits = new Int32Array(this.wordCount);
    if (unspaced) this.#addFamily(bits, unspaced, -1);
    if (spaced) this.#addFamily(bits, spaced, 0);
    return bits;
  }

  #addFamily(bits: Int32Array, { groups, maxChars }: TokenFamily, flip: number): void {
    const { byGroups, byCharCount } = this;
    if (byGroups.size >= MAX_CACHED_SETS) byGroups.clear();
    const fitting = byGroups.get(groups) ?? selectTokens(this.tokenGroups, ~groups, 0);
    byGroups.set(groups, fitting);
    const short =
      maxChars === Infinity
        ? fitting
        : (byCharCount.get(maxChars) ?? selectTokens(this.tokenChars, 0xff, maxChars));
    if (short !== fitting) byCharCount.set(maxChars, short);
    addCommon(bits, fitting, short, this.spaced, flip);
  }

  private *describeTrie(): Generator<void> {
    const { trie } = this;
    const groupOf = GROUP_OF_BYTE.map((group, code) =>
      code < 0x80 && !has(this.spellable, code) ? group | IRREGULAR : group,
    );
    const unfinished = new Int32Array(trie.nodeCount);
    // High bytes go first. They take every branch, so the loops are not compiled a second time on meeting one.
    for (let code = 0xff; code >= 0; code--) {
      const first = trie.child(ROOT, code);
      if (first === ROOT) continue;
      for (let from = first, end = trie.subtreeEnd[first]; from < end; from += NODES_PER_STEP) {
        this.#describePaths(from, Math.min(from + NODES_PER_STEP, end), groupOf, unfinished);
        yield;
      }
      this.#gatherSubtrees(first);
      this.longestToken = Math.max(this.longestToken, this.subtreeChars[first]);
    }
  }

  /**
   * Leaves in each node from `from` up to `end` the groups and length of the path to it. `unfinished` gets the bits of a
   * character that the path leaves unfinished, then its length and how many bytes it lacks, two bits each.
   */
  #describePaths(from: number, end: number, groupOf: Int32Array, unfinished: Int32Array): void {
    const { byte, parent, firstToken, sortedIds } = this.trie;
    const { subtreeGroups: groups, subtreeChars: chars, tokenGroups, tokenChars, regularNonAscii } = this;
    const leadingSpace = this.trie.child(ROOT, 0x20);
    for (let node = from; node < end; node++) {
      const code = byte[node];
      const before = unfinished[parent[node]];
      let pathGroups = groups[parent[node]] | groupOf[code];
      let charCount = chars[parent[node]];
      if (before === 0) {
        const counts = Number(node !== leadingSpace);
        pathGroups &= -counts | IRREGULAR;
        if (charCount === 0 && pathGroups & UPPER) pathGroups ^= UPPER | CAPITAL;
        charCount = Math.min(charCount + counts, MAX_CHAR_COUNT);
        if (code >= 0xc2 && code <= 0xf4) {
          const tail = tailLength(code);
          unfinished[node] = ((code & (0x3f >> tail)) << 4) | (tail << 2) | tail;
        } else if (code >= 0x80) pathGroups |= IRREGULAR;
      } else {
        const bits = ((before >> 4) << 6) | (code & 0x3f);
        if (code >> 6 !== 2) pathGroups |= IRREGULAR;
        else if ((before & 3) > 1) unfinished[node] = (bits << 4) | ((before & 15) - 1);
        else if (bits < LOWEST_WITH_TAIL[(before >> 2) & 3] || !has(regularNonAscii, bits))
          pathGroups |= IRREGULAR;
      }
      pathGroups |= (charCount + 1) & IRREGULAR; // set only at `MAX_CHAR_COUNT`
      groups[node] = pathGroups;
      chars[node] = charCount;
      for (let index = firstToken[node]; index < firstToken[node + 1]; index++) {
        tokenGroups[sortedIds[index]] = unfinished[node] === 0 ? pathGroups : pathGroups | IRREGULAR;
        tokenChars[sortedIds[index]] = charCount;
      }
    }
  }

  #gatherSubtrees(first: number): void {
    const { parent, firstToken, sortedIds, subtreeEnd } = this.trie;
    const { subtreeGroups: groups, subtreeChars: chars, tokenGroups } = this;
    for (let node = subtreeEnd[first] - 1; node >= first; node--) {
      if (firstToken[node] < firstToken[node + 1]) groups[node] |= tokenGroups[sortedIds[firstToken[node]]];
      if (node === first) break;
      groups[parent[node]] |= groups[node];
      chars[parent[node]] = Math.max(chars[parent[node]], chars[node]);
    }
  }
}

/** The tokens whose value, under `mask`, is at most `most`. */
function selectTokens(values: Int32Array, mask: number, most: number): Int32Array {
  const bits = new Int32Array(values.length >> 5);
  const halves = new Uint16Array(bits.buffer);
  for (let half = 0; half < halves.length; half++)
    halves[half] = selectSixteen(values, half << 4, mask, most);
  return bits;
}

// A function of its own, so that it is compiled within the first few calls.
function selectSixteen(values: Int32Array, first: number, mask: number, most: number): number {
  let refused = 0;
  for (let bit = 0; bit < 16; bit++) refused |= ((most - (values[first + bit] & mask)) >> 30) & (1 << bit);
  return ~refused;
}

function addCommon(bits: Int32Array, a: Int32Array, b: Int32Array, c: Int32Array, flipC: number): void {
  for (let word = 0; word < bits.length; word++) bits[word] |= a[word] & b[word] & (c[word] ^ flipC);
}
