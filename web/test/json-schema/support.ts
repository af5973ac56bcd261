import { expect } from "vitest";
import { ajvFor } from "../../conformance/ajv.ts";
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

/** ajv, steered around three faults of its own. */
export function oracle(schema) {
  const ajv = ajvFor(2020);
  // Its tracking of evaluated keys can throw, and these schemas do not need it.
  ajv.opts.unevaluated = false;
  // It divides, which rounds. The generated steps are exact in binary, so a remainder is exact too.
  ajv.removeKeyword("multipleOf");
  ajv.addKeyword({ keyword: "multipleOf", type: "number", validate: (step, value) => value % step === 0 });
  // It skips `contains` after a tuple that is longer than the array.
  const apart = (_, node) => {
    if (!node?.prefixItems || !("contains" in node)) return node;
    const { contains, minContains, maxContains, allOf = [], ...rest } = node;
    return { ...rest, allOf: [{ contains, minContains, maxContains }, ...allOf] };
  };
  return ajv.compile(JSON.parse(JSON.stringify(schema), apart));
}
