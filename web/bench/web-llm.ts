/** Times requests to the real web-llm: unconstrained, constrained by its own XGrammar, or by `attach`. */

import type * as WebLlm from "@mlc-ai/web-llm";

interface Request {
  mode: "unconstrained" | "stock" | "webconstrain";
  webLlmUrl: string;
  coreUrl: string;
  adapterUrl: string;
  bundleUrl: string;
  model: WebLlm.ModelRecord;
  /** One request for each, in order. */
  schemas: string[];
  maxTokens: number;
}

export async function timeRequests({ mode, model, schemas, maxTokens, ...urls }: Request) {
  const { CreateMLCEngine }: typeof WebLlm = await import(/* @vite-ignore */ urls.webLlmUrl);
  const engine = await CreateMLCEngine(model.model_id, { appConfig: { model_list: [model] } });

  async function ask(schema: string | undefined, tokenLimit: number) {
    const start = performance.now();
    const chunks = await engine.chat.completions.create({
      messages: [{ role: "user", content: "Describe a person." }],
      response_format: schema ? { type: "json_object", schema } : undefined,
      max_tokens: tokenLimit,
      seed: 1,
      stream: true,
      stream_options: { include_usage: true },
    });
    let firstChunk: number | undefined;
    let tokens = 0;
    for await (const { usage } of chunks) {
      firstChunk ??= performance.now();
      tokens = usage?.completion_tokens ?? tokens;
    }
    const end = performance.now();
    await engine.resetChat();
    return { first_token_ms: (firstChunk ?? end) - start, rest_ms: end - (firstChunk ?? end), tokens };
  }

  await ask(undefined, 3); // builds the model's own pipelines
  const attachStart = performance.now();
  if (mode === "webconstrain") {
    const { loadBundle } = await import(/* @vite-ignore */ urls.coreUrl);
    const { attach } = await import(/* @vite-ignore */ urls.adapterUrl);
    await attach(engine, await loadBundle(urls.bundleUrl));
  }
  const attachMs = mode === "webconstrain" ? performance.now() - attachStart : null;
  const requests = [];
  for (const schema of schemas)
    requests.push(await ask(mode === "unconstrained" ? undefined : schema, maxTokens));
  return { attach_ms: attachMs, requests };
}
