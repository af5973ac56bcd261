export { type ErrorCode, WebConstrainError } from "./errors.ts";
export { check } from "./grammar/front-ends/constraint.ts";
export { compile } from "./matcher/grammar.ts";
export { loadBundle } from "./matcher/load-bundle.ts";
export type * from "./types.ts";
