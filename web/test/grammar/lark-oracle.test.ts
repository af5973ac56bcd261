/** Python's Lark accepts what the masks allow, and the masks allow what it accepts. */

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { seededRandom } from "../support/walks.ts";
import { randomLark, SAMPLES } from "./lark-samples.ts";
import { bytes, finishedWalk } from "./support.ts";

const root = fileURLToPath(new URL("../../../", import.meta.url));
/** Python's Unicode tables are older than Node's, so walks keep to characters that both have always had. */
const withKnownChars = (text: string) => !/[^\0-\u036f]/.test(text);

function expectAgreement(sources: string[], count: number) {
  const random = seededRandom(7);
  const grammars = sources.map((lark) => compile(bytes, { lark }));
  const cases = grammars.map((grammar, index) => ({
    lark: sources[index],
    count,
    texts: Array.from({ length: count }, (_, slack) => finishedWalk(grammar, random, slack % 14)).filter(
      withKnownChars,
    ),
  }));
  const options = { cwd: root, input: JSON.stringify(cases), maxBuffer: 1 << 28 };
  const output = execFileSync(`${root}.venv/bin/python`, ["-m", "tests.support.lark_oracle"], options);
  const results: [text: string, isValid: boolean][][] = JSON.parse(output.toString());
  const differences = results.flatMap((verdicts, index) =>
    verdicts
      .filter(([text, isValid]) => grammars[index].matches(text) !== isValid)
      .map((verdict) => [sources[index], ...verdict]),
  );
  expect(differences.slice(0, 8)).toEqual([]);
  for (const verdict of [true, false])
    expect(results.flat().filter(([, isValid]) => isValid === verdict).length).toBeGreaterThan(
      sources.length * 2,
    );
}

const randomGrammars = (count: number, first: number) =>
  Array.from({ length: count }, (_, index) => randomLark(seededRandom(first + index)));

test("written and random grammars", () => {
  expectAgreement([...Object.values(SAMPLES), ...randomGrammars(8, 0)], 8);
});

test("more texts of written grammars", { tags: ["slow"], timeout: 300_000 }, () => {
  expectAgreement(Object.values(SAMPLES), 100);
});

test("more random grammars", { tags: ["slow"], timeout: 300_000 }, () => {
  expectAgreement(randomGrammars(100, 100), 10);
});
