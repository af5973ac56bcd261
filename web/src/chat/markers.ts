/** The terms of a template's fixed texts, and of the free text between them. */

import type { CharExpr } from "../grammar/chars/char-expr.ts";
import { regexToExpr } from "../grammar/chars/regex.ts";
import type { Context } from "../grammar/front-ends/context.ts";
import { splitAtControls } from "../grammar/front-ends/delimiters.ts";
import type { Term } from "../grammar/terms/term.ts";

/** Exactly this text, with each control token in it as that token, as in training. A stop token does not stop here. */
export function marker(context: Context, text: string): Term {
  const parts = splitAtControls(context, text).map((piece, index) => {
    const token = index % 2 ? context.pool.alphabet.controlTokens.get(piece) : undefined;
    if (token?.isStop) context.markerStops.add(token.id);
    return token ? context.control(piece, token.isStop) : context.literal(piece);
  });
  return context.terms.seqOf(parts);
}

/** The plain texts that the whole pattern matches. */
export function textExpr(context: Context, source: string): CharExpr {
  return regexToExpr(context.pool.text.exprs, { source, anchored: true, path: "" });
}

export const pattern = (context: Context, source: string): Term => context.text(textExpr(context, source));

export const optional = ({ terms }: Context, term: Term): Term => terms.alt([terms.empty, term]);
