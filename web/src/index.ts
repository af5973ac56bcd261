import { type ErrorCode, WebConstrainError as LibraryError } from "./errors.ts";

export { check } from "./grammar/front-ends/constraint.ts";
export { loadBundle } from "./matcher/warm.ts";

// The modules compress best in this order.

export { compile } from "./matcher/grammar.ts";
export type * from "./types.ts";
export type { ErrorCode };

export type WebConstrainError = LibraryError;
/** The library is held to its list of codes. An app may make an error with a code of its own. */
export const WebConstrainError = LibraryError as typeof LibraryError &
  (new (
    code: string,
    message: string,
    path?: string,
    options?: ErrorOptions,
  ) => LibraryError);
