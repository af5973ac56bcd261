/** The engine's side of `choose`: weighs what the model says of each label with the vote of the texts like the message. */

import { Memo } from "../chat/examples/memo.ts";
import type { Pool } from "../chat/examples/pool.ts";
import { sharesOf } from "../chat/examples/vote.ts";
import { answersYesOrNo, type LabelSet, repliesOf } from "../chat/labels.ts";
import type { Settings } from "../chat/options.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { requireRoom } from "../decode/fit.ts";
import { fitWithExamples } from "../decode/fit-examples.ts";
import type { RunningModel } from "../decode/generation.ts";
import { type Input, sizeOf } from "../decode/host.ts";
import { searchLikeliest, searchPromising } from "../decode/label-search.ts";
import { type Branch, LabelScores, LabelTree, promptForLabels } from "../decode/labels.ts";

/** A label's prior is its probability after this message, which says nothing. */
const BLANK = "N/A";
/** Taking out all of a prior favours rare labels too much. */
const PRIOR_SHARE = 0.7;
/** A small model is too sure of itself. Its weight falls from the first figure to the second as the vote grows sure. */
const [MODEL_ALONE, MODEL_BESIDE_VOTE] = [0.7, 0.2];
/** The model is not asked if the vote gives one label this much, and rests on meaning or on enough examples. */
const SURE = 0.95;
const KEPT_COUNT = 8;

export interface Choosing {
  set: LabelSet;
  request: ChatRequest;
  settings: Settings;
  pool: Pool;
  /** Checks a request, and makes its turn. */
  turnOf(request: ChatRequest, settings: Settings): Promise<Turn>;
  signal: AbortSignal;
}

interface KnownLabels {
  tree: LabelTree;
  /** By the tokens of a blank prompt. */
  priors: Memo<Map<Branch, number>>;
}

export class Chooser {
  readonly #known = new Memo<KnownLabels>(KEPT_COUNT);

  constructor(private readonly model: RunningModel) {}

  /** Does all that needs no model. The function does the rest, and gives each label's probability. */
  async prepare(choosing: Choosing): Promise<() => Promise<number[]>> {
    const { set, request, settings, pool, turnOf } = choosing;
    const prompt = { ...settings.prompt, examples: pool.rows };
    const { calibrate } = settings.choice;
    const turn = await turnOf(request, { ...settings, prompt });
    if (calibrate === false) return () => this.#weigh(choosing, turn);

    // An app that words the prompt itself may well put its list of labels into the message.
    const isPlainMessage = calibrate === true || prompt.instructions !== false;
    if (!isPlainMessage && pool.rows.length === 0) return () => this.#weigh(choosing, turn);
    const voters = await pool.voteAmong(set, isPlainMessage);
    const vote = await voters.on(turn.input);
    const shares = sharesOf(vote);
    if ((pool.embedder || voters.isProven) && Math.max(...shares) >= SURE) return async () => shares;
    const last = request.messages.findLastIndex(({ role }) => role === "user");
    if (!isPlainMessage || last < 0 || answersYesOrNo(set)) return () => this.#weigh(choosing, turn, vote);
    const messages = request.messages.with(last, { role: "user", content: BLANK });
    const blank = await turnOf(
      { ...request, messages },
      { ...settings, prompt: { ...prompt, examplePick: "fixed" } },
    );
    return () => this.#weigh(choosing, turn, vote, blank);
  }

  /** Without a `vote`, these are the model's own shares. */
  async #weigh(choosing: Choosing, turn: Turn, vote?: number[], blank?: Turn): Promise<number[]> {
    const { set, settings, signal } = choosing;
    const { host, cache } = this.model;
    const replies = repliesOf(set, settings.prompt.instructions);
    const { tree, priors } = await this.#known.get(JSON.stringify(replies), async () => ({
      tree: new LabelTree(host, replies),
      priors: new Memo(KEPT_COUNT),
    }));
    const promptOf = async (given: Turn) =>
      promptForLabels(host, await fitWithExamples(host, given, settings.decode, signal, tree.maxTokens));

    const prompt = await promptOf(turn);
    requireRoom(host, prompt, tree.maxTokens);
    const scores = new LabelScores(this.model, tree, prompt, new Map());
    // The blank may be longer than the message, and then too long.
    const blankPrompt = blank && (await promptOf(blank).catch(() => signal.throwIfAborted()));
    const prior =
      blankPrompt && sizeOf(blankPrompt) + tree.maxTokens <= host.contextWindow
        ? new LabelScores(
            this.model,
            tree,
            blankPrompt,
            await priors.get(keyOf(blankPrompt), async () => new Map()),
          )
        : undefined;
    cache.beginReply(prompt, settings.decode.reusePrompt);

    const weight = vote ? modelWeight(vote) : 1;
    const combined = (label: number, byModel: number) => (vote?.[label] ?? 0) + weight * byModel;
    const { top } = settings.choice;
    let read = tree.order;
    if (top === false || top >= read.length) {
      // The message comes last, so that the cache is left with it.
      await prior?.read(read, signal);
      await scores.read(read, signal);
    } else if (vote) {
      await prior?.readFirstFork(signal);
      const priorOf = (first: Branch) => PRIOR_SHARE * (prior?.logs.get(first) ?? 0);
      read = await searchPromising(scores, top, priorOf, combined, signal);
      await prior?.read(read, signal);
    } else {
      read = await searchLikeliest(scores, top, signal);
    }

    const logs = replies.map(() => -Infinity);
    for (const label of read)
      logs[label] = combined(label, scores.atMost(label) - PRIOR_SHARE * (prior?.atMost(label) ?? 0));
    return sharesOf(logs);
  }
}

function modelWeight(vote: number[]): number {
  const entropy = sharesOf(vote).reduce((sum, share) => sum - (share && share * Math.log(share)), 0);
  const doubt = vote.length > 1 ? entropy / Math.log(vote.length) : 1;
  return MODEL_BESIDE_VOTE + doubt * (MODEL_ALONE - MODEL_BESIDE_VOTE);
}

function keyOf(prompt: readonly Input[]): string {
  return prompt.map((input) => (typeof input === "number" ? input : input.key)).join();
}
