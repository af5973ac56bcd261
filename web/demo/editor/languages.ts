/** Syntax colouring for each kind of constraint. */

import { json } from "@codemirror/lang-json";
import { StreamLanguage } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import type { Kind } from "../workspace/work.ts";

/** A language whose tokens are the first of `rules` to match, by highlight tag. */
function fromRules(rules: Record<string, RegExp>): Extension {
  return StreamLanguage.define({
    token(stream) {
      const tag = Object.keys(rules).find((name) => stream.match(rules[name]));
      if (!tag) stream.next();
      return tag ?? null;
    },
  });
}

export const LANGUAGES: Record<Kind, Extension> = {
  schema: json(),
  tools: json(),
  regex: fromRules({
    string: /^\[(?:\\.|[^\]\\])*\]?/,
    propertyName: /^\\(?:[pPu]\{[^}]*\}|.)/,
    number: /^(?:\{\d+,?\d*\}|[*+?])/,
    keyword: /^(?:\((?:\?[:=!])?|[)|^$.])/,
  }),
  ebnf: fromRules({
    comment: /^#.*/,
    string: /^(?:"(?:\\.|[^"\\])*"?|\[(?:\\.|[^\]\\])*\]?)/,
    propertyName: /^[\w-]+/,
    number: /^(?:\{[\d, ]+\}|[*+?])/,
    keyword: /^(?:::=|\|)/,
  }),
  lark: fromRules({
    comment: /^(?:\/\/|#).*/,
    string: /^(?:"(?:\\.|[^"\\])*"?i?|\/(?:\\.|[^/\\])+\/[a-z]*|<[^>]*>)/,
    keyword: /^(?:%\w+|->|[:|])/,
    number: /^(?:~ *\d+(?:\.\.\d+)?|\{[\d, ]+\}|[*+?])/,
    propertyName: /^\w+/,
  }),
};
