/** Finds the place in the editor's text that a finding names. */

import { JsonTree, type Span } from "../json-tree.ts";
import type { Paste } from "./paste.ts";

/** A path is a JSON pointer, `line:column`, or both. Parsing happens once, however many are looked up. */
export function locator(source: string, paste: Paste): (path: string, message: string) => Span {
  const tree = paste.pathInSource && new JsonTree(source.replace(/^\ufeff/, " "));
  return (path, message) => {
    const [, pointer = path, line, column] = /^(?:(.*):)?(\d+):(\d+)$/s.exec(path) ?? [];
    const place = (text: string) =>
      line ? wordAt(text, offsetOf(text, +line, +column)) : namedIn(message, text);
    if (!tree) {
      const { offset = 0 } = paste;
      if (offset < 0) return { from: 0, to: source.length };
      const { from, to } = place(source.slice(offset)) ?? { from: 0, to: source.length - offset };
      return { from: from + offset, to: to + offset };
    }
    const literal = tree.text(pointer);
    const inner = literal.startsWith('"') ? place(JSON.parse(literal)) : undefined;
    if (!inner) return tree.mark(pointer);
    // Each unit of the string is one character or one escape of its literal.
    const starts = [...literal.slice(1).matchAll(/\\u.{4}|\\.|./gs)].map(({ index }) => index + 1);
    const { from } = tree.value(pointer);
    return { from: from + starts[inner.from], to: from + starts[inner.to] };
  };
}

function offsetOf(text: string, line: number, column: number): number {
  const starts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((match) => match.index + match[0].length)];
  return Math.min(text.length, starts[Math.min(line, starts.length) - 1] + column - 1);
}

/** The findings of a pattern give the place in their message, or quote the part. */
function namedIn(message: string, pattern: string): Span | undefined {
  const place = /at character (\d+)\b/.exec(message)?.[1];
  if (place) return wordAt(pattern, Math.min(pattern.length, Number(place) - 1));
  const part = /\((.+)\), which cannot/s.exec(message)?.[1];
  const from = part ? pattern.indexOf(part) : -1;
  return part && from >= 0 ? { from, to: from + part.length } : undefined;
}

/** The word or character at `offset`; at the end of a line, the character before it. */
export function wordAt(source: string, offset: number): Span {
  const word = /^(?:[\w-]+|.)/u.exec(source.slice(offset, offset + 80));
  return word ? { from: offset, to: offset + word[0].length } : { from: Math.max(0, offset - 1), to: offset };
}
