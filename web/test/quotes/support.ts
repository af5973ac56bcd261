import { compile } from "../../src/index.ts";
import { byteBundle } from "../support/bundles.ts";

export const bytes = byteBundle();

export const STRING = { type: "string" };

export const quoting = (schema, text, unquoted = [], options = {}, bundle = bytes) =>
  compile(bundle, { schema, quotes: { text, unquoted } }, { whitespace: "compact", ...options });

/** Those of `values` that the grammar allows. */
export const allowed = (grammar, values) => values.filter((value) => grammar.matches(JSON.stringify(value)));

export const objectOf = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
