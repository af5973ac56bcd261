/** The errors of a faulty request. */

import { WebConstrainError } from "../errors.ts";

/** `path` is a JSON pointer into the request. */
export function invalidRequest(path: string, message: string): WebConstrainError {
  return new WebConstrainError("invalid-request", message, path);
}

export function invalidOption(message: string): WebConstrainError {
  return new WebConstrainError("invalid-option", message);
}
