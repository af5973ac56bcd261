/** Checks the grammar that an app passes to another entry. The core takes none, so this stays out of its chunk. */

import { WebConstrainError } from "../errors.ts";
import { CompiledGrammar } from "./grammar.ts";

export function requireGrammar(value: unknown): asserts value is CompiledGrammar {
  if (value instanceof CompiledGrammar) return;
  throw new WebConstrainError("invalid-argument", "This is not a grammar. Pass the result of `compile`.");
}
