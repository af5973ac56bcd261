import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { isQuoteEdge, quotePlaces } from "../../src/grammar/quotes/places.ts";
import { allowed, quoting, STRING } from "./support.ts";

const cases = readFileSync(new URL("cases.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(cases)("$why", ({ text, quote, source }) => {
  expect(quotePlaces(text, quote)).toEqual(source ? [source] : []);
  expect(allowed(quoting(STRING, text), [quote])).toEqual(source ? [quote] : []);
});

// Each text has a bar at every edge inside it.
test.each([
  "I| |don't|,| |O'Brien| |won’t",
  "Nora|'s| |we|'ll| |İzmir|'de| |l'|hôtel| |d'|Anna| |D'Angelo",
  "e-mail| |T-shirt| |co-op| |London|-|based| |snake_case",
  "3rd| |21ST| |1990s| |5|kg| |10|am| |RM|21.40| |SW1A| |a3f9c2",
  "1.234,56| |€|,| |12,480.75|,| |1,23,456|;| |1'234|;| |1,234,567|.",
  "1 234|;| |1\u202f234\u202f567,5|;| |2| |100.00|;| |2026| |100|;| |12| |34",
  "-5| |(|−0.5|)| |.5| |-.5| |10|-|5| |1.5e-3",
  "1|,|2|,|3|;|12.50|,|13.75|;|1990|,|2000|,|2010",
  "09:30| |2026|-|12|-|18|T|09:30| |v|1.2.3",
  "١٢٫٥| |１２|円",
  "cafe\u0301s| |हिन्दी| |Москва| |می\u200cخواهم",
  "inter\u00adnational| |a|\u200b|b",
  "👩‍👩‍👧|👍🏽|🇫🇷|🇩🇪|❤️|1️⃣",
  "ไป|เชี|ย|ง|ให|ม่|น้ำ",
  "用|iPhone|在|東|京|コー|ヒー|ショッ|プ",
])("the edges of %s", (marked) => {
  const text = marked.replaceAll("|", "");
  const found = text.replace(/[\s\S]/g, (unit, index) =>
    index > 0 && isQuoteEdge(text, index) ? `|${unit}` : unit,
  );
  expect(found).toBe(marked);
});

test.each([
  ["a \t\u00a0b", ["a b"], ["a  b", "a\tb", "a\nb", "a ", " b", "ab"]],
  ["a \r\n\r\n b", ["a b", "a\nb"], ["a\r\nb", "a\n\nb", "a\n"]],
  ["inter\u00adnational", ["international", "inter\u00adnational"], ["inter", "national"]],
  ["\ufeffa\u200b \u200bb\u200e", ["a", "a b"], ["\ufeffa", "b\u200e"]],
  ["a\u0000b", ["a", "b", "a\u0000b"], ["ab", "a\u0000"]],
  ["a \ud83d b", ["a", "b"], ["a \ud83d b", "\ud83d", "a b"]],
  ['say "hi" \\ now', ['"hi"', '"hi" \\ now'], ["say hi"]],
])("the spellings of %j", (text, good, bad) => {
  expect(allowed(quoting(STRING, text), [...good, ...bad])).toEqual(good);
  expect([...good, ...bad].filter((quote) => quotePlaces(text, quote).length > 0)).toEqual(good);
});

test("every place is given, in order, even where they overlap", () => {
  expect(quotePlaces("ha ha\r\nha hat", "ha ha")).toEqual([
    { start: 0, end: 5 },
    { start: 3, end: 9 },
  ]);
  expect(quotePlaces("ha", "")).toEqual([]);
});
