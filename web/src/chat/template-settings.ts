/** Reads what a request tells the chat template: its own variables, and the several ways to ask for a thought. */

import { isObject } from "../bundle/manifest.ts";
import { pointerTo } from "../grammar/front-ends/json-text.ts";
import type { Finding } from "../types.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { invalidRequest, shown } from "./errors.ts";
import { ignoredField } from "./fields.ts";
import type { ChatRequest } from "./request.ts";
import type { ThinkingWishes } from "./thinking.ts";

export const EFFORT_TOKENS = { minimal: 64, low: 256, medium: 1024, high: 2048, xhigh: 4096, max: 8192 };
/** Templates that read `reasoning_effort` know only three levels. */
const TEMPLATE_EFFORTS: Record<string, string> = { minimal: "low", xhigh: "high", max: "high" };
const SET_BY_ENGINE = ["messages", "tools", "add_generation_prompt"];
const KWARGS = "/chat_template_kwargs";

export interface TemplateSettings extends Pick<ThinkingWishes, "asked" | "reasoning"> {
  kwargs: Record<string, unknown>;
  findings: Finding[];
}

/** `reasoning` is the option of that name, from the request or else from the engine. */
export function templateSettings(
  request: ChatRequest,
  reasoning: ThinkingWishes["reasoning"],
  dialect: Dialect,
): TemplateSettings {
  const { enable_thinking, ...kwargs } = checkedKwargs(request);
  // DeepSeek's and Granite's templates call the switch `thinking`.
  const switches = [request.extra_body?.enable_thinking, enable_thinking, kwargs.thinking];
  for (const [name, value] of Object.entries(kwargs))
    if (name !== "thinking" || typeof value !== "boolean") checkVariable(name, dialect);

  const findings: Finding[] = [];
  const effort = checkedEffort(request);
  const thinks = Boolean(dialect.layout.thought || reasoning);
  if (effort && (thinks || (effort === "none" && dialect.layout.readsThinkingFlag)))
    switches.push(effort !== "none");
  if (effort && effort !== "none") {
    if (thinks && !request.extra_body?.webconstrain?.reasoning)
      reasoning = { ...reasoning, maxTokens: EFFORT_TOKENS[effort] };
    if (dialect.reads?.("reasoning_effort")) kwargs.reasoning_effort ??= TEMPLATE_EFFORTS[effort] ?? effort;
    else if (!thinks) {
      const message = "This model's template has no thoughts, so reasoning_effort has no effect. Remove it.";
      findings.push(ignoredField({ path: "/reasoning_effort", message }));
    }
  }

  const asked = switches.find((value) => typeof value === "boolean");
  if (asked !== undefined && switches.includes(!asked)) {
    const message =
      "The request turns thinking both on and off. Give only one of reasoning_effort, " +
      "extra_body.enable_thinking and the switch in chat_template_kwargs.";
    throw invalidRequest(effort ? "/reasoning_effort" : KWARGS, message);
  }
  return { asked, reasoning, kwargs, findings };
}

function checkedKwargs({ chat_template_kwargs: kwargs }: ChatRequest): Record<string, unknown> {
  if (!isObject(kwargs ?? {}))
    throw invalidRequest(KWARGS, "chat_template_kwargs must be an object with the template's variables.");
  if (typeof (kwargs?.enable_thinking ?? false) !== "boolean")
    throw invalidRequest(`${KWARGS}/enable_thinking`, "enable_thinking must be true or false.");
  return Object.fromEntries(Object.entries(kwargs ?? {}).filter(([, value]) => value !== undefined));
}

function checkVariable(name: string, dialect: Dialect): void {
  const path = pointerTo(KWARGS, name);
  if (SET_BY_ENGINE.includes(name))
    throw invalidRequest(path, `The engine gives the template its ${name}. Use the request's own field.`);
  if (!dialect.reads) {
    const message = `web-llm's own template writes this prompt, and has no variable "${name}". Remove it.`;
    throw invalidRequest(path, message);
  }
  const message = `The model's chat template has no variable "${name}". Check its spelling, or remove it.`;
  if (!dialect.reads(name)) throw invalidRequest(path, message);
}

function checkedEffort({ reasoning_effort: effort }: ChatRequest): ChatRequest["reasoning_effort"] {
  const levels = ["none", ...Object.keys(EFFORT_TOKENS)];
  if (effort == null || levels.includes(effort)) return effort;
  const message = `reasoning_effort must be one of ${levels.join(", ")}, but is ${shown(effort)}.`;
  throw invalidRequest("/reasoning_effort", message);
}
