/** Literals that may spell control tokens, and the free text between them. Tags and EBNF share both. */

import type { CharExpr } from "../chars/char-expr.ts";
import type { Alphabet } from "../lexemes/alphabet.ts";
import type { Term } from "../terms/term.ts";
import type { Context } from "./context.ts";

/** The lengths of control tokens' names, longest first, by first character. */
const nameLengths = new WeakMap<Alphabet, Map<string, number[]>>();

function lengthsByInitial(alphabet: Alphabet): Map<string, number[]> {
  let byInitial = nameLengths.get(alphabet);
  if (!byInitial) {
    byInitial = new Map();
    for (const name of alphabet.controlTokens.keys()) {
      const lengths = byInitial.get(name[0]) ?? [];
      if (!lengths.includes(name.length))
        byInitial.set(
          name[0],
          [...lengths, name.length].sort((a, b) => b - a),
        );
    }
    nameLengths.set(alphabet, byInitial);
  }
  return byInitial;
}

/** Plain text at even indices, and the names of control tokens at odd ones. */
export function splitAtControls({ pool: { alphabet } }: Context, text: string): string[] {
  const byInitial = lengthsByInitial(alphabet);
  const pieces: string[] = [];
  let start = 0;
  for (let offset = 0; offset < text.length; offset++) {
    const name = byInitial
      .get(text[offset])
      ?.map((length) => text.slice(offset, offset + length))
      .find((candidate) => alphabet.controlTokens.has(candidate));
    if (!name) continue;
    pieces.push(text.slice(start, offset), name);
    start = offset + name.length;
    offset = start - 1;
  }
  return [...pieces, text.slice(start)];
}

/** Exactly this text. Where it spells a control token, that token will do too. */
export function delimiter(context: Context, text: string): Term {
  return context.terms.seqOf(
    splitAtControls(context, text).map((piece, index) =>
      index % 2 ? context.control(piece, true) : context.literal(piece),
    ),
  );
}

/** The text or control name of a token that is given by id or by text. */
export function tokenText(
  context: Context,
  token: number | string,
  fail: (problem: string) => never,
): string {
  const { findToken } = context.pool.alphabet;
  // `check` has no vocabulary, so any token may exist.
  const text = findToken ? findToken(token) : typeof token === "string" ? token : `<[${token}]>`;
  return (
    text ||
    fail(
      `the vocabulary has no token ${JSON.stringify(token)} of whole characters. Check that it belongs to this model, or write it as plain text.`,
    )
  );
}

/** A control token as itself; a stop token also as text, where it cannot stop. Any other stands for its text. */
export function tokenTerm(context: Context, text: string): Term {
  const control = context.pool.alphabet.controlTokens.get(text);
  return control ? context.control(text, control.isStop) : context.literal(text);
}

/**
 * Text that holds none of `markers`. Given `next`, the marker that follows it, the text also starts no marker
 * that `next` would finish: a reader who splits at the first marker then splits where the grammar did.
 */
export function freeText(
  context: Context,
  markers: readonly string[],
  exprs = context.pool.text.exprs,
): (next?: string) => CharExpr {
  const held = exprs.or(
    markers.filter(Boolean).map((marker) => exprs.seq(exprs.literal(marker), exprs.anyText)),
  );
  return (next = "") => {
    const started: CharExpr[] = [];
    for (const marker of markers) {
      context.pool.work.spend(marker.length);
      for (let cut = Math.max(marker.length - next.length, 1); cut < marker.length; cut++) {
        if (next.startsWith(marker.slice(cut))) started.push(exprs.literal(marker.slice(0, cut)));
      }
    }
    return exprs.not(exprs.seq(exprs.anyText, started.length > 0 ? exprs.or([held, ...started]) : held));
  };
}
