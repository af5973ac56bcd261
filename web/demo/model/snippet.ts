/** The code with which an app does what the model view does. */

import { DEFAULTS } from "../../src/chat/options.ts";
import type { Compiled } from "../constraint/build.ts";
import { ONE_CALL } from "../constraint/tools.ts";
import { parsed } from "../json-tree.ts";
import type { Model } from "./protocol.ts";

export interface Setup extends Pick<Compiled, "demand" | "options"> {
  model: Model;
  prompt: string;
  maxTokens: number;
}

const literal = (value: unknown) => JSON.stringify(value, null, 2);

export function snippet({ model, demand, options, prompt, maxTokens }: Setup): string {
  const helper = "tools" in demand ? "chat" : "generate";
  const chosen = Object.entries(options).filter(([key, value]) => Object(DEFAULTS.compile)[key] !== value);
  const request = `messages, max_tokens: ${maxTokens}`;
  const messages = `const messages = [{ role: "user", content: ${literal(prompt)} }];`;
  const use =
    "tools" in demand
      ? [
          `const tools = ${literal(demand.tools)};`,
          messages,
          `const reply = await chat(engine, { ${request}, tools, tool_choice: "${ONE_CALL.tool_choice}", parallel_tool_calls: false });`,
          "console.log(reply.choices[0].message.tool_calls);",
        ]
      : Object.entries(demand.constraint).flatMap(([kind, source]) => [
          `const ${kind} = ${sourceOf(kind, source)};`,
          messages,
          `const { value } = await generate(engine, { ${kind} }, { ${request} });`,
          "console.log(value);",
        ]);
  return [...engineLines(model, helper, chosen), "", ...use, ""].join("\n");
}

function argumentOf(options: [string, unknown][]): string {
  return `{ ${options.map(([key, value]) => `${key}: ${literal(value)}`).join(", ")} }`;
}

function engineLines(model: Model, helper: string, options: [string, unknown][]): string[] {
  if (model.host === "web-llm") {
    const { model_id, model: url, model_lib } = model.record;
    const isPrebuilt = new URL(url).host === "huggingface.co";
    const config = isPrebuilt
      ? ""
      : `, { appConfig: { model_list: [${literal({ model_id, model: url, model_lib })}] } }`;
    return [
      'import { CreateMLCEngine } from "@mlc-ai/web-llm";',
      `import { attach, ${helper} } from "webconstrain/web-llm";`,
      "",
      `const engine = await CreateMLCEngine(${literal(model_id)}${config});`,
      `await attach(engine${options.length ? `, undefined, ${argumentOf(options)}` : ""});`,
    ];
  }
  const { source, dtype, device } = model;
  const external = "url" in source && Object.keys(source.externalData).length > 0;
  const loading = [
    `dtype: ${literal(dtype)}`,
    // The CPU is the default, and has another name in Node.
    ...(device === "webgpu" ? ['device: "webgpu"'] : []),
    ...(external ? [`use_external_data_format: ${JSON.stringify(source.externalData)}`] : []),
  ];
  const modelId = "url" in source ? "served" : source.repository;
  const served = "url" in source && new URL(source.url);
  return [
    'import * as transformers from "@huggingface/transformers";',
    `import { createEngine, ${helper} } from "webconstrain/transformers";`,
    "",
    ...(served
      ? [
          "// The model comes from `webconstrain serve`. In production, give the address of your own copy.",
          `transformers.env.remoteHost = ${literal(served.origin)};`,
          `transformers.env.remotePathTemplate = ${literal(served.pathname)};`,
        ]
      : []),
    `const pipeline = await transformers.pipeline("text-generation", ${literal(modelId)}, { ${loading.join(", ")} });`,
    `const engine = await createEngine(transformers, pipeline, ${argumentOf([["modelId", modelId], ...options])});`,
  ];
}

/** JSON is written as an object, unless JavaScript would round a number or move or drop a key. */
function sourceOf(kind: string, source: unknown): string {
  if (typeof source !== "string") return String(source);
  const value = kind === "schema" || kind === "structuralTag" ? parsed(source) : undefined;
  const isExact = value !== undefined && !/\d{16}|\d[eE][+-]?\d{3}|"(?:\d+|__proto__)"\s*:/.test(source);
  if (isExact) return literal(value);
  return /`|\$\{|\\$|\r/.test(source) ? literal(source) : `String.raw\`${source}\``;
}
