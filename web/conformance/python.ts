/** Calls the Python half of the conformance run. */

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

function call<Result>(args: string[], input: unknown): Result {
  const output = execFileSync(`${ROOT}.venv/bin/python`, ["-m", "tests.conformance", ...args], {
    cwd: ROOT,
    input: JSON.stringify(input),
    maxBuffer: 2 ** 30,
  });
  return JSON.parse(output.toString());
}

/** For each pair of JSON texts, null if the second satisfies the first, and otherwise why not. */
export const validateOnDecimals = (pairs: [string, string][]) => call<(string | null)[]>(["validate"], pairs);

/** The ids that the model's own tokenizer gives each text. */
export const tokenize = (tokenizer: string, texts: string[]) =>
  call<number[][]>(["tokenize", tokenizer], texts);
