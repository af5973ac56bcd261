/** Works out what a vocabulary can spell, so that a grammar offers nothing that could not be finished. */

import type { LoadedBundle } from "../bundle/payload.ts";
import { ROOT, type TokenTrie } from "../bundle/token-trie.ts";
import { ALL_CHARS, type CharSet, fromCodePoints, intersect, union } from "../grammar/chars/char-set.ts";
import type { Alphabet, ControlToken } from "../grammar/lexemes/alphabet.ts";
import { fromBytes, tailLength, utf8 } from "../grammar/lexemes/bytes.ts";

/** In a shortest completion, the character `FIRST_MARK + n` stands for the nth of `markedTokenIds`. */
export const FIRST_MARK = 256;

export interface Spellable extends Alphabet {
  readonly markedTokenIds: readonly number[];
}

export function spellableBy(bundle: LoadedBundle): Spellable {
  const controlTokens = new Map<string, ControlToken>();
  const markedTokenIds: number[] = [];
  for (const [id, name] of bundle.controlTokens) {
    const isStop = bundle.stopTokenIds.includes(id);
    const mark = FIRST_MARK + markedTokenIds.length;
    if (controlTokens.has(name) || name === "" || (mark > 0xffff && !isStop)) continue;
    controlTokens.set(name, { id, isStop, mark: isStop ? null : String.fromCharCode(mark) });
    if (!isStop) markedTokenIds.push(id);
  }
  const { trie } = bundle;
  const isToken = Array.from({ length: 256 }, (_, byte) => trie.isToken(trie.child(ROOT, byte)));
  const hasEveryTail = isToken.slice(0x80, 0xc0).every(Boolean);
  const bytewise = charsSpelledBytewise(isToken, hasEveryTail);
  const isComplete = hasEveryTail && isToken.slice(0xc2, 0xf5).every(Boolean);
  const chars = intersect(isComplete ? bytewise : union(bytewise, wholeCharTokens(trie)), ALL_CHARS);
  function findToken(token: number | string): string | undefined {
    if (typeof token === "number")
      return bundle.controlTokens.get(token) ?? textAt(trie, trie.nodeOf[token] ?? ROOT);
    let node = ROOT;
    const isPath = fromBytes(utf8(token)).every((byte) => {
      node = trie.child(node, byte);
      return node !== ROOT;
    });
    return controlTokens.has(token) || (isPath && trie.isToken(node)) ? token : undefined;
  }
  return {
    chars: String(chars) === String(ALL_CHARS) ? ALL_CHARS : chars,
    controlTokens,
    markedTokenIds,
    findToken,
  };
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Undefined unless the bytes that lead to the node are whole characters. */
function textAt(trie: TokenTrie, node: number): string | undefined {
  const bytes = trie.pathTo(node);
  const text = decoder.decode(fromBytes(bytes));
  return utf8(text) === bytes ? text : undefined;
}

/** The characters all of whose bytes are tokens: wherever a token leaves off in one, it can be finished. */
function charsSpelledBytewise(isToken: boolean[], hasEveryTail: boolean): CharSet {
  const set: number[] = [];
  function add(first: number, tailCount: number, lowest: number): void {
    const end = first + 64 ** tailCount;
    if (end <= lowest) return;
    if (tailCount === 0 || hasEveryTail) {
      const start = Math.max(first, lowest);
      if (set.at(-1) === start) set.pop();
      else set.push(start);
      set.push(end);
      return;
    }
    for (let bits = 0; bits < 64; bits++) {
      if (isToken[0x80 + bits]) add(first + bits * 64 ** (tailCount - 1), tailCount - 1, lowest);
    }
  }
  for (let lead = 0; lead <= 0xf4; lead++) {
    if (!isToken[lead]) continue;
    if (lead < 0x80) add(lead, 0, 0);
    else if (lead >= 0xf0) add((lead & 0x07) << 18, 3, 0x10000);
    else if (lead >= 0xe0) add((lead & 0x0f) << 12, 2, 0x800);
    else if (lead >= 0xc2) add((lead & 0x1f) << 6, 1, 0x80);
  }
  return set;
}

/** The characters that are tokens themselves, unless some token could stop part of the way through one. */
function wholeCharTokens(trie: TokenTrie): CharSet {
  const { byte, parent } = trie;
  const unfinishedLeads = new Set<number>();
  const whole: number[] = [];
  for (const id of trie.sortedIds) {
    const node = trie.nodeOf[id];
    if (byte[node] < 0x80) continue;
    let lead = node;
    let length = 1;
    for (; byte[lead] >> 6 === 2; length++) lead = parent[lead];
    if (length <= tailLength(byte[lead])) unfinishedLeads.add(byte[lead]);
    else if (lead !== ROOT && parent[lead] === ROOT) whole.push(node);
  }
  const codePoints: number[] = [];
  for (const node of whole) {
    const char = unfinishedLeads.has(trie.pathTo(node).charCodeAt(0)) ? undefined : textAt(trie, node);
    if (char) codePoints.push(char.codePointAt(0) as number);
  }
  return fromCodePoints(codePoints);
}
