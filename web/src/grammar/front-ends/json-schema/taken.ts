/** The keys or items that were already written, as a term that recognises each of them in every spelling. */

import type { CharState } from "../../chars/automaton.ts";
import { WordTrie } from "../../chars/word-trie.ts";
import { type ByteString, fromBytes } from "../../lexemes/bytes.ts";
import { Lexeme } from "../../lexemes/lexeme.ts";
import { firstUnused } from "../../terms/capture.ts";
import { frontOf, nextBytes, step, stepBytes } from "../../terms/step.ts";
import { shortest, type Term, type Terms } from "../../terms/term.ts";
import { ContainerTrie } from "./container-trie.ts";
import { decimal, plain } from "./decimal.ts";
import type { Syntax } from "./syntax.ts";

const decoder = new TextDecoder();

export const valueOfText = (text: ByteString): unknown => JSON.parse(decoder.decode(fromBytes(text)));

const withWord = (trie: WordTrie | undefined, word: string) => trie?.with(word) ?? new WordTrie([word]);

/** Persistent. Numbers in it must be lossless (see `NumberRange`), which leaves them few spellings. */
export class Taken {
  private recognizer: Term | undefined;

  private constructor(
    private readonly syntax: Syntax,
    private readonly strings?: WordTrie,
    private readonly unquoted?: WordTrie,
    private readonly containers?: ContainerTrie,
  ) {}

  static of(syntax: Syntax, strings: string[] = []): Taken {
    return new Taken(syntax, strings.length > 0 ? new WordTrie(strings) : undefined);
  }

  get term(): Term {
    const { terms, context } = this.syntax;
    const { strings, unquoted } = this;
    this.recognizer ??= terms.alt([
      terms.seq(terms.bytes('"'), terms.lexeme(strings ? context.pool.takenSpeller.lexeme(strings) : null)),
      terms.lexeme(unquoted ? unquotedLexeme(unquoted, false, false) : null),
      this.containers?.term ?? terms.never,
    ]);
    return this.recognizer;
  }

  has(text: ByteString): boolean {
    const { terms } = this.syntax;
    return frontOf(terms, stepBytes(terms, this.term, text)).nullable;
  }

  with(value: unknown): Taken {
    let { syntax, strings, unquoted, containers } = this;
    if (typeof value === "string") strings = withWord(strings, value);
    else if (typeof value === "object" && value)
      containers = (containers ?? new ContainerTrie(syntax)).with(value);
    else unquoted = withWord(unquoted, typeof value === "number" ? plain(decimal(value)) : String(value));
    return new Taken(syntax, strings, value === 0 ? withWord(unquoted, "-0") : unquoted, containers);
  }

  /** Up to `count` short texts of `term` whose values are neither taken nor equal. */
  fresh(term: Term, count: number): ByteString[] {
    const { terms } = this.syntax;
    const texts: ByteString[] = [];
    let taken: Taken = this;
    while (texts.length < count) {
      const found = firstUnused(terms, term, taken.term);
      if (found === null) break;
      for (const text of variations(terms, term, found)) {
        if (taken.has(text)) continue;
        if (texts.push(text) === count) break;
        taken = taken.with(valueOfText(text));
      }
    }
    return texts;
  }
}

/** A text of the term, then others as short that part from it at one byte. They cost far less than a search. */
function* variations(terms: Terms, start: Term, text: ByteString): Generator<ByteString> {
  yield text;
  let term = start;
  for (let offset = 0; offset < text.length; offset++) {
    for (const byte of nextBytes(terms, term)) {
      const other = text.slice(0, offset) + String.fromCharCode(byte) + shortest(step(terms, term, byte));
      if (other.length <= text.length) yield other;
    }
    term = step(terms, term, text.charCodeAt(offset));
  }
}

/** Tries share all but one path with the one before, and so do their lexemes. */
const unquotedLexemes = new WeakMap<CharState, Lexeme[]>();

/** The words of `state`, each also with zeros after its point. `equal` says that the text so far is one of those. */
function unquotedLexeme(state: CharState | undefined, inFraction: boolean, equal: boolean): Lexeme {
  const variants = (state && unquotedLexemes.get(state)) ?? [];
  const variant = 2 * Number(inFraction) + Number(equal);
  if (variants[variant]) return variants[variant];
  if (state) unquotedLexemes.set(state, variants);
  const next = (byte: number) => {
    const target = state?.edges().find(({ chars }) => chars[0] === byte)?.target;
    const isPadding = equal && byte === (inFraction ? 0x30 : 0x2e);
    if (!target && !isPadding) return null;
    return unquotedLexeme(target, inFraction || byte === 0x2e, isPadding || !!target?.accepting);
  };
  variants[variant] = new Lexeme(equal, 0x2d, 0x7a, { next, shortest: () => state?.shortest() ?? "" });
  return variants[variant];
}
