import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { outcomeOf, readCases, readSchemas, score } from "../../conformance/corpus.ts";
import { check } from "../../src/index.ts";
import { bytes, expectLanguage } from "../grammar/support.ts";

test.each(readCases(new URL("cases.jsonl", import.meta.url)))("$name", (group) => {
  expect(outcomeOf(bytes, group)).toBe("passed");
});

const AS_WRITTEN = readFileSync(new URL("as-written.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

test.each(AS_WRITTEN.map((line) => JSON.parse(line)))(
  "as written: $name",
  ({ kind, spec, accept, reject }) => {
    const constraint = { [kind === "json_schema" ? "schema" : kind]: spec };
    if (accept) expectLanguage(constraint, accept, reject);
    else expect(check(constraint).findings).toHaveLength(1);
  },
);

// The schemas known to fail. A new failure fails the test, and so does a pass until it is struck from the list.
const known = JSON.parse(readFileSync(new URL("known-failures.json", import.meta.url), "utf8"));

describe("the corpus", () => {
  for (const [file, keyOrder, ...tags] of [
    ["schemas.jsonl.gz", "schema"],
    ["schemas.jsonl.gz", "any", "slow"],
    ["json-schema-suite.jsonl.gz", "any"],
  ]) {
    test(`${file}, with keys in ${keyOrder} order`, { tags }, ({ skip }) => {
      skip(!process.env.CORPUS, "set CORPUS to the folder that holds the corpus");
      const { refused, rejectsValid, acceptsInvalid } = score(bytes, readSchemas(process.env.CORPUS, file), {
        keyOrder,
      });
      expect(acceptsInvalid).toEqual([]);
      expect({ refused, rejectsValid }).toEqual(known[file][keyOrder]);
    });
  }
});
