export { loadBundle } from "./bundle/load.ts";
export { WebConstrainError } from "./errors.ts";
export { check } from "./grammar/front-ends/constraint.ts";
export { compile } from "./matcher/grammar.ts";
export type * from "./types.ts";
