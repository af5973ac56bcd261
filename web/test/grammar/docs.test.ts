import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { bytes } from "./support.ts";

test.each(["ebnf", "lark", "regex", "structural-tags"])(
  "the example in docs/%s.md gives what it says",
  (page) => {
    const markdown = readFileSync(new URL(`../../../docs/${page}.md`, import.meta.url), "utf8");
    const example = /```js\nimport.*?\n(.*?)```/s.exec(markdown)?.[1] ?? "";
    const checked = example.replace(/^(.*); \/\/ (true|false)$/gm, "expect($1).toBe($2);");
    expect.assertions(2);
    new Function("compile", "bundle", "expect", checked)(compile, bytes, expect);
  },
);
