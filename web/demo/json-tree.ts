/** A JSON text with the place of each value, so that a JSON pointer and an offset can find each other. */

import { jsonLanguage } from "@codemirror/lang-json";
import { jsonSpans } from "../src/decode/json-spans.ts";

export { isRecord as isObject, pointerTo } from "../src/grammar/front-ends/json-text.ts";

export interface Span {
  from: number;
  to: number;
}

export type SyntaxNode = ReturnType<typeof jsonLanguage.parser.parse>["topNode"];

/** Finds every string, key and number of a JSON text. */
export const SCALARS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Undefined if the text is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Where a text stops being JSON. Browsers do not all tell. */
export function syntaxErrorIn(text: string): number {
  const cursor = jsonLanguage.parser.parse(text).cursor();
  while (!cursor.type.isError && cursor.next());
  return cursor.from;
}

/** The source must be JSON. */
export class JsonTree {
  private readonly spans: Map<string, Span>;

  constructor(readonly source: string) {
    // Of two equal keys the last stays, as in JSON.parse.
    this.spans = new Map(
      jsonSpans(source).map(({ pointer, start, end }) => [pointer, { from: start, to: end }]),
    );
  }

  /** The deepest value on the pointer's way. */
  value(pointer: string): Span {
    return this.spans.get(pointer) ?? this.value(pointer.slice(0, Math.max(0, pointer.lastIndexOf("/"))));
  }

  /** A value as it was written, with every digit and its keys in their order. */
  text(pointer: string): string {
    const { from, to } = this.value(pointer);
    return this.source.slice(from, to);
  }

  /** What to underline: a value with its key, but of a container only the bracket and not every line. */
  mark(pointer: string): Span {
    const { from, to } = this.value(pointer);
    const behind = /(?<=("(?:[^"]|(?<=\\)")*"\s*:\s*))/y;
    behind.lastIndex = from;
    const key = behind.exec(this.source)?.[1] ?? "";
    return { from: from - key.length, to: this.text(pointer).includes("\n") ? from + 1 : to };
  }
}
