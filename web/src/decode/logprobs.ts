/** Keeps a reply's `logprobs` to the tokens that can be written, though the model drew among others too. */

import { bytesOf, longestTokenAt } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import type { Logprob, TokenLogprob } from "./host.ts";
import { allows } from "./probabilities.ts";
import type { Wishes } from "./wishes.ts";

export function nameOf(bundle: Bundle, id: number): Omit<Logprob, "logprob"> {
  const name = bundle.controlTokens.get(id);
  const bytes = name === undefined ? bundle.tokenBytes(id) : new TextEncoder().encode(name);
  return { token: new TextDecoder().decode(bytes), bytes: [...bytes] };
}

/** Names each refused token by the one that would be written for it, and adds up those that are then the same. */
export function asWritten(
  bundle: Bundle,
  { top_logprobs: rivals, ...own }: TokenLogprob,
  first: { id: number; written: number },
  mask: Int32Array,
  wishes: Wishes,
): TokenLogprob {
  const named = (id: number, { logprob }: Logprob) => ({ ...nameOf(bundle, id), logprob });
  const merged = new Map<string, Logprob>();
  for (const rival of rivals) {
    const bytes = String.fromCharCode(...(rival.bytes ?? []));
    const id = longestTokenAt(bundle, bytes);
    const isRefused = id >= 0 && bytesOf(bundle, id) === bytes && !allows(mask, id) && wishes.has(id);
    const wish = isRefused ? wishes.of(id) : undefined;
    const written = id === first.id ? first.written : wish ? wishes.firstToken(wish) : -1;
    if (isRefused && written < 0) continue;
    const entry = isRefused ? named(written, rival) : rival;
    const key = `${entry.token} ${entry.bytes}`;
    const same = merged.get(key);
    if (same) same.logprob = Math.log(Math.exp(same.logprob) + Math.exp(entry.logprob));
    else merged.set(key, { ...entry });
  }
  const chosen = first.written === first.id ? own : named(first.written, own);
  return {
    ...(merged.get(`${chosen.token} ${chosen.bytes}`) ?? chosen),
    top_logprobs: [...merged.values()].sort((a, b) => b.logprob - a.logprob),
  };
}
