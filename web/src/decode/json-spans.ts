/** Finds where each value lies in a JSON text that a grammar has shaped. The text may be unfinished. */

import { pointerTo } from "../grammar/front-ends/json-text.ts";

export interface Span {
  pointer: string;
  start: number;
  /** Just past the value; Infinity if it is still open. */
  end: number;
  isNumber: boolean;
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*(")?|[[\]{}]|[^\s,:[\]{}"]+/gs;

/** A container comes before the values in it. */
export function jsonSpans(text: string, root = ""): Span[] {
  const spans: Span[] = [];
  /** `key` is the next value's index or key; undefined where an object awaits a key. */
  const open: { span: Span; key?: string | number }[] = [];
  for (const { 0: token, 1: closingQuote, index: start } of text.matchAll(JSON_TOKEN)) {
    const parent = open.at(-1);
    const isOpen = token === "{" || token === "[" || (token[0] === '"' && !closingQuote);
    if (token === "}" || token === "]") {
      if (parent) parent.span.end = start + 1;
      open.pop();
    } else if (parent && parent.key === undefined) {
      if (closingQuote) parent.key = JSON.parse(token);
    } else {
      const pointer = parent ? pointerTo(parent.span.pointer, String(parent.key)) : root;
      const span = {
        pointer,
        start,
        end: isOpen ? Infinity : start + token.length,
        isNumber: /^[-\d]/.test(token),
      };
      spans.push(span);
      if (parent) parent.key = typeof parent.key === "number" ? parent.key + 1 : undefined;
      if (token === "{" || token === "[") open.push({ span, key: token === "[" ? 0 : undefined });
    }
  }
  return spans;
}
