/** Copies a request as plain data. It can then cross to a worker, and the app's later changes do not reach it. */

import { constraintOf, jsonSchemaOf } from "../chat/constraint.ts";
import { invalidRequest } from "../chat/errors.ts";
import { rowsOf } from "../chat/examples/rows.ts";
import { meantField } from "../chat/offer.ts";
import type { ChatRequest } from "../chat/request.ts";
import { standardRequest } from "../chat/standard-request.ts";
import { pointerTo } from "../grammar/front-ends/json-text.ts";

/** A reply's message may come back with what the app's validators made of it, which is not for the model. */
const PARSED = /^\/messages\/\d+\/(?:parsed|tool_calls\/\d+\/function\/parsed_arguments)$/;
const READ_BY_MODEL = /^\/(?:messages\/\d+\/(?:content|tool_calls)|extra_body|chat_template_kwargs)\b/;
const EXAMPLES = "/extra_body/webconstrain/examples";
const TOOL_FIELD = /^\/(?:tools|functions)\/\d+(?:\/function)?\/([^/]+)$/;

/** A `response_format` becomes the `constraint`, a zod or arktype schema its JSON Schema, and the signal and the callback are left out. */
export function plainRequest(request: ChatRequest): ChatRequest {
  if (Object(request) !== request) throw invalidRequest("", "A request is an object, such as { messages }.");
  const { signal, onPromptProgress, constraint, response_format, ...rest } = request;
  return {
    ...standardRequest(copied(rest, "", []) as ChatRequest),
    constraint: constraintOf(request) as ChatRequest["constraint"],
  };
}

/** `structuredClone` refuses functions and a framework's proxies, and JSON would lose a sound's samples. */
function copied(value: unknown, path: string, parents: readonly unknown[]): unknown {
  if (PARSED.test(path)) return undefined;
  if (path === EXAMPLES && value !== undefined) return rowsOf(value);
  if (Object(value) !== value || ArrayBuffer.isView(value)) return value;
  if (meantField(TOOL_FIELD.exec(path)?.[1] ?? "") === "parameters") return jsonSchemaOf(value, path);
  if (parents.includes(value))
    throw invalidRequest(path, "This value holds itself. Pass plain data, or text.");
  const given = typeof Object(value).toJSON === "function" ? Object(value).toJSON() : value;
  if (Object(given) !== given) return given;
  const kind = {}.toString.call(given).slice("[object ".length, -1);
  if (kind !== "Object" && kind !== "Array") {
    // A field of the request itself, such as a callback, must stay visible for the engine to refuse it.
    if (!READ_BY_MODEL.test(path)) return parents.length === 1 ? kind : undefined;
    throw invalidRequest(path, `The model cannot read a value of type ${kind}. Pass plain data, or text.`);
  }
  const within = [...parents, value];
  if (Array.isArray(given))
    return Array.from(given, (item, index) => copied(item, `${path}/${index}`, within));
  return Object.fromEntries(
    Object.entries(given).map(([key, item]) => [key, copied(item, pointerTo(path, key), within)]),
  );
}
