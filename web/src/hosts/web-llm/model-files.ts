/** Reads a loaded model's own files, from web-llm's cache or else from where web-llm got the rest. */

import { WebConstrainError } from "../../errors.ts";
import { bundleFromTokenizer } from "../../tokenizer/index.ts";
import type { Bundle } from "../../types.ts";
import type { Model } from "./model.ts";

const DOWNLOAD_TIMEOUT_MS = 120_000;
/** Those of a conversation template that web-llm reads to write a prompt. */
const PROMPT_FIELDS = [
  "system_template",
  "system_message",
  "system_prefix_token_ids",
  "add_role_after_system_message",
  "render_empty_system_message",
  "roles",
  "role_templates",
  "role_content_sep",
  "role_empty_sep",
  "seps",
];

/** By web-llm's rule: a URL that names no revision gets the hub's "resolve/main/". */
function urlOf({ engine, id }: Model, filename: string): string | undefined {
  const record = engine.appConfig?.model_list.find((each) => each.model_id === id);
  const folder = record?.model.replace(/\/?$/, "/");
  return (
    folder && new URL(/.\/resolve\/.+\//.test(folder) ? filename : `resolve/main/${filename}`, folder).href
  );
}

/** Undefined if the app has chosen another store than the Cache API. */
async function openCache({ engine }: Model, name: string): Promise<Cache | undefined> {
  return (engine.appConfig?.cacheBackend ?? "cache") === "cache" ? caches.open(name) : undefined;
}

/** Undefined if the model has no such file. Either answer is cached beside the weights, so it serves offline. */
async function readFile(model: Model, filename: string): Promise<Response | undefined> {
  const url = urlOf(model, filename);
  if (!url) return undefined;
  const cache = await openCache(model, "webllm/model");
  const cached = await cache?.match(url);
  if (cached) return cached;
  // Under a key of our own, since web-llm would take an entry under the file's for the file.
  const absenceKey = `${url}?absent`;
  // The file may have appeared since, so the entry counts only while the server is out of reach.
  const wasAbsent = await cache?.match(absenceKey);
  const signal = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  const response = await fetch(url, { signal }).catch((error) =>
    wasAbsent ? undefined : Promise.reject(error),
  );
  if (!response) return undefined;
  // A single-page app's server answers every unknown path with its page.
  const isPage = response.headers.get("content-type")?.startsWith("text/html");
  if ([403, 404].includes(response.status) || (response.ok && isPage)) {
    cache?.put(absenceKey, new Response()).catch(() => {});
    return undefined;
  }
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  cache?.put(url, response.clone()).catch(() => {});
  return response;
}

/** Whether the app has changed how the conversation template that the model came with writes a prompt. */
export async function isCustomised(model: Model): Promise<boolean> {
  const { conv_config, conv_template } = model.pipeline.config;
  const record = model.engine.appConfig?.model_list.find((each) => each.model_id === model.id);
  // The options that were given to `reload` are not kept apart from the file's.
  const url = urlOf(model, "mlc-chat-config.json");
  const file = url && (await (await openCache(model, "webllm/config"))?.match(url));
  if (!file && record?.overrides?.conv_template) return true;
  const own = Object(file ? (await file.json()).conv_template : conv_template);
  const used: Record<string, unknown> = { ...Object(conv_template), ...conv_config };
  return PROMPT_FIELDS.some(
    (field) => JSON.stringify(used[field] ?? null) !== JSON.stringify(own[field] ?? null),
  );
}

export async function bundleFromFiles(model: Model): Promise<Bundle> {
  const { config, conversation, fullVocabSize } = model.pipeline;
  const refuse = (reason: string, cause?: unknown) => {
    const remedy = `Run \`webconstrain package ${model.id}\`, and call attach(engine, await loadBundle(url)).`;
    return new WebConstrainError("no-bundle", `${reason}. ${remedy}`, "", { cause });
  };
  const read = <Content>(filename: string, parse: (file: Response) => Promise<Content>) =>
    readFile(model, filename)
      .then((file) => file && parse(file))
      .catch((error) => {
        throw refuse(`The ${filename} of "${model.id}" could not be read (${error.message})`, error);
      });

  const [tokenizer, tokenizerConfig] = await Promise.all([
    config.tokenizer_files.includes("tokenizer.json") && read("tokenizer.json", (file) => file.arrayBuffer()),
    read("tokenizer_config.json", (file) => file.json()),
  ]);
  if (!tokenizer)
    throw refuse(`"${model.id}" has no tokenizer.json, the one format that is read with no bundle`);
  const chatTemplate = tokenizerConfig?.chat_template
    ? undefined
    : await read("chat_template.jinja", (file) => file.text());
  return bundleFromTokenizer({
    tokenizer,
    tokenizerConfig,
    chatTemplate,
    stopTokenIds: conversation.config.stop_token_ids,
    eosTokenIds: config.eos_token_id,
    stopStrings: conversation.config.stop_str,
    // With a conversation template of the app's own, the chat template is not used.
    convTemplate: (await isCustomised(model)) ? undefined : conversation.config,
    vocabSize: fullVocabSize,
    model: model.id,
  });
}
