/** The nodes of literal text and of single tokens, which both the parser and the macros write. */

import type { Context } from "../context.ts";
import { splitAtControls, tokenTerm, tokenText } from "../delimiters.ts";
import type { Scanner } from "./scanner.ts";
import { alt, type Node, term, text } from "./syntax.ts";

export function literal(context: Context, written: string): Node {
  const pieces = splitAtControls(context, written).map((piece, index) =>
    index % 2 ? term(context.control(piece, true)) : text(context.pool.text.exprs.literal(piece)),
  );
  return pieces.length === 1 ? pieces[0] : { kind: "seq", parts: pieces };
}

/** `offset` is where the grammar names them. */
export function tokenTexts(scanner: Scanner, tokens: (number | string)[], offset: number): string[] {
  const fail = (problem: string) => scanner.fail(problem, offset, "unknown-token");
  return tokens.map((token) => tokenText(scanner.context, token, fail));
}

export function anyToken(context: Context, texts: string[]): Node {
  return alt(texts.map((name) => term(tokenTerm(context, name))));
}
