import type { MLCEngine } from "@mlc-ai/web-llm";
import { compile, loadBundle, WebConstrainError } from "webconstrain";
import { createLogitsMasker } from "webconstrain/gpu";
import * as transformers from "webconstrain/transformers";
import { attach, generate } from "webconstrain/web-llm";
import * as xgrammar from "webconstrain/xgrammar";

declare const engine: MLCEngine;
declare const device: GPUDevice;

const bundle = await loadBundle("/bundle/");
export const mask: Int32Array = compile(bundle, { regex: /a+/ }).matcher().mask();
export const code: string = new WebConstrainError("limit", "message").code;
export const isLimit = (error: WebConstrainError) => error.code === "limit";
export const grammar = compile(bundle, { schema: true, regex: undefined });
export class AppError extends WebConstrainError {}
export const used = [createLogitsMasker(device, 8), await attach(engine, bundle), transformers, xgrammar];

// Each of these would pass if an entry's types had fallen back to `any`.
// @ts-expect-error
compile(bundle, { regex: 1 });
// @ts-expect-error
compile(bundle, { schema: true, regex: /a/ });
// @ts-expect-error
export const isMisspelt = (error: unknown) => error instanceof WebConstrainError && error.code === "limt";
// @ts-expect-error
createLogitsMasker(device, "8");
// @ts-expect-error
export const value: number = (await generate(engine, { regex: /a+/ }, { messages: [] })).value;
// @ts-expect-error
transformers.absent;
// @ts-expect-error
xgrammar.absent;

declare const local: transformers.Engine;
const messages = [{ role: "tool", tool_call_id: "a", content: { celsius: 4 } }] as const;
const response_format = { type: "json_schema", json_schema: { name: "any", schema: {} } } as const;
export const reply = await transformers.chat(local, {
  messages,
  response_format,
  signal: AbortSignal.abort(),
});
export async function inputs(tools: transformers.CustomTool[]): Promise<string[] | undefined> {
  const { choices } = await transformers.chat(local, { messages, tools });
  return choices[0].message.tool_calls?.map((call) => call.custom.input);
}
export const label: "yes" | "no" = (await transformers.choose(local, ["yes", "no"], { messages })).label;
// @ts-expect-error
await transformers.chat(local, { messages: 42 });
// @ts-expect-error
await generate(engine, { regex: /a/ }, { messages: 42 });
