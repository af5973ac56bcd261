/** How likely a model is to give each of some texts as its whole reply. */

import type { Turn } from "../chat/turn.ts";
import type { FittedTurn } from "./fit.ts";
import { Forcer } from "./forcer.ts";
import type { RunningModel } from "./generation.ts";
import type { Host, Input } from "./host.ts";
import { logTotal, unusableLogits } from "./probabilities.ts";
import { encodePieces } from "./prompt-tokens.ts";

/** Bounds the logits that one pass gives. */
const MAX_ROWS = 16;
const STOP = -1;
const LEAST_LOG = -1000;

/** A start that some labels share. The root has no token. */
export interface Branch {
  token: number;
  labelCount: number;
  next: Map<number, Branch>;
}

/** A label is its tokens and then any stop token, so one that begins another gets no head start. */
export class LabelTree {
  /** For each label, its branches from the root to its stop token. */
  readonly paths: Branch[][];
  /** In this order each label finds the most of itself in the cache. */
  readonly order: number[];
  /** The tokens of the longest label. */
  readonly maxTokens: number;
  /** How many tokens all labels begin with. */
  readonly sharedCount: number;

  constructor(host: Host, texts: readonly string[]) {
    const root: Branch = { token: STOP, labelCount: texts.length, next: new Map() };
    this.paths = texts.map((text) => {
      const path = [root];
      const ids = encodePieces(host.bundle, (part) => host.encode(part), [{ text, literal: true }]);
      for (const token of [...ids, STOP]) {
        const { next } = path[path.length - 1];
        const branch = next.get(token) ?? { token, labelCount: 0, next: new Map() };
        branch.labelCount++;
        next.set(token, branch);
        path.push(branch);
      }
      return path;
    });
    const keys = this.paths.map((path) => path.map(({ token }) => token).join());
    this.order = [...keys.keys()].sort((a, b) => (keys[a] < keys[b] ? -1 : 1));
    this.maxTokens = Math.max(...this.paths.map((path) => path.length - 1));
    const shared = this.paths[0].slice(1, -1).filter(({ labelCount }) => labelCount === texts.length);
    this.sharedCount = shared.length;
  }
}

/** The labels' log probabilities after one prompt, as far as they are known. Labels share the passes over shared tokens. */
export class LabelScores {
  constructor(
    private readonly model: RunningModel,
    readonly tree: LabelTree,
    private readonly prompt: readonly Input[],
    /** Of a branch's token, given those before it. A branch is known together with its siblings. */
    readonly logs: Map<Branch, number>,
  ) {}

  /** The label's log probability if it has been read, and otherwise a bound on it from above. */
  atMost(label: number): number {
    return this.tree.paths[label].reduce((sum, branch) => sum + (this.logs.get(branch) ?? 0), 0);
  }

  /** Reads as far as the first token in which labels differ. */
  readFirstFork(signal: AbortSignal): Promise<void> {
    return this.#read(this.tree.paths[0].slice(0, this.tree.sharedCount + 2), signal);
  }

  async read(labels: readonly number[], signal: AbortSignal): Promise<void> {
    const wanted = new Set(labels);
    for (const label of this.tree.order)
      if (wanted.has(label)) await this.#read(this.tree.paths[label], signal);
  }

  async #read(path: Branch[], signal: AbortSignal): Promise<void> {
    const { host, cache } = this.model;
    for (let at = 1; at < path.length; at++) {
      if (this.logs.has(path[at])) continue;
      this.model.interruption.signal.throwIfAborted();
      cache.turnTo(this.prompt);
      const rowCount = host.abilities.drafts ? Math.min(path.length - at, MAX_ROWS) : 1;
      const inputs = [...this.prompt, ...path.slice(1, at + rowCount - 1).map(({ token }) => token)];
      for (const [row, logits] of (await cache.logitsAfter(inputs, rowCount, signal)).entries())
        this.#record(path[at + row - 1], await logits.read());
    }
  }

  #record({ next }: Branch, logits: Float32Array): void {
    const total = logTotal(logits);
    const stops = Float32Array.from(this.model.host.bundle.stopTokenIds, (id) => logits[id]);
    for (const [token, branch] of next) {
      const log = (token === STOP ? logTotal(stops) : logits[token]) - total;
      if (!Number.isFinite(total) || Number.isNaN(logits[token])) throw unusableLogits();
      // Scores are subtracted from each other, so each must be finite.
      this.logs.set(branch, Number.isFinite(log) ? log : LEAST_LOG);
    }
  }
}

/** All that the model reads before a label. */
export function promptForLabels(host: Host, { prompt, turn }: FittedTurn): Input[] {
  return [...prompt, ...leadIn(host, turn)];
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
