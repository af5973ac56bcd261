import { expect, test } from "vitest";
import { nearName } from "../../src/grammar/front-ends/near-name.ts";

test.each([
  ["paramters", "parameters"],
  ["paramaterz", "parameters"],
  ["nmae", "name"],
  ["MIN_ITEMS", "minItems"],
  ["maxItem", "maxItems"],
  ["minimun", "minimum"],
  ["id", undefined],
  ["note", undefined],
  ["medium", undefined],
  ["", undefined],
])("%s is taken for %s", (given, meant) => {
  expect(nearName(given, ["if", "not", "name", "parameters", "minItems", "maxItems", "minimum"])).toBe(meant);
});
