import { expect, test } from "vitest";
import { ratedValues } from "../../demo/model/answer.ts";

const LIST = ["", "/topics", "/topics/0", "/topics/1"];
const CALL = ["", "/0", "/0/name", "/0/arguments", "/0/arguments/n"];

test.each([
  ['{"topics": ["price", "quality', "abort", LIST, ['/topics/0 "price"']],
  ['{"topics": ["price", "quality"', "abort", LIST, ['/topics/0 "price"', '/topics/1 "quality"']],
  ['{"topics": [1, 2', "length", LIST, ["/topics/0 1"]],
  ['{"topics": [true, fal', "abort", LIST, ["/topics/0 true"]],
  ['{"topics": [', "abort", ["", "/topics"], []],
  ['{"topics": []}', "stop", ["", "/topics"], ["/topics []"]],
  ['{"top', "abort", [""], []],
  ["19:45", "stop", [""], ["(all) 19:45"]],
  ['{"name": "f", "arguments": {"n": 1}', "abort", CALL, ['/name "f"']],
  ['{"name": "f", "arguments": {"n": 1}}', "tool_calls", CALL, ['/name "f"', "/arguments/n 1"]],
])("of %s, which ends with %s, only finished values are rated", (text, ending, pointers, rows) => {
  const confidence = Object.fromEntries(pointers.map((pointer) => [pointer, { probability: 1, masked: 0 }]));
  const rated = ratedValues({ text, ending, confidence });
  expect(rated.map(({ pointer, value }) => `${pointer} ${value}`)).toEqual(rows);
});
