/** Finds the place in the source that a finding's path names. */

import { jsonLanguage } from "@codemirror/lang-json";
import type { Text } from "@codemirror/state";
import type { Finding } from "../../src/index.ts";

export interface Span {
  from: number;
  to: number;
}

type SyntaxNode = ReturnType<typeof jsonLanguage.parser.parse>["topNode"];

const VALUES = new Set(["Object", "Array", "String", "Number", "True", "False", "Null"]);

/** A path is `line:column` or a JSON pointer. Parsing happens once, however many paths are looked up. */
export function locator(doc: Text, isJson: boolean): (finding: Finding) => Span {
  const source = doc.toString();
  const root = isJson ? jsonLanguage.parser.parse(source).topNode : null;
  const syntaxError = root && firstError(root);
  return ({ path, message }) => {
    const position = /^(\d+):(\d+)$/.exec(path);
    if (position) {
      const line = doc.line(Math.max(1, Math.min(doc.lines, Number(position[1]))));
      return wordAt(source, Math.min(line.to, line.from + Math.max(0, Number(position[2]) - 1)));
    }
    if (!root) return namedIn(message, source);
    return syntaxError === null ? follow(root, source, path) : wordAt(source, syntaxError);
  };
}

/** A pattern's findings have no path, but their message gives the place or quotes the part. */
function namedIn(message: string, source: string): Span {
  const place = /at character (\d+)\.$/.exec(message)?.[1];
  if (place) return wordAt(source, Number(place) - 1);
  const part = /\((.+)\), which cannot/s.exec(message)?.[1] ?? source;
  const from = Math.max(0, source.indexOf(part));
  return { from, to: Math.min(source.length, from + part.length) };
}

/** The word or character at `offset`; at the end of a line, the character before it. */
function wordAt(source: string, offset: number): Span {
  const word = /^(?:[\w-]+|.)/u.exec(source.slice(offset, offset + 80));
  return word ? { from: offset, to: offset + word[0].length } : { from: Math.max(0, offset - 1), to: offset };
}

function firstError(root: SyntaxNode): number | null {
  const cursor = root.cursor();
  do if (cursor.type.isError) return cursor.from;
  while (cursor.next());
  return null;
}

/** The deepest member on the pointer's way. Of a container only the key or bracket is marked, not every line. */
function follow(root: SyntaxNode, source: string, pointer: string): Span {
  let value = root.firstChild;
  let from = value?.from ?? 0;
  for (const segment of pointer.split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    const member = value && memberOf(value, key, source);
    if (!member) break;
    from = member.from;
    value = member.name === "Property" ? member.lastChild : member;
  }
  if (!value) return { from: 0, to: 0 };
  return { from, to: source.slice(value.from, value.to).includes("\n") ? value.from + 1 : value.to };
}

function memberOf(container: SyntaxNode, key: string, source: string): SyntaxNode | undefined {
  const children: SyntaxNode[] = [];
  for (let child = container.firstChild; child; child = child.nextSibling) children.push(child);
  if (container.name === "Array") return children.filter(({ name }) => VALUES.has(name))[Number(key)];
  // Of two equal keys, JSON.parse keeps the last.
  return children.findLast((child) => {
    const name = child.getChild("PropertyName");
    return name && JSON.parse(source.slice(name.from, name.to)) === key;
  });
}
