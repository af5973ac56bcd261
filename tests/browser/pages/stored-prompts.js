// Each call makes a new engine, which has only the browser's storage to go by.

import { chat, warm } from "/dist/transformers.js";
import { engineOn } from "./transformers-engine.js";

const system = (word) => ({ role: "system", content: ` ${word}`.repeat(24) });
const SECRET = { role: "user", content: " secret".repeat(20) };

export async function ask({ device = "wasm", word = "one", user = "Hi", loading, history, ...options }) {
  const warnings = [];
  const onWarning = ({ code }) => code === "not-stored" && warnings.push(code);
  const engine = await engineOn(device, { storePrompts: { name: "v1" }, onWarning, ...options }, loading);
  const earlier = [system(word), ...(history ? [SECRET, { role: "assistant", content: "Yes." }] : [])];
  if (history === "warmed") await warm(engine, { messages: earlier });
  const messages = [...earlier, { role: "user", content: user }];
  const { choices, usage } = await chat(engine, { messages, max_tokens: 2, logprobs: true, top_logprobs: 3 });
  const logprobs = choices[0].logprobs.content.flatMap((token) =>
    token.top_logprobs.map((top) => top.logprob),
  );
  return { cached: usage.prompt_tokens_details.cached_tokens, logprobs, warnings };
}

/** Gives each entry's address, after `change` has had its bytes. */
export async function entries(change) {
  const cache = await caches.open("webconstrain-prompts");
  const keys = await cache.keys();
  for (const key of change ? keys : []) {
    const response = await cache.match(key);
    await cache.put(key, new Response(change(new Uint8Array(await response.arrayBuffer())), response));
  }
  return keys.map(({ url }) => url);
}
