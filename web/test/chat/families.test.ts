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
    ? "The template"
    : finding.message.includes("does not list")
      ? "webconstrain, in part"
      : "webconstrain";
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
    "This table shows what the engine [learns](chat-templates.md#how-the-engine-learns-a-models-syntax) from the chat",
    "templates of real model families. The library has no code for any one of them.",
    "",
    `Each row shows a call of the tool \`f\` with the arguments \`${call.arguments}\`, where ↵ is a line break.`,
    'The second column says what describes the tools to the model. With "webconstrain, in part", the library lists',
    "the tools, and the template writes the calls.",
    "",
    "A test generates this page. To update it, run `CORPUS=<folder> npx vitest run test/chat/families --update` in `web/`.",
    "",
    "| Template | Tools are described by | A call | Several calls in a reply | Markers of a thought |",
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
