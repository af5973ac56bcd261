/** One schema object as its author meant it: a copy to edit, with the slips that called for each edit. */

import { keysOf, numberText, objectOf } from "../json-text.ts";

export type Fields = Record<string, unknown>;

export interface Slip {
  /** None if it concerns the whole schema. */
  readonly key?: string;
  /** It ends with what to write. */
  readonly message: string;
  /** No edit is sure to be what was meant. */
  readonly isUnclear?: boolean;
}

export class Reading {
  readonly slips: Slip[] = [];
  /** For a keyword that was written under another name, that name. It is null for `properties` that shorthand implies. */
  readonly origins = new Map<string, string | null>();
  private edited?: Map<string, unknown>;

  constructor(private readonly written: Fields) {}

  /** `written` itself, if nothing was edited. */
  result(): Fields {
    const digitsOf = (key: string) => numberText(this.written, this.origins.get(key) ?? key);
    return this.edited ? objectOf(this.edited, digitsOf) : this.written;
  }

  get(key: string): unknown {
    const { written } = this;
    return this.edited ? this.edited.get(key) : Object.hasOwn(written, key) ? written[key] : undefined;
  }

  /** Python's serialisers write null for a keyword that was left out. */
  keys(): string[] {
    return [...(this.edited?.keys() ?? keysOf(this.written))].filter((key) => this.get(key) != null);
  }

  /** An undefined value removes its key. */
  set(fields: Fields): void {
    this.edited ??= new Map(keysOf(this.written).map((key) => [key, this.get(key)]));
    for (const [key, value] of Object.entries(fields)) {
      if (value === undefined) this.edited.delete(key);
      else this.edited.set(key, value);
    }
  }

  rename(key: string, meant: string): void {
    this.origins.set(meant, key);
    this.set({ [key]: undefined, [meant]: this.get(key) });
    this.note(key, `is not the keyword for this. Write "${meant}"`);
  }

  require(names: readonly string[]): void {
    const required = this.get("required");
    const known = Array.isArray(required) ? required : [];
    if (names.some((name) => !known.includes(name)))
      this.set({ required: [...new Set([...known, ...names])] });
  }

  note(key: string | undefined, problem: string, isUnclear?: boolean): void {
    const message = `${key === undefined ? "The schema" : JSON.stringify(key)} ${problem}.`;
    this.slips.push({ key, message, isUnclear });
  }
}
