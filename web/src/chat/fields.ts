/** Decides for each field of a request whether it is read, may be passed over, or asks for what no engine of ours does. */

import { pointerTo } from "../grammar/front-ends/json-text.ts";
import { nearName } from "../grammar/front-ends/near-name.ts";
import type { Finding } from "../types.ts";
import { invalidRequest } from "./errors.ts";
import { DEFAULTS } from "./options.ts";
import { type ChatRequest, SAMPLING_FIELDS } from "./request.ts";

const words = (text: string) => text.trim().split(/\s+/);

const SWITCHES = words("stream logprobs do_sample ignore_eos parallel_tool_calls continue_final_message");
const READ = [
  ...SAMPLING_FIELDS,
  ...SWITCHES,
  ...words(`
    messages model constraint response_format tools tool_choice functions function_call n stop stream_options signal
    max_tokens max_completion_tokens max_new_tokens reasoning_effort chat_template_kwargs add_generation_prompt
    extra_body onPromptProgress`),
];
const READ_IN_EXTRA_BODY = words("enable_thinking enable_latency_breakdown resumable webconstrain");

/** These concern a provider's accounts, logs, queue or speed, and leave the answer as it is. */
const BOOKKEEPING = words(`
  user metadata store service_tier safety_identifier prediction prompt_cache_key prompt_cache_options
  prompt_cache_retention request_id session_id priority cache_salt use_cache`);

/** Fields of OpenAI, vLLM and Transformers.js, each with the one value that describes what we do anyway. */
const NEUTRAL = new Map<string, unknown>(
  Object.entries({
    modalities: ["text"],
    verbosity: "medium",
    add_special_tokens: false,
    best_of: 1,
    echo: false,
    include_reasoning: true,
    include_stop_str_in_output: false,
    length_penalty: 1,
    min_p: 0,
    min_tokens: 0,
    skip_special_tokens: true,
    spaces_between_special_tokens: true,
    use_beam_search: false,
    diversity_penalty: 0,
    early_stopping: false,
    epsilon_cutoff: 0,
    eta_cutoff: 0,
    min_length: 0,
    min_new_tokens: 0,
    no_repeat_ngram_size: 0,
    num_beam_groups: 1,
    num_beams: 1,
    num_return_sequences: 1,
    return_full_text: false,
    typical_p: 1,
  }),
);

/** A message may carry an app's own fields, such as an id. These are the ones that other APIs show to the model. */
const UNREAD_IN_MESSAGE = Object.entries({
  audio: "Send its transcript as content.",
  images: 'Send each as a part of content, with type: "image_url".',
  prefix: "Set continue_final_message: true in the request.",
  toolCalls: 'Write "tool_calls".',
});

const ADVICE: [RegExp, string][] = [
  [/^guided_|^structured_outputs$|^(json_?)?schema$|^(format|grammar|regex)$/, "Use response_format."],
  [/^(system|prompt|input)$/, "Put the text into messages."],
  [/^documents$/, "Put it into chat_template_kwargs."],
  [/^chat_template$/, "Package the model with --chat-template."],
  [/^enable_thinking$|^webconstrain$/, "Put it into extra_body."],
  [/^abort_?signal$/i, 'Write "signal".'],
  [/^stop_?(sequences|strings)$/i, 'Write "stop".'],
  [/^max_?(length|output_?tokens)$/i, 'Write "max_tokens".'],
  [/^num_return_sequences$/, 'Write "n".'],
  [/^streamer$|^callback_function$/, "Set stream: true, and read the chunks."],
];

export interface UnreadField {
  path: string;
  message: string;
}

const isUnset = (value: unknown) => value == null || (Array.isArray(value) && value.length === 0);

/** The fields that could change the answer, and that nothing would act on. */
export function unreadFields(request: ChatRequest, takesTopK: boolean): UnreadField[] {
  const found: UnreadField[] = [];
  for (const [fields, owner, read] of [
    [request, "", READ],
    [request.extra_body, "/extra_body", READ_IN_EXTRA_BODY],
  ] as const) {
    for (const [name, value] of Object.entries(Object(fields))) {
      if (isUnset(value) || read.includes(name) || BOOKKEEPING.includes(name)) continue;
      if (NEUTRAL.has(name) && String(NEUTRAL.get(name)) === String(value)) continue;
      const message = `The field ${JSON.stringify(name)} is not supported here. ${adviceOn(name)}`;
      found.push({ path: pointerTo(owner, name), message });
    }
  }
  for (const [index, message] of [request.messages].flat().entries()) {
    for (const [name, advice] of UNREAD_IN_MESSAGE) {
      const value = Object(message)[name];
      if (!value || isUnset(value)) continue;
      found.push({
        path: `/messages/${index}/${name}`,
        message: `The model is not shown "${name}". ${advice}`,
      });
    }
  }
  return [...found, ...unmetFields(request, takesTopK)];
}

/** Fields that are read, but not with this value or beside these others. */
function unmetFields(request: ChatRequest, takesTopK: boolean): UnreadField[] {
  const found: UnreadField[] = [];
  const add = (name: string, problem: string) =>
    found.push({ path: `/${name}`, message: `${name} ${problem}` });
  for (const name of SWITCHES) {
    if (typeof (Object(request)[name] ?? false) !== "boolean") add(name, "must be true or false.");
  }
  if (typeof (request.extra_body?.enable_thinking ?? false) !== "boolean")
    found.push({ path: "/extra_body/enable_thinking", message: "enable_thinking must be true or false." });
  if (!takesTopK && request.top_k && request.temperature !== 0)
    add("top_k", "is not supported by web-llm's sampler. Use top_p.");
  const limit = request.max_completion_tokens ?? request.max_tokens;
  if (limit != null && (request.max_new_tokens ?? limit) !== limit)
    add("max_new_tokens", "differs from the request's other limit. Give only one.");
  if (request.add_generation_prompt === (request.continue_final_message ?? false))
    add("add_generation_prompt", "must be false with continue_final_message, and true without. Remove it.");
  return found;
}

function adviceOn(name: string): string {
  const known = ADVICE.find(([pattern]) => pattern.test(name))?.[1];
  if (known) return known;
  if (NEUTRAL.has(name)) return `Remove it, or set it to ${JSON.stringify(NEUTRAL.get(name))}.`;
  if (Object.values(DEFAULTS).some((stage) => Object.hasOwn(stage, name)))
    return "Put it into extra_body.webconstrain.";
  if (READ.includes(name)) return "Give it once, beside messages.";
  const meant = nearName(name, [...READ, ...READ_IN_EXTRA_BODY]);
  return meant && meant !== name
    ? `Write "${meant}".`
    : "Remove it, or put it into metadata if it is your own.";
}

export function refuseUnreadFields(request: ChatRequest, takesTopK: boolean): void {
  const [first] = unreadFields(request, takesTopK);
  if (first) throw invalidRequest(first.path, first.message);
}

export const ignoredField = (field: UnreadField): Finding => ({
  level: "warning",
  code: "ignored-field",
  ...field,
});
