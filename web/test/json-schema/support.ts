import { expect } from "vitest";
import { compile, WebConstrainError } from "../../src/index.ts";
import { byteBundle } from "../support/bundles.ts";

export const bytes = byteBundle();

export const grammarOf = (schema, options = {}) => compile(bytes, { schema }, options);

/** Each list is texts, or one string of them separated by " | ". */
export function expectLanguage(schema, accepted, rejected, options = {}) {
  const grammar = grammarOf(schema, { strict: false, ...options });
  const texts = (list) => (Array.isArray(list) ? list : list.split(" | "));
  expect(texts(accepted).filter((text) => !grammar.matches(text))).toEqual([]);
  expect(texts(rejected).filter((text) => grammar.matches(text))).toEqual([]);
}

export function errorOf(schema, options = {}) {
  try {
    grammarOf(schema, options);
  } catch (error) {
    if (error instanceof WebConstrainError) return error;
    throw error;
  }
  throw new Error("The schema compiled");
}

export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const draft = (name) => `http://json-schema.org/draft-${name}/schema#`;
