/** `make conformance CORPUS=folder`: prints how the matcher does on the corpus, and fails if a target is missed. */

import { join } from "node:path";
import { parseArgs } from "node:util";
import type { CompileOptions } from "../src/index.ts";
import { realBundle } from "../test/support/bundles.ts";
import { type Group, readCases, readSchemas, score } from "./corpus.ts";
import { roomyBudgets, type WalkPlan, walkAll } from "./walks.ts";

const PARTS = ["labels", "walks", "budgets", "roomy"];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tokenizer: { type: "string", default: "smollm2" }, match: { type: "string", default: "" } },
});
const folder = process.env.CORPUS;
if (!folder || positionals.some((part) => !PARTS.includes(part))) {
  console.error(
    `Usage: make conformance CORPUS=folder [ARGS="${PARTS.join(" ")} --tokenizer NAME --match TEXT"]`,
  );
  process.exit(2);
}

const wants = (part: string) => positionals.length === 0 || positionals.includes(part);
const chosen = (groups: Group[]) => groups.filter(({ name }) => name.includes(values.match));
const schemas = chosen(readSchemas(folder, "schemas.jsonl.gz"));
const suite = chosen(readSchemas(folder, "json-schema-suite.jsonl.gz"));
const bundle = await realBundle(values.tokenizer);

const notes: string[] = [];
const misses: string[] = [];
const row = (...cells: unknown[]) => console.log(`| ${cells.join(" | ")} |`);
const share = (part: number, whole: number) => `${part} (${((100 * part) / whole).toFixed(1)}%)`;

function header(...cells: string[]): void {
  console.log();
  row(...cells);
  row(...cells.map(() => "---"));
}

function labels(title: string, groups: Group[], keyOrder: CompileOptions["keyOrder"], target: number): void {
  const { passed, refused, rejectsValid, acceptsInvalid } = score(bundle, groups, { keyOrder });
  const counts = [refused, rejectsValid, acceptsInvalid].map(({ length }) => length);
  row(title, keyOrder, groups.length, share(passed.length, groups.length), ...counts);
  if (passed.length < target * groups.length) misses.push(`${title}: under ${100 * target}% pass`);
  misses.push(...acceptsInvalid.map((name) => `${name} accepts an invalid text`));
}

function walks(title: string, groups: Group[], plan: WalkPlan): void {
  const { walks, finished, failures, disagreements, withoutAjv } = walkAll(bundle, groups, plan);
  row(title, walks, finished, failures.length, disagreements.length);
  misses.push(...failures);
  const listed = [...new Set(disagreements)].join(", ");
  if (listed) notes.push(`${title}: ajv rejects what jsonschema accepts on decimals in ${listed}.`);
  if (withoutAjv.size > 0)
    notes.push(`${title}: jsonschema alone judges ${withoutAjv.size} that ajv cannot compile.`);
}

if (wants("labels")) {
  header("Set", "Key order", "Schemas", "All tests right", "Refused", "Rejects valid", "Accepts invalid");
  labels("Real schemas", schemas, "schema", 0.94);
  labels("Real schemas", schemas, "any", 0.97);
  labels("JSON Schema Test Suite", suite, "schema", 0);
  labels("JSON Schema Test Suite", suite, "any", 0);
  labels("Reported cases", chosen(readCases(join(folder, "cases.jsonl"))), "schema", 1);
}

if (wants("walks") || wants("budgets")) {
  header(
    `Walks on ${values.tokenizer}`,
    "Walks",
    "Finished",
    "Dead end, late or invalid",
    "Validators disagree",
  );
}
const variants: CompileOptions[] = [{ strict: true }, { strict: false }];
if (wants("walks")) {
  walks("Real schemas, no budget", schemas, { variants, walksEach: 1 });
  walks("Test suite, no budget", suite, { variants, walksEach: 3 });
}
if (wants("budgets")) {
  const slack = (walk: number, random: () => number) => walk * Math.ceil(120 * random() ** 2);
  const layouts: CompileOptions[] = [
    { strict: true, keyOrder: "any", whitespace: "spaced" },
    { strict: false, keyOrder: "any", whitespace: "compact" },
  ];
  walks("Real schemas, budgets from minTokens up", schemas, {
    variants: [...variants, ...layouts],
    walksEach: 2,
    slack,
  });
}

if (wants("roomy")) {
  const { valid, matching, lost } = roomyBudgets(bundle, values.tokenizer, schemas, 32);
  header("Valid texts", "Accepted with no budget", "Accepted with their token count + 32");
  row(valid, share(matching, valid), share(matching - lost.length, valid));
  if (lost.length > 0) notes.push(`The budget turns away a valid text of ${[...new Set(lost)].join(", ")}.`);
  if (matching - lost.length < 0.99 * valid) misses.push("Under 99% of valid texts fit a roomy budget");
}

console.log(["", ...notes, ...misses.map((miss) => `FAILED: ${miss}`)].join("\n"));
process.exitCode = misses.length > 0 ? 1 : 0;
