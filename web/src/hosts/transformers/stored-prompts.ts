/** Carries the attention caches of prompts' starts from one page load to the next. */

import type { Warning } from "../../api/engine-options.ts";
import { sha256 } from "../../bundle/hash.ts";
import { invalidOption } from "../../chat/errors.ts";
import type { HostStore, Input } from "../../decode/host.ts";
import type { Layout } from "./cache-tensors.ts";
import { PromptStore } from "./prompt-store.ts";
import { MIN_RECALLED, type Sequence } from "./sequence.ts";

/** Any tokens serve. A few of them pass through every layer, and through the encoding of positions. */
const PROBE = [1, 50, 100, 200];

export interface StorePrompts {
  /** Names the model's weights. Entries that were stored under another name are not used. */
  name: string;
  /** Also store the messages of users and of the model that you pass to `warm`. Default false. */
  conversations?: boolean;
}

export function checkStorePrompts(given: StorePrompts): void {
  const { name, conversations = false, ...unknown } = Object(given);
  if (
    typeof name !== "string" ||
    !name ||
    typeof conversations !== "boolean" ||
    Object.keys(unknown).length > 0
  )
    throw invalidOption(
      'storePrompts must name the weights, as in { name: "granite-q8-v1" }. Its one other field is conversations: true.',
    );
}

/** Undefined, after a warning, where nothing can be stored. */
export async function openStore(
  { name, conversations = false }: StorePrompts,
  sequence: Sequence,
  maxBytes: number,
  warn: (warning: Warning) => void,
): Promise<HostStore | undefined> {
  const giveUp = (cause: string) =>
    void warn({ code: "not-stored", path: "", message: `Prompts are not kept across page loads: ${cause}.` });
  if (!globalThis.caches) return giveUp("there is no Cache API here. It takes a page on https or localhost");
  const probe = await sequence.probe(PROBE);
  if (!probe) return giveUp("this kind of model has no cache that can be cut");
  // Other weights, or another runtime's rounding, give other logits. Their entries are then never found.
  const logits = await sha256(new Uint8Array(probe.logits.slice().buffer));
  const weights = JSON.stringify([name, probe.layout.description, logits]);
  const store = new PromptStore(weights, maxBytes, (error) => giveUp(String(error).replace(/\.$/, "")));
  return { conversations, keep: (start) => keep(start, sequence, probe.layout, store) };
}

async function keep(inputs: readonly Input[], sequence: Sequence, layout: Layout, store: PromptStore) {
  const start = inputs as number[];
  const size = start.length * layout.tokenBytes;
  if (start.length <= MIN_RECALLED) return;
  if (sequence.has(start)) {
    if (await store.has(start, size)) return;
  } else {
    const bytes = await store.read(start, size);
    if (bytes) return sequence.adopt(start, layout.unpack(bytes, start.length));
  }
  await sequence.whenRead(start, (pack) => store.write(start, size, pack));
}
