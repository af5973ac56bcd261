/** A tokenizer's pieces by id. Each is a range of a longer text: a string for each would cost a fifth more time. */

import { MAX_VOCAB_SIZE } from "../bundle/manifest.ts";
import { malformed, TOKENIZER } from "./faults.ts";

// Most ids come in rising order, but keys that are numbers come first, and would make a short array sparse.
const USUAL_MOST_IDS = 2 ** 18 + 1024;

export class Pieces {
  /** One past the highest id. */
  size = 0;
  /** Piece n is `texts[n]` from `starts[n]` up to `ends[n]`. A hole has no text. */
  readonly texts: (string | undefined)[] = new Array(USUAL_MOST_IDS);
  readonly starts = new Int32Array(MAX_VOCAB_SIZE);
  readonly ends = new Int32Array(MAX_VOCAB_SIZE);

  put(id: unknown, text: string, start = 0, end = text.length): void {
    if (typeof id !== "number" || id >>> 0 !== id || id >= MAX_VOCAB_SIZE) {
      const fault = `gives ${JSON.stringify(text.slice(start, end))} the id ${JSON.stringify(id)}`;
      throw malformed(TOKENIZER, `${fault}, and ids are whole numbers from 0, below ${MAX_VOCAB_SIZE}`);
    }
    this.texts[id] = text;
    this.starts[id] = start;
    this.ends[id] = end;
    if (id >= this.size) this.size = id + 1;
  }

  has(id: number): boolean {
    return this.texts[id] !== undefined;
  }

  /** Empty for a hole. */
  get(id: number): string {
    return this.texts[id]?.slice(this.starts[id], this.ends[id]) ?? "";
  }

  startsWith(id: number, prefix: string): boolean {
    return (
      this.ends[id] - this.starts[id] >= prefix.length &&
      !!this.texts[id]?.startsWith(prefix, this.starts[id])
    );
  }

  idOf(piece: string): number | undefined {
    for (let id = 0; id < this.size; id++) {
      if (this.ends[id] - this.starts[id] === piece.length && this.startsWith(id, piece)) return id;
    }
    return undefined;
  }
}
