/**
 * Parses a tokenizer.json a part at a time: one `JSON.parse` of Llama 3's holds the thread for over 100 ms.
 * The merges, which only encoding needs, are passed over.
 */

import type { Work } from "../bundle/slices.ts";
import { type Fields, malformed, TOKENIZER } from "./faults.ts";

const RUN_BYTES = 1 << 16;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** A large object in runs of entries. */
export class ObjectRuns {
  constructor(readonly runs: Fields[]) {}
}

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
    if (byte === QUOTE) {
      for (at++; at < length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === COMMA) {
      if (depth === 0 && at >= notBefore) return at;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
    else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && depth-- === 0) return at;
  }
  throw new Error("it is truncated");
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
      return key === "vocab" ? this.#vocab(opening === OPEN_LIST) : this.#runs(() => {});
    });
  }

  *#vocab(isList: boolean): Work<unknown> {
    const runs: Fields[] = [];
    const entries: unknown[] = [];
    yield* this.#runs((from, to) => {
      const run = this.#text(from, to);
      if (isList) entries.push(...JSON.parse(`[${run}]`));
      else runs.push(JSON.parse(`{${run}}`));
    });
    return isList ? entries : new ObjectRuns(runs);
  }

  /** Passes over a container, a run of whole entries at a time. */
  *#runs(read: (from: number, to: number) => void): Work {
    do {
      const from = this.#at + 1;
      this.#at = nextCut(this.bytes, from, from + RUN_BYTES);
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
      const start = this.#at++;
      while (this.#at < this.bytes.length && this.bytes[this.#at] !== QUOTE) {
        this.#at += this.bytes[this.#at] === BACKSLASH ? 2 : 1;
      }
      const end = ++this.#at;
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
