/** A chat request from the app's side, where its zod or arktype schemas stay: they check the reply when it comes back. */

import { invalidRequest } from "../chat/errors.ts";
import { meantField, toolsOf } from "../chat/offer.ts";
import type { CallOptions, ChatRequest } from "../chat/request.ts";
import { withFunctionCall } from "./function-call.ts";
import { submit } from "./job-client.ts";
import type { Send } from "./jobs.ts";
import { plainRequest } from "./plain-request.ts";
import type { Choice, Chunk, Completion, Delta, FinishReason, Reply } from "./types.ts";
import { holdsValidator, parseValue } from "./value.ts";

/** What `chat.completions.create` does on any engine of ours. */
export async function createCompletion(
  send: Send,
  request: ChatRequest,
  options?: CallOptions,
): Promise<Reply> {
  if (request?.constraint)
    throw invalidRequest("/constraint", "The engine takes no constraint field. Call chat(engine, request).");
  return complete(send, request, options);
}

export async function complete(send: Send, request: ChatRequest, options?: CallOptions): Promise<Reply> {
  const plain = plainRequest(request);
  const schemas = validatingSchemas(request);
  const [own, other] = [request.signal, options?.signal];
  const signal = own && other ? AbortSignal.any([own, other]) : (own ?? other);
  const reply = await validated(await submit(send, { kind: "chat", request: plain }, signal), schemas);
  return plain.functions?.length ? withFunctionCall(reply) : reply;
}

async function validated(reply: Reply, schemas: Schemas): Promise<Reply> {
  if (!schemas.answer && schemas.byTool.size === 0) return reply;
  if (Symbol.asyncIterator in reply) return withParsedValues(reply, schemas);
  for (const { message, finish_reason } of (reply as Completion).choices)
    await addParsed(message, finish_reason, schemas);
  return reply;
}

interface Schemas {
  answer?: unknown;
  byTool: Map<string, unknown>;
}

function validatingSchemas(request: ChatRequest): Schemas {
  const { constraint, response_format: format } = request;
  const tools = toolsOf(request);
  const answer = constraint?.schema ?? format?.schema ?? format?.json_schema?.schema;
  const byTool = new Map<string, unknown>();
  for (const tool of Array.isArray(tools) ? tools : []) {
    const fields = [Object(tool).function, tool].flatMap((owner) => Object.entries(Object(owner)));
    const field = (name: string) => fields.find(([key]) => meantField(key) === name)?.[1];
    if (holdsValidator(field("parameters"))) byTool.set(field("name") as string, field("parameters"));
  }
  return { answer: holdsValidator(answer) ? answer : undefined, byTool };
}

async function addParsed(message: Choice["message"], reason: FinishReason, schemas: Schemas): Promise<void> {
  for (const [index, { function: call }] of (message.tool_calls ?? []).entries()) {
    // A custom call has no function.
    const schema = schemas.byTool.get(call?.name);
    if (schema) call.parsed_arguments = await parseValue(schema, call.arguments, `/${index}/arguments`);
  }
  if (schemas.answer && reason === "stop")
    message.parsed = await parseValue(schemas.answer, message.content ?? "");
}

/** The values join the chunk that has the finish reason, or their error comes in its place. */
async function* withParsedValues(chunks: AsyncIterable<Chunk>, schemas: Schemas): AsyncGenerator<Chunk> {
  let deltas: Delta[] = [];
  for await (const chunk of chunks) {
    for (const { delta, finish_reason } of chunk.choices) {
      deltas.push(delta);
      if (finish_reason === "stop" || finish_reason === "tool_calls") {
        const message = joined(deltas);
        await addParsed(message, finish_reason, schemas);
        if ("parsed" in message) delta.parsed = message.parsed;
        const parts = message.tool_calls.map(({ function: { name, ...call } }, index) => ({
          index,
          function: { ...call, arguments: "" },
        }));
        const parsed = parts.filter((part) => "parsed_arguments" in part.function);
        if (parsed.length > 0) delta.tool_calls = parsed;
      }
      if (finish_reason) deltas = [];
    }
    yield chunk;
  }
}

function joined(deltas: Delta[]): Choice["message"] & Required<Pick<Choice["message"], "tool_calls">> {
  const tool_calls: NonNullable<Choice["message"]["tool_calls"]> = [];
  for (const { index, id = "", function: part } of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
    tool_calls[index] ??= { id, type: "function", function: { name: part?.name ?? "", arguments: "" } };
    tool_calls[index].function.arguments += part?.arguments ?? "";
  }
  return { role: "assistant", content: deltas.map(({ content }) => content ?? "").join(""), tool_calls };
}
