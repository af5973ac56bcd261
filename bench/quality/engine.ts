/** The built library, as an app loads it. */

import * as transformers from "@huggingface/transformers";

const ENTRY = new URL("../../web/dist/transformers.js", import.meta.url).href;

export async function start(pipeline: object) {
  const { chat, createEngine } = await import(ENTRY);
  const engine = await createEngine(transformers, pipeline);
  return async (request: object) => (await chat(engine, request)).choices[0];
}
