/** What a GPU needs to fill the lexeme cache: a grammar's wide text states, and their automata as tables. */

import { WebConstrainError } from "../errors.ts";
import type { CharState } from "../grammar/chars/automaton.ts";
import { type CharSet, has } from "../grammar/chars/char-set.ts";
import { WordTrie } from "../grammar/chars/word-trie.ts";
import { fromBytes } from "../grammar/lexemes/bytes.ts";
import type { Speller } from "../grammar/lexemes/speller.ts";
import type { Bundle } from "../types.ts";
import { type BundleTables, tablesOf } from "./bundle-tables.ts";
import type { CompiledGrammar } from "./grammar.ts";
import type { LexemeEntry } from "./lexeme-cache.ts";
import { LOWER, PLAIN, UPPER } from "./token-groups.ts";
import { holds, setBit } from "./token-set.ts";

/** The targets of a transition that leads nowhere, and of one to a state that the table had no room for. */
export const DEAD = 0xffff;
export const UNKNOWN = 0xfffe;

const PLAIN_TOKENS = { groups: PLAIN, maxChars: Infinity };
const MAX_STATES_PER_LEXEME = 512;
const MAX_STATES_PER_GRAMMAR = 2048;

export interface CharTable {
  /** Range r runs from code point `rangeStarts[r]` to the next start, and is of class `rangeClasses[r]`. */
  readonly rangeStarts: Uint32Array;
  readonly rangeClasses: Uint32Array;
  readonly classCount: number;
  readonly stateCount: number;
  /** By `state * classCount + class`. */
  readonly transitions: Uint16Array;
}

export interface WideLexeme {
  readonly table: CharTable;
  /** The states that are wide and not yet cached, nearest to the start first. */
  readonly states: readonly number[];
  /** Caches a state. `bits` has the plain tokens that stay alive from it, and is copied. */
  fill(state: number, bits: Int32Array | Uint32Array): void;
  /** The slow twin of the kernel: those same bits. */
  classifyOnCpu(state: number): Int32Array;
}

/** The tokens that are whole characters and need no escape in JSON, as a bitset. The CPU walks the others. */
export function plainTokens(bundle: Bundle): Int32Array {
  return tablesOf(bundle).lexemes.index.tokensOf(PLAIN_TOKENS, PLAIN_TOKENS);
}

export function wideLexemes(grammar: CompiledGrammar): WideLexeme[] {
  const { context, masks } = grammar.program;
  const { stringSpeller, textSpeller } = context.pool;
  const lexemes: WideLexeme[] = [];
  let room = MAX_STATES_PER_GRAMMAR;
  for (const [start, { quoted }] of context.textStarts) {
    if (room <= 0 || start instanceof WordTrie) continue;
    const states = reachable(start, Math.min(room, MAX_STATES_PER_LEXEME), masks.tables);
    room -= states.length;
    const lexeme = describe(states, quoted ? stringSpeller : textSpeller, masks.tables);
    if (lexeme) lexemes.push(lexeme);
  }
  return lexemes;
}

export interface WideLookups {
  /** A mask had to walk a wide state. */
  onWalked(ms: number): void;
  /** A mask used a state from the GPU for the first time. */
  onSaved(): void;
}

/** A bundle has one watcher at most. */
export function watchWideLookups(bundle: Bundle, watcher: WideLookups): void {
  const tables = tablesOf(bundle);
  const used = new WeakSet<LexemeEntry>();
  tables.lexemes.onLookup = (entry, walkMs) => {
    const state = entry.lexeme.text?.state;
    if (walkMs !== undefined && state && isWide(state, tables)) watcher.onWalked(walkMs);
    else if (entry.isFromGpu && !used.has(entry)) {
      used.add(entry);
      watcher.onSaved();
    }
  };
}

/** No token can tell a state from its stand-in, and it is the stand-in that the matcher looks up. */
function standInOf(state: CharState, { trie }: BundleTables): CharState {
  return state.standInWithin?.(trie.maxTokenLength + 1) ?? state;
}

/** Breadth first. A state too costly to expand ends the search: decoding reports that, if it ever gets there. */
function reachable(start: CharState, limit: number, tables: BundleTables): CharState[] {
  const found = new Set([standInOf(start, tables)]);
  const expanded: CharState[] = [];
  try {
    for (const state of found) {
      if (expanded.length === limit) break;
      for (const { target } of state.edges()) found.add(standInOf(target, tables));
      expanded.push(state);
    }
  } catch (error) {
    if (!(error instanceof WebConstrainError)) throw error;
  }
  return expanded;
}

function describe(states: CharState[], speller: Speller, tables: BundleTables): WideLexeme | null {
  const { lexemes: cache, trie, bundle, wordCount } = tables;
  const wanted = states.flatMap((state, index) =>
    isWide(state, tables) && !cache.has(speller.lexeme(state)) ? [index] : [],
  );
  if (wanted.length === 0) return null;
  // The verdicts cover every plain token, and all that they end in is in the table.
  const shortcut = { ...PLAIN_TOKENS, isExact: true, states };
  return {
    table: tabulate(states, tables),
    states: wanted,
    fill(state, bits) {
      const lexeme = speller.lexeme(states[state]);
      if (!cache.has(lexeme))
        cache.classify(lexeme, [shortcut, shortcut], Int32Array.from(bits.subarray(0, wordCount)), true);
    },
    classifyOnCpu(state) {
      const plain = plainTokens(bundle);
      const bits = new Int32Array(wordCount);
      const start = speller.lexeme(states[state]);
      for (const id of trie.sortedIds) {
        if (!holds(plain, id)) continue;
        const bytes = fromBytes(trie.pathTo(trie.nodeOf[id]));
        if (bytes.reduce<typeof start | null>((at, byte) => at?.step(byte) ?? null, start)) setBit(bits, id);
      }
      return bits;
    },
  };
}

function isWide(state: CharState, { lexemes }: BundleTables): boolean {
  return state
    .edges()
    .some(({ chars }) => size(chars) >= 20 && lexemes.index.touchedBy(chars) & (LOWER | UPPER));
}

function size(chars: CharSet): number {
  return chars.reduce((sum, boundary, index) => sum + (index % 2 ? boundary : -boundary), 0);
}

function tabulate(states: CharState[], tables: BundleTables): CharTable {
  const sets = [...new Set(states.flatMap((state) => state.edges().map((edge) => edge.chars)))];
  const rangeStarts = Uint32Array.from(new Set([0, ...sets.flat()])).sort();
  // Ranges that no set tells apart are one class.
  const classOf = new Map<string, number>();
  const classesOfSet = new Map(sets.map((chars) => [chars, [] as number[]]));
  const rangeClasses = rangeStarts.map((codePoint) => {
    const members = sets.map((chars) => Number(has(chars, codePoint)));
    const signature = members.join("");
    if (!classOf.has(signature)) {
      for (const [index, chars] of sets.entries())
        if (members[index]) classesOfSet.get(chars)?.push(classOf.size);
      classOf.set(signature, classOf.size);
    }
    return classOf.get(signature) as number;
  });
  const classCount = classOf.size;
  const numbers = new Map(states.map((state, index) => [state, index]));
  const transitions = new Uint16Array(states.length * classCount).fill(DEAD);
  for (const [index, state] of states.entries()) {
    for (const { chars, target } of state.edges()) {
      for (const charClass of classesOfSet.get(chars) ?? []) {
        transitions[index * classCount + charClass] = numbers.get(standInOf(target, tables)) ?? UNKNOWN;
      }
    }
  }
  return { rangeStarts, rangeClasses, classCount, stateCount: states.length, transitions };
}
