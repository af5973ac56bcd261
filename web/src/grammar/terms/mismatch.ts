/** Reads a whole decoded text with a term, where a control token appears as its name. */

import type { Mismatch } from "../../types.ts";
import type { Alphabet } from "../lexemes/alphabet.ts";
import { isWellFormed, utf8 } from "../lexemes/bytes.ts";
import { CONTROL_BASE } from "../lexemes/lexeme.ts";
import { merge } from "./merge.ts";
import { frontOf, nextBytes, step, stepBytes } from "./step.ts";
import type { Term, Terms } from "./term.ts";

/** This much text may take as much work as one token. */
const STRETCH = 4096;

/** True is final. False may only mean that the text needs a control token. */
export function matchesAsText(terms: Terms, root: Term, text: string): boolean {
  const bytes = utf8(text);
  let state = isWellFormed(text) ? root : terms.never;
  for (let offset = 0; offset < bytes.length; offset += STRETCH) {
    terms.work.renew();
    state = stepBytes(terms, state, bytes.slice(offset, offset + STRETCH));
  }
  return frontOf(terms, state).nullable;
}

export function findMismatch(terms: Terms, root: Term, text: string, alphabet: Alphabet): Mismatch | null {
  let names: Map<number, string> | undefined;
  /** By index: the states that control tokens, read from further back, lead to. */
  const arrivals = new Map<number, Term[]>();
  let furthest = { index: 0, state: root };
  let state = root;
  for (let index = 0; state !== terms.never || arrivals.size > 0; ) {
    if (index % STRETCH < 2) terms.work.renew();
    state = merge(terms, [state, ...(arrivals.get(index) ?? [])]);
    arrivals.delete(index);
    if (state !== terms.never) furthest = { index, state };
    if (index === text.length) break;
    for (const { low } of frontOf(terms, state).lexemes) {
      if (low < CONTROL_BASE) continue;
      names ??= new Map(Array.from(alphabet.controlTokens, ([name, { id }]) => [CONTROL_BASE + id, name]));
      const name = names.get(low) as string;
      const end = index + name.length;
      if (text.startsWith(name, index))
        arrivals.set(end, [...(arrivals.get(end) ?? []), step(terms, state, low)]);
    }
    const char = String.fromCodePoint(text.codePointAt(index) as number);
    state = isWellFormed(char) ? stepBytes(terms, state, utf8(char)) : terms.never;
    index += char.length;
  }
  const canEnd = frontOf(terms, furthest.state).nullable;
  if (canEnd && furthest.index === text.length) return null;
  const bytes = nextBytes(terms, furthest.state);
  return {
    index: furthest.index,
    expected: bytes.filter((byte) => byte < 0x80).map((byte) => String.fromCharCode(byte)),
    expectsNonAscii: bytes.some((byte) => byte >= 0x80),
    canEnd,
  };
}
