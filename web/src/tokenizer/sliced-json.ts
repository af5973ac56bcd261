/**
 * Parses a tokenizer.json a piece at a time: one `JSON.parse` of Llama 3's holds the thread for over 100 ms.
 * This only finds where to cut. `JSON.parse` reads each piece, but for the merges, which only encoding needs.
 */

import type { Work } from "../bundle/slices.ts";
import { type Fields, malformed, TOKENIZER } from "./faults.ts";

/** An object as lists of keys and values in turn, which parse in a third of the time. */
export class FlatObject {
  constructor(readonly parts: unknown[][]) {}
}

const PIECE_BYTES = 1 << 16;
const [QUOTE, BACKSLASH, COMMA, COLON, SPACE, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Array.from(
  '"\\,: []{}',
  (character) => character.charCodeAt(0),
);

export function* parseTokenizerFile(bytes: Uint8Array): Work<unknown> {
  try {
    return yield* new Reader(bytes).file();
  } catch (error) {
    throw malformed(TOKENIZER, `is not valid JSON: ${(error as Error).message}`, error);
  }
}

/** The offset of the bracket that closes the container, or of its first own comma from `notBefore` on. */
function nextCut(bytes: Uint8Array, from: number, notBefore: number): number {
  const { length } = bytes;
  for (let at = from, depth = 0; at < length; at++) {
    const byte = bytes[at];
    if (byte <= SPACE) continue;
    if (byte === QUOTE) at = closingQuote(bytes, at);
    else if (byte === COMMA) {
      if (depth === 0 && at >= notBefore) return at;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
    else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && depth-- === 0) return at;
  }
  throw new Error("it is truncated");
}

function closingQuote(bytes: Uint8Array, opening: number): number {
  let at = opening + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at;
}

function colonsAsCommas(members: Uint8Array): Uint8Array {
  const values = new Uint8Array(members);
  for (let at = 0; at < values.length; at++) {
    if (values[at] === QUOTE) at = closingQuote(values, at);
    else if (values[at] === COLON) values[at] = COMMA;
  }
  return values;
}

class Reader {
  readonly #decoder = new TextDecoder();
  #at: number;

  constructor(readonly bytes: Uint8Array) {
    this.#at = bytes[0] === 0xef ? 3 : 0; // a byte order mark
  }

  *file(): Work<Fields> {
    const file = yield* this.#object((key) => (key === "model" ? this.#model() : this.#whole()));
    if (this.#peek() !== undefined) throw this.#unexpected();
    return file;
  }

  #model(): Work<unknown> {
    if (this.#peek() !== OPEN_OBJECT) return this.#whole();
    return this.#object((key) => {
      const isLarge = key === "vocab" || key === "merges";
      const opening = this.#peek();
      if (!isLarge || (opening !== OPEN_LIST && opening !== OPEN_OBJECT)) return this.#whole();
      return key === "vocab" ? this.#vocab(opening === OPEN_LIST) : this.#pieces(() => {});
    });
  }

  *#vocab(isList: boolean): Work<unknown> {
    const parts: unknown[][] = [];
    const entries: unknown[] = [];
    yield* this.#pieces((from, to) => {
      const piece = this.bytes.subarray(from, to);
      const values = JSON.parse(`[${this.#decoder.decode(isList ? piece : colonsAsCommas(piece))}]`);
      if (isList) entries.push(...values);
      else parts.push(values);
    });
    return isList ? entries : new FlatObject(parts);
  }

  /** Passes over a container, a run of whole entries at a time. */
  *#pieces(read: (from: number, to: number) => void): Work {
    do {
      const from = this.#at + 1;
      this.#at = nextCut(this.bytes, from, from + PIECE_BYTES);
      read(from, this.#at);
      yield;
    } while (this.bytes[this.#at] === COMMA);
    this.#at++;
  }

  *#object(readValue: (key: string) => Work<unknown>): Work<Fields> {
    const entries: [string, unknown][] = [];
    this.#expect(OPEN_OBJECT);
    while (this.#peek() !== CLOSE_OBJECT) {
      if (entries.length > 0) this.#expect(COMMA);
      if (this.#peek() !== QUOTE) throw this.#unexpected();
      const start = this.#at;
      this.#at = closingQuote(this.bytes, start) + 1;
      const end = this.#at;
      this.#expect(COLON);
      const key: string = JSON.parse(this.#text(start, end));
      entries.push([key, yield* readValue(key)]);
    }
    this.#at++;
    return Object.fromEntries(entries);
  }

  *#whole(): Work<unknown> {
    const from = this.#at;
    this.#at = nextCut(this.bytes, from, from);
    yield;
    return JSON.parse(this.#text(from, this.#at));
  }

  #peek(): number | undefined {
    while (this.bytes[this.#at] <= SPACE) this.#at++;
    return this.bytes[this.#at];
  }

  #expect(byte: number): void {
    if (this.#peek() !== byte) throw this.#unexpected();
    this.#at++;
  }

  #unexpected(): Error {
    const found = this.#text(this.#at, this.#at + 40);
    return new Error(found ? `it has ${JSON.stringify(found)} at byte ${this.#at}` : "it is truncated");
  }

  #text(from: number, to: number): string {
    return this.#decoder.decode(this.bytes.subarray(from, to));
  }
}
