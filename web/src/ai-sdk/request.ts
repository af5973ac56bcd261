/** Turns the AI SDK's call options into a chat request, and says what had to be left out. */

import type {
  LanguageModelV3CallOptions as CallOptions,
  LanguageModelV3Message as SdkMessage,
  LanguageModelV3ToolResultOutput as ToolOutput,
  SharedV3Warning as Warning,
} from "@ai-sdk/provider";
import type { ModelTraits } from "../api/jobs.ts";
import { invalidRequest } from "../chat/errors.ts";
import { unseen } from "../chat/messages.ts";
import type { ChatRequest, Message, RequestOptions } from "../chat/request.ts";
import { EFFORT_TOKENS } from "../chat/template-settings.ts";
import { fromFile, textOfFile } from "./files.ts";

export interface ModelSettings extends RequestOptions {
  /** Which of a web-llm engine's models to use, if it has loaded several. */
  model?: string;
  /** False allows one tool call in a step at most. */
  parallelToolCalls?: boolean;
}

/** `ai` 7 passes this on to a model of any version. */
type Effort = {
  reasoning?: "provider-default" | "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
};

export function toRequest(
  call: CallOptions & Effort,
  settings: ModelSettings,
  traits: ModelTraits,
): { request: ChatRequest; warnings: Warning[] } {
  const warnings: Warning[] = [];
  const leaveOut = (feature: string) => warnings.push({ type: "unsupported", feature });
  const { model, parallelToolCalls, ...options }: ModelSettings = {
    ...settings,
    ...call.providerOptions?.webconstrain,
  };
  const { responseFormat: format, toolChoice: choice, reasoning: effort = "provider-default" } = call;
  if (call.topK !== undefined && !traits.takesTopK) leaveOut("topK");
  const setsEffort = effort !== "provider-default" && (traits.thinks || Boolean(options.reasoning));
  if (effort !== "none" && effort !== "provider-default") {
    if (setsEffort) options.reasoning ??= { maxTokens: EFFORT_TOKENS[effort] };
    else leaveOut("reasoning");
  }

  const tools = (call.tools ?? []).map((tool, index) => {
    if (tool.type !== "function")
      throw invalidRequest(
        `/tools/${index}`,
        `The tool ${tool.id} runs at another provider. Define it as a function.`,
      );
    const { name, inputSchema: parameters, inputExamples = [] } = tool;
    const examples = inputExamples.map(({ input }) => `Example: ${JSON.stringify(input)}`);
    const description = [tool.description ?? [], examples].flat().join("\n") || undefined;
    return { type: "function", function: { name, description, parameters } } as const;
  });
  const request: ChatRequest = {
    model,
    messages: call.prompt.flatMap((message) => toMessages(message, traits)),
    max_tokens: call.maxOutputTokens,
    temperature: call.temperature,
    top_p: call.topP,
    top_k: traits.takesTopK ? call.topK : undefined,
    presence_penalty: call.presencePenalty,
    frequency_penalty: call.frequencyPenalty,
    stop: call.stopSequences,
    seed: call.seed,
    stream: true,
    stream_options: { include_usage: true },
    extra_body: {
      enable_thinking: setsEffort ? effort !== "none" : undefined,
      webconstrain: options,
    },
  };
  if (format?.type === "json") {
    const { schema = { type: "object" }, description } = format;
    request.response_format = {
      type: "json_object",
      schema: description ? { description, ...schema } : schema,
    };
  }
  if (tools.length > 0) {
    request.tools = tools;
    request.parallel_tool_calls = parallelToolCalls;
    request.tool_choice =
      choice?.type === "tool" ? { type: "function", function: { name: choice.toolName } } : choice?.type;
  }
  return { request, warnings };
}

function toMessages(message: SdkMessage, traits: ModelTraits): Message[] {
  if (message.role === "system") return [{ role: "system", content: message.content }];
  if (message.role === "tool") {
    return message.content.flatMap((part): Message[] =>
      part.type === "tool-result"
        ? [{ role: "tool", tool_call_id: part.toolCallId, content: toResult(part.output) }]
        : [],
    );
  }
  if (message.role === "user") {
    const parts = message.content.map((part) =>
      part.type === "text" ? part : fromFile(part, traits.takesMedia),
    );
    const text = parts.flatMap((part) => ("text" in part ? [part.text] : [])).join("\n");
    const media = parts.filter((part) => part.type !== "text");
    return [{ role: "user", content: media.length > 0 ? [...media, { type: "text", text }] : text }];
  }
  let [content, reasoning] = ["", ""];
  const calls = [];
  for (const part of message.content) {
    if (part.type === "text") content += part.text;
    else if (part.type === "reasoning") reasoning += part.text;
    else if (part.type === "file") content += textOfFile(part) ?? unseen(part.mediaType);
    else if (part.type === "tool-call")
      calls.push({ id: part.toolCallId, function: { name: part.toolName, arguments: part.input as object } });
    else if (part.type === "tool-result")
      throw invalidRequest(
        "/messages",
        `The result of ${part.toolName} is another provider's. Send it in a tool message.`,
      );
  }
  return [
    {
      role: "assistant",
      content,
      ...(reasoning && { reasoning_content: reasoning }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ];
}

/** A chat template has no field for a failure, so the text says it. */
function toResult(output: ToolOutput): unknown {
  if (output.type === "execution-denied")
    return `Error: the call was denied, and the tool did not run.${output.reason ? ` Reason: ${output.reason}` : ""}`;
  if (output.type === "error-text") return `Error: the tool failed. ${output.value}`;
  if (output.type === "error-json") return `Error: the tool failed. ${JSON.stringify(output.value)}`;
  if (output.type !== "content") return output.value;
  return output.value
    .map((part) => {
      if (part.type === "text") return part.text;
      if (part.type === "custom") return "";
      if ("data" in part) return textOfFile(part) ?? unseen(part.mediaType);
      return unseen(Object(part).mediaType ?? (part.type.startsWith("image") ? "image" : "unknown"));
    })
    .join("\n");
}
