/** Reads the fields of one format of a structural tag, with errors that point at the faulty one. */

import { type ErrorCode, WebConstrainError } from "../../../errors.ts";
import { isRecord } from "../json-text.ts";

/** A value in a tag, and its JSON pointer. */
export class Field {
  constructor(
    readonly value: unknown,
    readonly path: string,
  ) {}

  /** Python's serialisers write null for a field that was left out. */
  get isGiven(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  at(key: string | number): Field {
    if (typeof key === "string" && !isRecord(this.value)) this.expected("an object");
    return new Field((this.value as Record<string, unknown>)[key], `${this.path}/${key}`);
  }

  fail(problem: string, code: ErrorCode): never {
    const place = this.path && `, at ${this.path}`;
    throw new WebConstrainError(code, `In the structural tag${place}: ${problem}`, this.path);
  }

  expected(what: string): never {
    return this.fail(
      `${this.isGiven ? "this must be" : "this is missing. It must be"} ${what}.`,
      "invalid-tag",
    );
  }

  unsupported(wayOut: string): never {
    return this.fail(`${JSON.stringify(this.value)} cannot be enforced. ${wayOut}.`, "unsupported");
  }

  string(): string {
    return typeof this.value === "string" ? this.value : this.expected("a string");
  }

  nonEmptyString(): string {
    return this.string() || this.expected("a string that is not empty");
  }

  flag(fallback = false): boolean {
    const value = this.value ?? fallback;
    return typeof value === "boolean" ? value : this.expected("true or false");
  }

  integer(least: number): number {
    const value = this.value as number;
    return Number.isInteger(value) && value >= least ? value : this.expected(`an integer from ${least} up`);
  }

  /** An optional list. */
  items(): Field[] {
    const list = this.value ?? [];
    return Array.isArray(list) ? Array.from(list, (_, index) => this.at(index)) : this.expected("an array");
  }

  nonEmptyItems(): Field[] {
    const items = this.items();
    return items.length > 0 ? items : this.expected("an array with at least one item");
  }
}
