/** Turns the AI SDK's call options into a chat request, and says what had to be left out. */

import type {
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4FilePart as FilePart,
  LanguageModelV4Message as SdkMessage,
  LanguageModelV4ToolResultOutput as ToolOutput,
  SharedV4Warning as Warning,
} from "@ai-sdk/provider";
import type { ModelTraits } from "../api/jobs.ts";
import type { ChatRequest, ContentPart, Message, RequestOptions } from "../chat/request.ts";

/** Tokens of thought for each of the SDK's levels of effort. */
const EFFORT = { minimal: 64, low: 256, medium: 1024, high: 2048, xhigh: 4096, max: 8192 };

export interface ModelSettings extends RequestOptions {
  /** Which of a web-llm engine's models to use, if it has loaded several. */
  model?: string;
  /** False allows one tool call in a step at most. */
  parallelToolCalls?: boolean;
}

export function toRequest(
  call: CallOptions,
  settings: ModelSettings,
  traits: ModelTraits,
): { request: ChatRequest; warnings: Warning[] } {
  const warnings: Warning[] = [];
  const leaveOut = (feature: string): [] => {
    if (!warnings.some((warning) => "feature" in warning && warning.feature === feature)) {
      warnings.push({ type: "unsupported", feature });
    }
    return [];
  };
  const { model, parallelToolCalls, ...options }: ModelSettings = {
    ...settings,
    ...call.providerOptions?.webconstrain,
  };
  const { responseFormat: format, toolChoice: choice, reasoning: effort = "provider-default" } = call;
  if (call.topK !== undefined && !traits.takesTopK) leaveOut("topK");
  const setsEffort = effort !== "provider-default" && (traits.thinks || Boolean(options.reasoning));
  if (effort !== "none" && effort !== "provider-default") {
    if (setsEffort) options.reasoning ??= { maxTokens: EFFORT[effort] };
    else leaveOut("reasoning");
  }

  const tools = (call.tools ?? []).flatMap((tool) => {
    if (tool.type !== "function") return leaveOut(`provider tool ${tool.id}`);
    if (tool.inputExamples?.length) leaveOut("inputExamples");
    const { name, description, inputSchema: parameters } = tool;
    return [{ type: "function", function: { name, description, parameters } } as const];
  });
  const request: ChatRequest = {
    model,
    messages: call.prompt.flatMap((message) => toMessages(message, traits, leaveOut)),
    max_tokens: call.maxOutputTokens,
    temperature: call.temperature,
    top_p: call.topP,
    top_k: traits.takesTopK ? call.topK : undefined,
    presence_penalty: call.presencePenalty,
    frequency_penalty: call.frequencyPenalty,
    stop: call.stopSequences,
    seed: call.seed,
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

type LeaveOut = (feature: string) => [];

function toMessages(message: SdkMessage, traits: ModelTraits, leaveOut: LeaveOut): Message[] {
  if (message.role === "system") return [{ role: "system", content: message.content }];
  if (message.role === "tool") {
    return message.content.flatMap((part): Message[] =>
      part.type === "tool-result"
        ? [{ role: "tool", tool_call_id: part.toolCallId, content: toResult(part.output, leaveOut) }]
        : [],
    );
  }
  if (message.role === "user") {
    const parts = message.content.flatMap((part) =>
      part.type === "text" ? [part] : fromFile(part, traits, leaveOut),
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
    else if (part.type !== "tool-call") leaveOut(`${part.type} parts in an assistant's message`);
    else
      calls.push({ id: part.toolCallId, function: { name: part.toolName, arguments: part.input as object } });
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

function fromFile(
  { data: file, mediaType }: FilePart,
  traits: ModelTraits,
  leaveOut: LeaveOut,
): ContentPart[] {
  if (file.type === "text") return [{ type: "text", text: file.text }];
  if (file.type === "data" && mediaType.startsWith("text")) {
    const { data } = file;
    const bytes = typeof data === "string" ? Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)) : data;
    return [{ type: "text", text: new TextDecoder().decode(bytes) }];
  }
  if (file.type !== "data" || !mediaType.startsWith("image") || !traits.takesMedia)
    return leaveOut(`${mediaType} files`);
  const { data } = file;
  const base64 =
    typeof data === "string" ? data : btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
  return [{ type: "image_url", image_url: { url: `data:${mediaType};base64,${base64}` } }];
}

/** A chat template has no field for a failure, so the text says it. */
function toResult(output: ToolOutput, leaveOut: LeaveOut): unknown {
  if (output.type === "execution-denied")
    return `Error: the call was denied, and the tool did not run.${output.reason ? ` Reason: ${output.reason}` : ""}`;
  if (output.type === "error-text") return `Error: the tool failed. ${output.value}`;
  if (output.type === "error-json") return `Error: the tool failed. ${JSON.stringify(output.value)}`;
  if (output.type !== "content") return output.value;
  return output.value
    .flatMap((part) => (part.type === "text" ? [part.text] : leaveOut("files in a tool's result")))
    .join("\n");
}
