/** Transformers.js by itself, and with its own structured-output package. */

import type { PreTrainedModel, PreTrainedTokenizer, Tensor } from "@huggingface/transformers";
import { StructuredOutputProcessor } from "@huggingface/transformers-structured-output";

export interface PeerRequest {
  messages: { role: string; content: string }[];
  tools?: object[];
  /** Enforced by the structured-output package. */
  schema?: { type: "object" };
  max_tokens: number;
}

export function start({ model, tokenizer }: { model: PreTrainedModel; tokenizer: PreTrainedTokenizer }) {
  return async ({ messages, tools, schema, max_tokens }: PeerRequest) => {
    const inputs = tokenizer.apply_chat_template(messages, { tools, add_generation_prompt: true });
    const { input_ids } = inputs as { input_ids: Tensor };
    const mask =
      schema && new StructuredOutputProcessor(tokenizer, { type: "json_schema", json_schema: schema });
    const settings = { max_new_tokens: max_tokens, do_sample: false, logits_processor: mask };
    const output = (await model.generate({ ...(inputs as object), ...settings })) as Tensor;
    const written = Array.from(output.data as BigInt64Array, Number).slice(input_ids.size);
    if (written.at(-1) === tokenizer.eos_token_id) written.pop();
    // A call's markers may be special tokens.
    return { text: written.length ? tokenizer.decode(written, { clean_up_tokenization_spaces: false }) : "" };
  };
}
