/** docs/errors.md lists exactly the codes that the source has. */

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const root = new URL("../../../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");
const found = (text, pattern) => Array.from(text.matchAll(pattern), ([, code]) => code);

const membersOf = (type, path) => found(new RegExp(`type ${type} =[^;]*`).exec(read(path))[0], /"(.+?)"/g);
const python = readdirSync(new URL("webconstrain/", root), { recursive: true })
  .filter((name) => name.endsWith(".py"))
  .map((name) => read(`webconstrain/${name}`))
  .join("");

test.each([
  ["JavaScript errors", membersOf("ErrorCode", "web/src/errors.ts")],
  ["JavaScript warnings", membersOf("WarningCode", "web/src/types.ts")],
  ["Packager errors", found(python, /(?<=\bcode=(?:"[\w-]+" if .* else )?)"([\w-]+)"/g)],
  ["Packager warnings", found(python, /audit\.warn\(\s*"([\w-]+)"/g)],
  ["Packager notes", found(python, /audit\.note\(\s*"([\w-]+)"/g)],
])("the section %s has one row for each code", (heading, codes) => {
  const section = read("docs/errors.md")
    .split(/^## /m)
    .find((text) => text.startsWith(`${heading}\n`));
  expect(found(section, /^\| `([\w-]+)` \|/gm).sort()).toEqual([...new Set(codes)].sort());
});
