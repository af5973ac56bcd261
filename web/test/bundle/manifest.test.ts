/** Python's `Bundle.load`, and so `inspect`, is tested on the same table. */

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import TABLE from "../../../tests/packaging/manifest-cases.json" with { type: "json" };
import { loadBundle, WebConstrainError } from "../../src/index.ts";

const folder = mkdtempSync(join(tmpdir(), "bundle-"));
cpSync(new URL("../../../tests/packaging/format-1", import.meta.url), folder, { recursive: true });
const original = readFileSync(join(folder, "webconstrain.json"), "utf8");
cpSync(join(folder, JSON.parse(original).payload.name), join(folder, "renamed.bin"));
afterAll(() => rmSync(folder, { recursive: true }));

const cases = Object.entries(TABLE).flatMap(([field, { opens = [], refused = [], optional }]) => [
  ...opens.map((value) => [field, value, "opens"]),
  ...refused.map((value) => [field, value, "refused"]),
  [field, undefined, optional ? "opens" : "refused"],
]);

test.each(cases)("%s as %j %s", async (field, value, verdict) => {
  const manifest = JSON.parse(original);
  const path = field.split(".");
  path.slice(0, -1).reduce((holder, key) => holder[key], manifest)[path.at(-1)] = value;
  writeFileSync(join(folder, "webconstrain.json"), JSON.stringify(manifest));
  const result = await loadBundle(folder).catch((error) => error);
  if (verdict === "opens") expect(result.stopTokenIds[0]).toBe(2);
  else {
    expect(result).toBeInstanceOf(WebConstrainError);
    expect(result.message.replace(result.path, "")).toContain(path[0] === "payload" ? field : path[0]);
  }
});
