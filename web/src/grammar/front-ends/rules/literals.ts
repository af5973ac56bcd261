/** The nodes of literal text and of single tokens, for EBNF, its macros and Lark. */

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

/** `<name>`, `<[7]>` and `<[7,10-12]>`, as the texts of those tokens. */
export function tokens(scanner: Scanner): string[] {
  const { offset } = scanner;
  const [name, list] =
    scanner.take(/<\[([\d,-]+)\]>|<[^>\n]*>/y) ?? scanner.expected("a token, as in <think>");
  if (!list) return tokenTexts(scanner, [name], offset);
  const ids: number[] = [];
  for (const range of list.split(",")) {
    const [, first, last = first] = /^(\d{1,7})(?:-(\d{1,7}))?$/.exec(range) ?? [];
    if (!(Number(first) <= Number(last))) scanner.fail("write token ids as in <[7,10-12]>.", offset);
    for (let id = Number(first); id <= Number(last); id++) {
      ids.push(id);
      scanner.grow();
    }
  }
  return tokenTexts(scanner, ids, offset);
}
