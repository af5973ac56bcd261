/** Where the decoder drops a space from the start of the output, the first token may bring one that is not text. */

import { CONTROL_BASE, Lexeme } from "../grammar/lexemes/lexeme.ts";
import { frontOf } from "../grammar/terms/step.ts";
import type { Term, Terms } from "../grammar/terms/term.ts";

const SPACE = 0x20;

/** Matches the bytes that decode to a text of `root`. A text that starts with a space then needs two. */
export function beforeStrippedSpace(terms: Terms, root: Term): Term {
  const { lexemes, tails, nullable } = frontOf(terms, root);
  const unspaced = lexemes.map((lexeme, index) =>
    terms.seq(terms.lexeme(withoutSpace(lexeme)), tails[index]),
  );
  return terms.alt([...unspaced, nullable ? terms.empty : terms.never, terms.seq(terms.bytes(" "), root)]);
}

/** The lexeme's texts that are not empty and do not start with a space; null if there are none. */
function withoutSpace(lexeme: Lexeme): Lexeme | null {
  if (lexeme.low >= CONTROL_BASE || !(lexeme.accepting || lexeme.step(SPACE))) return lexeme;
  const next = (byte: number) => (byte === SPACE ? null : lexeme.step(byte));
  let shortest: string | undefined;
  if (!lexeme.accepting && lexeme.shortest.charCodeAt(0) !== SPACE) shortest = lexeme.shortest;
  else {
    for (let byte = lexeme.low; byte <= lexeme.high; byte++) {
      const rest = next(byte)?.shortest;
      if (rest !== undefined && rest.length + 1 < (shortest?.length ?? Infinity)) {
        shortest = String.fromCharCode(byte) + rest;
      }
    }
  }
  const text = shortest;
  return text === undefined
    ? null
    : new Lexeme(false, lexeme.low, lexeme.high, { next, shortest: () => text });
}
