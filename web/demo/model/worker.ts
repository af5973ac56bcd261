/** Runs web-llm. One engine answers both ways: attached, and then detached, which is stock web-llm. */

import { MLCEngine, type ModelRecord, prebuiltAppConfig } from "@mlc-ai/web-llm";
import { toolFormatOf, writeCalls } from "../../src/adapters/web-llm/tools/formats.ts";
import {
  type Attachment,
  attach,
  type ChatRequest,
  type Chunk,
  chat,
} from "../../src/hosts/web-llm/index.ts";
import { type Bundle, loadBundle } from "../../src/index.ts";
import type { Demand } from "../constraint.ts";
import { messageOf } from "../format.ts";
import type { Command, FromWorker, Job, Outcome, ToWorker } from "./protocol.ts";

const post = (message: FromWorker) => postMessage(message);

const engine = new MLCEngine({
  initProgressCallback: ({ progress, text }) => post({ kind: "loading", fraction: progress, text }),
});
let bundle: Bundle;
let attachment: Attachment | undefined;

addEventListener("message", async ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === "interrupt") return engine.interruptGenerate();
  try {
    post({ kind: "done", result: await run(data) });
  } catch (error) {
    post({ kind: "failed", name: Object(error).name ?? "", message: messageOf(error) });
  }
});

function run(command: Command) {
  if (command.kind === "list") return prebuiltAppConfig.model_list;
  return command.kind === "load" ? load(command.record, command.bundleUrl) : generate(command.job);
}

async function load(record: ModelRecord, bundleUrl: string): Promise<undefined> {
  bundle = await loadBundle(bundleUrl);
  engine.setAppConfig({ model_list: [record] });
  await engine.reload(record.model_id);
  await attachOnce(); // so that a bundle for another tokenizer is refused now
}

async function attachOnce(): Promise<void> {
  attachment ??= await attach(engine, bundle, { trace: true });
}

async function generate({ side, demand, options, prompt, maxTokens, seed }: Job): Promise<Outcome> {
  if (side === "ours") await attachOnce();
  else {
    attachment?.detach();
    attachment = undefined;
  }
  await engine.resetChat();
  const request = {
    messages: [{ role: "user" as const, content: prompt }],
    max_tokens: maxTokens,
    seed,
    stream: true as const,
    stream_options: { include_usage: true },
  };
  const began = performance.now();
  let firstTokenAt: number | undefined;
  const chunks: AsyncIterable<Chunk> =
    side === "ours"
      ? await chat(engine, { ...request, ...ourFields(demand), extra_body: { webconstrain: options } })
      : await engine.chat.completions.create({ ...request, ...stockFields(demand) });

  const outcome: Outcome = { text: "", ending: "", tokenCount: 0, firstTokenMs: 0, totalMs: 0 };
  const calls: { name: string; arguments: string }[] = [];
  for await (const { choices, usage } of chunks) {
    firstTokenAt ??= performance.now();
    const { content, tool_calls } = choices[0]?.delta ?? {};
    for (const token of choices[0]?.tokens ?? []) post({ kind: "token", token });
    if (content && side === "stock") post({ kind: "text", text: content });
    outcome.text += content ?? "";
    outcome.ending = choices[0]?.finish_reason ?? outcome.ending;
    for (const { index, function: part } of tool_calls ?? []) {
      calls[index] ??= { name: "", arguments: "" };
      calls[index].name += part?.name ?? "";
      calls[index].arguments += part?.arguments ?? "";
    }
    if (!usage) continue;
    outcome.tokenCount = usage.completion_tokens;
    outcome.setupMs =
      usage.extra.grammar_init_s === undefined ? undefined : usage.extra.grammar_init_s * 1000;
  }
  // The two sides write calls differently. Both are judged in the form that the page's grammar reads.
  if (calls.length) outcome.text = writeCalls(toolFormatOf(bundle), calls);
  return { ...outcome, firstTokenMs: (firstTokenAt ?? began) - began, totalMs: performance.now() - began };
}

function ourFields(demand: Demand): Partial<ChatRequest> & { stream?: true } {
  return "tools" in demand ? { ...demand, tool_choice: "required", parallel_tool_calls: false } : demand;
}

/** web-llm has no way to ask for a regex. */
function stockFields(demand: Demand): object {
  if ("tools" in demand) return demand;
  const { constraint } = demand;
  if ("schema" in constraint) return { response_format: { type: "json_object", schema: constraint.schema } };
  if ("ebnf" in constraint) return { response_format: { type: "grammar", grammar: constraint.ebnf } };
  if ("regex" in constraint) return {};
  return { response_format: { type: "structural_tag", structural_tag: constraint.structuralTag } };
}
