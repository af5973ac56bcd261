/** The errors of a faulty request. */

import { WebConstrainError } from "../errors.ts";

/** `path` is a JSON pointer into the request. */
export function invalidRequest(path: string, message: string): WebConstrainError {
  return new WebConstrainError("invalid-request", message, path);
}

export function invalidOption(message: string): WebConstrainError {
  return new WebConstrainError("invalid-option", message);
}

/** A value for a message. `JSON.stringify` throws on a BigInt, and has no word for NaN. */
export function shown(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}
