/** Finds a model's chat template. The library's tokenizers know only the one in tokenizer_config.json. */

import { WebConstrainError } from "../../errors.ts";
import { templatesOf } from "../../tokenizer/declarations.ts";
import type { ChatTemplates } from "../../types.ts";
import type { Library, Model, Processor, Tokenizer } from "./library.ts";

const FILE = "chat_template.jinja";

export interface ModelParts {
  model: Model;
  tokenizer: Tokenizer;
  processor?: Processor;
}

/** `modelId` is what the model was loaded by. Neither a model nor a pipeline remembers that. */
export async function ownTemplates(
  library: Library,
  { tokenizer, processor }: ModelParts,
  modelId?: string,
): Promise<ChatTemplates["templates"] | undefined> {
  const loaded =
    templatesOf(processor?.chat_template, "the processor's chat_template") ??
    templatesOf(tokenizer.chat_template, "the tokenizer's chat_template");
  if (loaded) return loaded;
  if (modelId === undefined) {
    const message =
      `The model's tokenizer has no chat template. If the model keeps it in ${FILE}, say where the model was loaded from, ` +
      'as in createEngine(transformers, pipeline, { modelId: "owner/name" }). Otherwise pass a template as chatTemplate.';
    throw new WebConstrainError("no-chat-template", message);
  }
  const text = await readFile(library, modelId).catch((cause) => {
    const message = `The ${FILE} of "${modelId}" could not be read (${cause.message}). Correct modelId, or pass chatTemplate.`;
    throw new WebConstrainError("no-chat-template", message, "", { cause });
  });
  return templatesOf(text, FILE);
}

/** A processor is the library's one public way to this file, through its own hosts, folders and caches. */
async function readFile({ Processor }: Library, modelId: string): Promise<string> {
  class TemplateOnly extends Processor {
    static uses_chat_template_file = true;
  }
  const text = (await TemplateOnly.from_pretrained(modelId)).chat_template ?? "";
  // A single-page app's server answers every unknown path with its page.
  if (/^\s*<(?:!doctype|html)/i.test(text)) throw new Error("the server answered with a web page");
  return text;
}
