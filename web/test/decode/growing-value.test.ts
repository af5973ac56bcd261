import { describe, expect, test } from "vitest";
import { GrowingValue } from "../../src/api/growing-value.ts";
import { stream } from "../../src/api/index.ts";
import { jsonSpans } from "../../src/decode/json-spans.ts";
import { pointerTo } from "../../src/grammar/front-ends/json-text.ts";
import { seededRandom } from "../support/walks.ts";
import { asking, collect, scriptedEngine } from "./scripted-host.ts";

const SCALARS = ["0", "-0", "1249.99", "-12", "1e-7", "2.5E+3", "true", "false", "null"];
const CHARS = ["a", " ", "é", "😀", "\\ud83d\\ude00", "\\u00e9", "\\n", '\\"', "\\\\", "\\/", "]", ",", "1"];
const KEYS = ["a", "ab", "", "0", "__proto__", "constructor", "a/b", "~", "\\u0078\\n", "😀"];

function randomJson(random, depth = 0) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  const some = (make) => Array.from({ length: Math.floor(random() * 5) }, make);
  const padded = (text) => pick(["", "", " ", "\n\t"]) + text + pick(["", "", " "]);
  const inner = () => randomJson(random, depth + 1);
  const kinds = [
    () => pick(SCALARS),
    () => `"${some(() => pick(CHARS)).join("")}"`,
    () => `[${some(inner)}]`,
    () => `{${[...new Set(some(() => pick(KEYS)))].map((key) => `${padded(`"${key}"`)}:${inner()}`)}}`,
  ];
  return padded(pick(depth > 3 ? kinds.slice(0, 2) : kinds)());
}

function byPointer(value, pointer = "") {
  if (value === undefined) return [];
  const members = typeof value === "object" && value ? Object.entries(value) : [];
  return [
    [pointer, value],
    ...members.flatMap(([key, member]) => byPointer(member, pointerTo(pointer, key))),
  ];
}

function updatesOf(pieces) {
  const growing = new GrowingValue();
  const look = () => {
    const { value, finished } = growing;
    return { value, finished, json: JSON.stringify(value), pointers: [...finished] };
  };
  const updates = pieces.map((piece) => {
    growing.add(piece);
    return look();
  });
  growing.end();
  return [...updates, look()];
}

describe("a growing value", () => {
  test("agrees with JSON.parse wherever the text is split, and shares what has not changed", () => {
    const random = seededRandom(23);
    for (let round = 0; round < 300; round++) {
      const text = randomJson(random);
      const ends = [...Array(text.length).keys()].filter(() => random() < 1 / (1 + (round % 7)));
      ends.push(text.length);
      const updates = updatesOf(ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end)));
      const final = new Map(byPointer(JSON.parse(text)));
      const spans = jsonSpans(text);
      let earlier = new Map();
      for (const [index, { value, finished, json, pointers }] of updates.entries()) {
        const length = ends[index] ?? Infinity;
        const complete = spans.filter(({ end, isNumber }) => end + Number(isNumber) <= length);
        expect(finished, text).toEqual(new Set(complete.map(({ pointer }) => pointer)));
        expect([JSON.stringify(value), [...finished]], text).toEqual([json, pointers]);

        const parts = new Map(byPointer(value));
        const isRight = ([pointer, part]) => {
          const whole = final.get(pointer);
          if (JSON.stringify(part) === JSON.stringify(earlier.get(pointer)) && part !== earlier.get(pointer))
            return false;
          if (finished.has(pointer)) return JSON.stringify(part) === JSON.stringify(whole);
          if (typeof part === "string") return whole.startsWith(part) && part.isWellFormed();
          return typeof part === "object" && Object.getPrototypeOf(part) === Object.getPrototypeOf(whole);
        };
        expect(
          [...parts].filter((entry) => !isRight(entry)),
          text,
        ).toEqual([]);
        expect(
          [...earlier.keys(), ...finished].filter((pointer) => !parts.has(pointer)),
          text,
        ).toEqual([]);
        earlier = parts;
      }
    }
  });

  test("takes a repeated key's last value, which is unfinished until it is complete", () => {
    const [, second, third] = updatesOf(['{"a": {"b": 1}, "ab": 2', ', "a": [', "3]}"]);
    expect(second.pointers).toEqual(["/ab"]);
    expect([third.value, third.pointers]).toEqual([{ a: [3], ab: 2 }, ["/ab", "/a/0", "/a", ""]]);
  });

  test("keeps a lone surrogate once its string goes on or ends", () => {
    const values = updatesOf(['"\\ud83d', "a\\ud83d", '"']).map(({ value }) => value);
    expect(values).toEqual(["", "\ud83da", "\ud83da\ud83d", "\ud83da\ud83d"]);
  });

  test("stops at a number that would be rounded", () => {
    const { value, pointers } = updatesOf(["[1, 1234567890123456789", ", 2]"]).at(-1);
    expect([value, pointers]).toEqual([[1], ["/0"]]);
  });
});

describe("a stream", () => {
  const updatesFor = (writes, constraint) =>
    collect(stream(scriptedEngine({ writes }).engine, constraint, { messages: asking("Hi") }));

  test("shows a number once, and keeps a finished row to the last update", async () => {
    const updates = await updatesFor('[{"total": 1249.99}, {"total": 5}]', { schema: { type: "array" } });
    const totals = updates.map(({ partial }) => partial?.[0]?.total);
    expect(totals.filter((total, index) => total !== totals[index - 1])).toEqual([1249.99]);
    const withRow = updates.filter(({ finished }) => finished.has("/0"));
    expect(withRow.length).toBeGreaterThan(2);
    expect(new Set(withRow.map(({ partial }) => partial[0])).size).toBe(1);
    expect([...updates.at(-1).finished]).toEqual(["/0/total", "/0", "/1/total", "/1", ""]);
  });

  test.each([
    [{ schema: { type: "number" } }, 12.5],
    [{ regex: "[0-9.]+" }, "12.5"],
  ])("under %j is finished by its last update", async (constraint, partial) => {
    const updates = await updatesFor("12.5", constraint);
    expect(updates.at(-2).finished.size).toBe(0);
    expect(updates.at(-1)).toMatchObject({ partial, finished: new Set([""]) });
  });
});
