/** What an array with unique items has written so far, and the sample values that are left to complete it. */

import type { ByteString } from "../../lexemes/bytes.ts";
import { isRecord } from "../json-text.ts";
import { type Taken, valueOfText } from "./taken.ts";

/** `identity` is the same for equal values. */
export interface Sample {
  readonly text: ByteString;
  readonly identity: string;
}

export function sampleOf(text: ByteString): Sample {
  const sorted = (_: string, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return { text, identity: JSON.stringify(valueOfText(text), sorted) };
}

/** Persistent, and lazy: a mask makes one for every item that it tries, and reads few of them. */
export class ItemHistory {
  constructor(
    /** Once called it is dropped, and with it the earlier histories. */
    private source: Taken | (() => Taken),
    /** The identities of the samples that are not yet written. */
    readonly unspent: ReadonlySet<string>,
    /** By frame. Histories that spent the same samples share it. */
    readonly completions = new Map<string, ByteString[]>(),
  ) {}

  get taken(): Taken {
    if (typeof this.source === "function") this.source = this.source();
    return this.source;
  }

  with(text: ByteString): ItemHistory {
    const findTaken = () => this.taken.with(valueOfText(text));
    const identity = this.unspent.size > 0 ? sampleOf(text).identity : "";
    if (!this.unspent.has(identity)) return new ItemHistory(findTaken, this.unspent, this.completions);
    return new ItemHistory(findTaken, new Set([...this.unspent].filter((other) => other !== identity)));
  }
}
