/** Times requests to the real web-llm: unconstrained, constrained by its own XGrammar, or by `attach`. */

import type * as WebLlm from "@mlc-ai/web-llm";

interface Setup {
  webLlmUrl: string;
  coreUrl: string;
  adapterUrl: string;
  model: WebLlm.ModelRecord;
}

let setup: Setup;
let engine: WebLlm.MLCEngine;

export async function openChat(given: Setup): Promise<void> {
  setup = given;
  const { CreateMLCEngine }: typeof WebLlm = await import(/* @vite-ignore */ setup.webLlmUrl);
  engine = await CreateMLCEngine(setup.model.model_id, { appConfig: { model_list: [setup.model] } });
  // This builds the model's own pipelines.
  await timeChat({ messages: [{ role: "user", content: "Hi" }], max_tokens: 3 });
  await engine.resetChat();
}

/** Attaches, unless this is stock web-llm, sends the first request, and watches the work that follows it. */
export async function timeStart({
  attachment,
  request,
  idleMs,
}: {
  attachment: { bundleUrl?: string; options: object } | null;
  request: WebLlm.ChatCompletionRequest;
  idleMs: number;
}) {
  const { loadBundle } = await import(/* @vite-ignore */ setup.coreUrl);
  const { attach } = await import(/* @vite-ignore */ setup.adapterUrl);
  const longestTask = watchTasks();
  const start = performance.now();
  if (attachment) {
    const { bundleUrl, options } = attachment;
    await attach(engine, bundleUrl && (await loadBundle(bundleUrl)), options);
  }
  const attachMs = performance.now() - start;
  const { grammar_ms } = await timeChat(request);
  await new Promise((resume) => setTimeout(resume, idleMs));
  return { start_ms: attachMs + grammar_ms, longest_task_ms: longestTask() };
}

export async function timeChat(request: WebLlm.ChatCompletionRequest) {
  const start = performance.now();
  const chunks = await engine.chat.completions.create({
    ...request,
    stream: true,
    stream_options: { include_usage: true },
  });
  let firstChunk: number | undefined;
  let usage: WebLlm.CompletionUsage | undefined;
  let text = "";
  for await (const chunk of chunks) {
    firstChunk ??= performance.now();
    usage ??= chunk.usage;
    text += chunk.choices[0]?.delta.content ?? "";
  }
  const end = performance.now();
  return {
    first_token_ms: (firstChunk ?? end) - start,
    whole_ms: end - start,
    grammar_ms: 1000 * (usage?.extra.grammar_init_s ?? 0),
    decoding_ms: 1000 * (usage?.extra.time_per_output_token_s ?? 0),
    tokens: usage?.completion_tokens ?? 0,
    text,
  };
}

/** The result ends the watch, and gives the longest that a timer was kept waiting. Workers have no long-task API. */
function watchTasks(): () => number {
  let [last, longest] = [performance.now(), 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 4);
  return () => {
    clearInterval(timer);
    return longest;
  };
}
