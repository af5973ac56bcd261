import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { prepare } from "../../src/chat/index.ts";
import { realBundle } from "../support/bundles.ts";
import { builderFor, CORPUS, objectOf, tool, turnOf } from "./support.ts";

const tools = [tool("f", objectOf({ a: { type: "string" }, b: { type: "array" } }))];
const call = { name: "f", arguments: '{"a": "x", "b": [true]}' };
const code = (text: string) => `\`\` ${text.trim().replaceAll("\n", "↵").replaceAll("|", "\\|")} \`\``;

async function row([name, source]: [string, string]) {
  const builder = builderFor(source);
  const turn = await turnOf(builder, { tools });
  const written = await builder.writeCalls([call]);
  expect(turn.read(turn.opening + written, true).calls, name).toEqual([{ ...call, complete: true }]);
  const pair = await builder.writeCalls([call, { ...call, name: "other" }]);
  const { thought } = await turnOf(builder, { extra_body: { enable_thinking: true } });
  const [finding] = turn.findings;
  const wording = !finding
    ? "Its own"
    : finding.message.includes("does not list")
      ? "Our list, its calls"
      : "Ours";
  const markers = !thought
    ? ""
    : thought.begin
      ? code(`${thought.begin}…${thought.end}`)
      : `Opened by the prompt, up to ${code(thought.end)}`;
  return `| ${name} | ${wording} | ${code(written)} | ${pair.includes("other") ? "Yes" : "No"} | ${markers} |`;
}

test("docs/families.md is what the real templates give", async ({ skip }) => {
  skip(Object.keys(CORPUS).length === 0, "CORPUS is not set");
  const lines = [
    "# Families",
    "",
    "What is [derived](chat-templates.md) from each real template of the test corpus. None of this is written in the code.",
    `The call is \`f\` with \`${call.arguments}\`, and ↵ is a line break. To write this page, run`,
    "`CORPUS=<folder> npx vitest run test/chat/families --update` in `web/`.",
    "",
    "| Template | Wording for tools | A call | Several | Thought |",
    "|---|---|---|---|---|",
  ];
  for (const entry of Object.entries(CORPUS)) lines.push(await row(entry));
  await expect(`${lines.join("\n")}\n`).toMatchFileSnapshot("../../../docs/families.md");
}, 60_000);

test("the example in docs/chat-templates.md gives what it says", async () => {
  const markdown = readFileSync(new URL("../../../docs/chat-templates.md", import.meta.url), "utf8");
  const example = /```js\nimport.*?\n(.*?)```/s.exec(markdown)?.[1] ?? "";
  const checked = example.replace(/^(.*); \/\/ true$/gm, "expect($1).toBe(true);");
  expect.assertions(3);
  const run = new Function("prepare", "bundle", "expect", `return (async () => {${checked}})()`);
  await run(prepare, await realBundle("granite"), expect);
}, 60_000);
