/** Times requests to the real web-llm: unconstrained, constrained by its own XGrammar, or by `attach`. */

import type * as WebLlm from "@mlc-ai/web-llm";

interface Setup {
  webLlmUrl: string;
  coreUrl: string;
  adapterUrl: string;
  model: WebLlm.ModelRecord;
  constrained: boolean;
  /** Absent for stock web-llm. */
  attach?: { bundleUrl?: string; options: object };
  system: string;
  /** Each gets two requests, which differ in the user's message. */
  schemas: string[];
  maxTokens: number;
}

export async function timeRequests(setup: Setup) {
  const { CreateMLCEngine }: typeof WebLlm = await import(/* @vite-ignore */ setup.webLlmUrl);
  const { loadBundle } = await import(/* @vite-ignore */ setup.coreUrl);
  const { attach } = await import(/* @vite-ignore */ setup.adapterUrl);
  const engine = await CreateMLCEngine(setup.model.model_id, { appConfig: { model_list: [setup.model] } });

  async function ask(content: string, schema: string | undefined, maxTokens: number) {
    const start = performance.now();
    const chunks = await engine.chat.completions.create({
      messages: [
        { role: "system", content: setup.system },
        { role: "user", content },
      ],
      response_format: schema && setup.constrained ? { type: "json_object", schema } : undefined,
      max_tokens: maxTokens,
      seed: 1,
      stream: true,
      stream_options: { include_usage: true },
    });
    let firstChunk: number | undefined;
    let usage: WebLlm.CompletionUsage | undefined;
    for await (const chunk of chunks) {
      firstChunk ??= performance.now();
      usage ??= chunk.usage;
    }
    const end = performance.now();
    return {
      first_token_ms: (firstChunk ?? end) - start,
      whole_ms: end - start,
      grammar_ms: 1000 * (usage?.extra.grammar_init_s ?? 0),
      decoding_ms: 1000 * (usage?.extra.time_per_output_token_s ?? 0),
      tokens: usage?.completion_tokens ?? 0,
    };
  }

  await ask("Hi", undefined, 3); // builds the model's own pipelines
  await engine.resetChat();
  const longestTask = watchTasks();
  const attachStart = performance.now();
  if (setup.attach) {
    const { bundleUrl, options } = setup.attach;
    await attach(engine, bundleUrl && (await loadBundle(bundleUrl)), options);
  }
  const attachMs = setup.attach ? performance.now() - attachStart : 0;
  const requests = [];
  let longestTaskMs: number | undefined;
  for (const schema of setup.schemas) {
    for (const content of ["Describe a person.", "Describe a place."]) {
      requests.push(await ask(content, schema, setup.maxTokens));
      longestTaskMs ??= longestTask();
    }
  }
  return { attach_ms: attachMs, longest_task_ms: longestTaskMs, requests };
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
