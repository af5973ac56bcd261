/** The probability of each of some labels being the model's whole reply. */

import type { Turn } from "../chat/turn.ts";
import { WebConstrainError } from "../errors.ts";
import { type FittedTurn, requireRoom } from "./fit.ts";
import { Forcer } from "./forcer.ts";
import type { RunningModel } from "./generation.ts";
import type { Host, Input } from "./host.ts";
import { logTotal, unusableLogits } from "./probabilities.ts";
import { encodePieces } from "./prompt-tokens.ts";

/** Bounds the logits that one pass gives. */
const MAX_ROWS = 16;
const STOP = -1;

/**
 * A label is scored as its tokens and then any stop token, so one that begins another gets no head start.
 * Labels share the passes over the tokens that they share. The results add up to 1.
 */
export async function labelProbabilities(
  model: RunningModel,
  fitted: FittedTurn,
  labels: readonly string[],
  signal: AbortSignal,
): Promise<number[]> {
  const { host, cache } = model;
  const encode = (text: string) => host.encode(text);
  const prompt = [...fitted.prompt, ...leadIn(host, fitted.turn)];
  const paths = labels.map((text) => [...encodePieces(host.bundle, encode, [{ text, literal: true }]), STOP]);
  requireRoom(host, prompt, Math.max(...paths.map((path) => path.length)));
  cache.beginReply(prompt, fitted.settings.reusePrompt);
  /** For each start of a label, the log probability of each token that follows it in some label. */
  const next = new Map<string, Map<number, number>>();
  const after = (path: number[], length: number) =>
    next.get(path.slice(0, length).join()) as Map<number, number>;
  for (const path of paths) {
    path.forEach((id, length) => {
      next.set(path.slice(0, length).join(), (after(path, length) ?? new Map()).set(id, Number.NaN));
    });
  }

  const scored = new Set<Map<number, number>>();
  // In this order each label finds the most of itself in the cache.
  for (const path of paths.toSorted((a, b) => (a.join() < b.join() ? -1 : 1))) {
    for (let length = 0; length < path.length; length++) {
      if (scored.has(after(path, length))) continue;
      if (model.isInterrupted)
        throw new WebConstrainError("unfinished", "The choice of a label was interrupted.");
      const rowCount = host.abilities.drafts ? Math.min(path.length - length, MAX_ROWS) : 1;
      const inputs = [...prompt, ...path.slice(0, length + rowCount - 1)];
      for (const [row, logits] of (await cache.logitsAfter(inputs, rowCount, signal)).entries()) {
        score(after(path, length + row), await logits.read(), host.bundle.stopTokenIds);
        scored.add(after(path, length + row));
      }
    }
  }

  const logs = paths.map((path) =>
    path.reduce((sum, id, at) => sum + (after(path, at).get(id) as number), 0),
  );
  const highest = logs.reduce((a, b) => Math.max(a, b));
  const weights = logs.map((log) => Math.exp(log - highest));
  const total = weights.reduce((a, b) => a + b);
  if (Number.isNaN(total)) throw unusableLogits();
  return weights.map((weight) => weight / total);
}

/** What stands before any label: the end of a thought that the prompt opens, or the template's markers. */
function leadIn(host: Host, { thought, grammar }: Turn): Input[] {
  if (thought?.begin === "") return Array.from(host.encode(thought.end));
  const forcer = new Forcer(host.bundle, (text) => host.encode(text));
  const forced = grammar ? forcer.run(grammar.matcher(), MAX_ROWS) : [];
  const { controlTokens, stopTokenIds } = host.bundle;
  return forced.slice(
    0,
    forced.findLastIndex((id) => controlTokens.has(id) && !stopTokenIds.includes(id)) + 1,
  );
}

function score(followers: Map<number, number>, logits: Float32Array, stopIds: readonly number[]): void {
  const total = logTotal(logits);
  for (const id of followers.keys()) {
    const logit = id === STOP ? logTotal(Float32Array.from(stopIds, (stop) => logits[stop])) : logits[id];
    followers.set(id, logit - total);
  }
}
