/** A tokenizer's pieces by id. */

import { MAX_VOCAB_SIZE } from "../bundle/manifest.ts";
import { malformed, TOKENIZER } from "./faults.ts";

// Most ids come in rising order, but keys that are numbers come first, and would make a short array sparse.
const USUAL_MOST_IDS = 2 ** 18 + 1024;

export class Pieces {
  /** One past the highest id. */
  size = 0;
  /** The size, less the holes. */
  count = 0;
  /** A hole has no text. */
  readonly texts: (string | undefined)[] = new Array(USUAL_MOST_IDS);

  put(id: unknown, text: string): void {
    if (typeof id !== "number" || id >>> 0 !== id || id >= MAX_VOCAB_SIZE) {
      const fault = `gives ${JSON.stringify(text)} the id ${JSON.stringify(id)}`;
      throw malformed(TOKENIZER, `${fault}, and ids are whole numbers from 0, below ${MAX_VOCAB_SIZE}`);
    }
    if (!this.has(id)) this.count++;
    this.texts[id] = text;
    if (id >= this.size) this.size = id + 1;
  }

  has(id: number): boolean {
    return this.texts[id] !== undefined;
  }

  /** Empty for a hole. */
  get(id: number): string {
    return this.texts[id] ?? "";
  }

  idOf(piece: string): number | undefined {
    const id = this.texts.indexOf(piece);
    return id < 0 ? undefined : id;
  }
}
