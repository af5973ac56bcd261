import { expect, test } from "vitest";
import { errorOf, expectLanguage } from "./support.ts";

test.each([
  ["^(?P<year>\\d{4})$", '"2024"', '"24"'],
  ["\\Aab\\Z", '"ab"', '"AabZ" | "abc"'],
  ["\\Aab\\z", '"ab"', '"Aabz" | "cab"'],
  ["(?i)^a$|^b$", '"A" | "B"', '"c"'],
  ["(?s)^.$", '"\\n"', '""'],
  ["^\\\\A[(?P<]\\(?P<$", '"\\\\APP<"', '"\\\\A^P<"'],
])("the pattern %s means what it does in pydantic", (pattern, accepted, rejected) => {
  expectLanguage({ type: "string", pattern }, accepted, rejected);
});

test("a POSIX class is not read as its letters", () => {
  expect(errorOf({ pattern: "^[[:alpha:]]+$" })).toMatchObject({ code: "invalid-regex", path: "/pattern" });
});
