/** The engine of `@huggingface/transformers-structured-output`, without its pass over the logits. */

import { type Engine, fetchVocabulary } from "./engine.ts";

export const structuredOutput: Engine = async (setup) => {
  const { hex, stopTokenIds, controlIds } = await fetchVocabulary(setup);
  const tokens = hex.map((text) =>
    Uint8Array.from(text.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16)),
  );
  const tokenizer = { tokens, eosTokenId: stopTokenIds.at(-1), specialTokenIds: controlIds };
  const mask = new Uint32Array(Math.ceil(tokens.length / 32));
  return async () => {
    const { createTokenConstraint, prepareTokenizer } = await import(/* @vite-ignore */ setup.moduleUrl);
    prepareTokenizer(tokenizer);
    return (schema) => {
      // It caches masks by the schema object, so a second walk is warm.
      const format = { type: "json_schema", json_schema: JSON.parse(schema) };
      return {
        start() {
          const constraint = createTokenConstraint(tokenizer, format);
          return {
            mask: () => constraint.fillMask(mask),
            accept(id) {
              try {
                constraint.commit(id);
                return true;
              } catch {
                return false;
              }
            },
          };
        },
      };
    };
  };
};
