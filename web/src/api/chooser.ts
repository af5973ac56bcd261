/** The engine's side of `choose`: weighs what the model says of each label with the vote of the texts like the message. */

import { Memo } from "../chat/examples/memo.ts";
import type { Pool } from "../chat/examples/pool.ts";
import { sharesOf } from "../chat/examples/vote.ts";
import { answersYesOrNo, areOpposites, type LabelSet, repliesOf } from "../chat/labels.ts";
import type { Settings } from "../chat/options.ts";
import type { ChatRequest } from "../chat/request.ts";
import type { Turn } from "../chat/turn.ts";
import { requireRoom } from "../decode/fit.ts";
import { fitWithExamples } from "../decode/fit-examples.ts";
import type { RunningModel } from "../decode/generation.ts";
import { type Input, sizeOf } from "../decode/host.ts";
import { searchLikeliest, searchPromising } from "../decode/label-search.ts";
import { type Branch, LabelScores, LabelTree, promptForLabels } from "../decode/labels.ts";

/** A message that says nothing, after which the model shows which labels it favours. */
const BLANK = "N/A";
/** Taking out all of that prior favours rare labels too much. */
const BLANK_SHARE = 0.7;
/** A small model is too sure of itself. Its weight falls from the first figure to the second as the vote grows sure. */
const [MODEL_ALONE, MODEL_BESIDE_VOTE] = [0.7, 0.2];
/** The model is not asked if the vote gives one label this much, and rests on meaning or on enough examples. */
const SURE = 0.95;
const KEPT_COUNT = 8;
/** Of priors, for each set of labels. */
const KEPT_SCORES = 500;

export interface Choosing {
  set: LabelSet;
  request: ChatRequest;
  settings: Settings;
  pool: Pool;
  /** Checks a request, and makes its turn. */
  turnOf(request: ChatRequest, settings: Settings): Promise<Turn>;
  signal: AbortSignal;
}

/** A label's prior is its mean log probability after these turns, and this share of it is taken out. */
interface Baseline {
  turns: Turn[];
  share: number;
}

interface KnownLabels {
  tree: LabelTree;
  /** By the tokens of a baseline's prompt. */
  known: Memo<Map<Branch, number>>;
}

export class Chooser {
  readonly #known = new Memo<KnownLabels>(KEPT_COUNT);

  constructor(private readonly model: RunningModel) {}

  /** Does all that needs no model. The function does the rest, and gives each label's probability. */
  async prepare(choosing: Choosing): Promise<() => Promise<number[]>> {
    const { set, request, settings, pool, turnOf } = choosing;
    const { calibrate } = settings.choice;
    const last = request.messages.findLastIndex(({ role }) => role === "user");
    /** `content` stands in for the user's last message. */
    function turnWith(options: Partial<Settings["prompt"]>, content?: string): Promise<Turn> {
      const messages =
        content === undefined ? request.messages : request.messages.with(last, { role: "user", content });
      const prompt = { ...settings.prompt, examples: pool.rows, ...options };
      return turnOf({ ...request, messages }, { ...settings, prompt });
    }
    const turn = await turnWith({});
    // An app that words the prompt itself may well put its list of labels into the message.
    const isPlainMessage = calibrate === true || settings.prompt.instructions !== false;
    if (calibrate === false || (!isPlainMessage && pool.rows.length === 0))
      return () => this.#weigh(choosing, turn);

    const voters = await pool.voteAmong(set, isPlainMessage);
    const vote = await voters.on(turn.input);
    const shares = sharesOf(vote);
    if ((pool.embedder || voters.isProven) && Math.max(...shares) >= SURE) return async () => shares;
    if (!isPlainMessage || last < 0) return () => this.#weigh(choosing, turn, vote);

    // Shown examples of opposites, a small model gets fewer right than with none.
    const { exampleCount, examplePick } = settings.prompt;
    const hides = exampleCount === "auto" && areOpposites(set);
    const shown = hides ? { exampleCount: 0 } : {};
    const asked = hides ? await turnWith(shown) : turn;
    if (!answersYesOrNo(set)) {
      const turns = [await turnWith({ ...shown, examplePick: "fixed" }, BLANK)];
      return () => this.#weigh(choosing, asked, vote, { turns, share: BLANK_SHARE });
    }

    // The model's own answers to examples of yes and no tell how far it leans.
    const inputs = hides ? await pool.balanced(turn.input, set, examplePick) : [];
    // An example may be too long for the window.
    const built = inputs.map((input) => turnWith(shown, input).catch(() => []));
    const turns = (await Promise.all(built)).flat();
    return () => this.#weigh(choosing, asked, vote, { turns, share: 1 });
  }

  /** Without a `vote`, these are the model's own shares. */
  async #weigh(choosing: Choosing, turn: Turn, vote?: number[], baseline?: Baseline): Promise<number[]> {
    const { set, settings, signal } = choosing;
    const { host, cache } = this.model;
    const replies = repliesOf(set, settings.prompt.instructions);
    const { tree, known } = await this.#known.get(JSON.stringify(replies), async () => ({
      tree: new LabelTree(host, replies),
      known: new Memo(Math.max(KEPT_COUNT, KEPT_SCORES / replies.length)),
    }));
    const promptOf = async (given: Turn) =>
      promptForLabels(host, await fitWithExamples(host, given, settings.decode, signal, tree.maxTokens));

    const prompt = await promptOf(turn);
    requireRoom(host, prompt, tree.maxTokens);
    const scores = new LabelScores(this.model, tree, prompt, new Map());
    const priors: LabelScores[] = [];
    for (const other of baseline?.turns ?? []) {
      // It may be longer than the message, and then too long.
      const inputs = await promptOf(other).catch(() => signal.throwIfAborted());
      if (!inputs || sizeOf(inputs) + tree.maxTokens > host.contextWindow) continue;
      const logs = await known.get(keyOf(inputs), async () => new Map());
      priors.push(new LabelScores(this.model, tree, inputs, logs));
    }
    const priorBy = (logOf: (prior: LabelScores) => number) =>
      priors.reduce((sum, prior) => sum + (Number(baseline?.share) * logOf(prior)) / priors.length, 0);
    cache.beginReply(prompt, settings.decode.reusePrompt);

    const weight = vote ? modelWeight(vote) : 1;
    const combined = (label: number, byModel: number) => (vote?.[label] ?? 0) + weight * byModel;
    const { top } = settings.choice;
    let read = tree.order;
    if (top === false || top >= read.length) {
      // The message comes last, so that the cache is left with it.
      for (const prior of priors) await prior.read(read, signal);
      await scores.read(read, signal);
    } else if (vote) {
      for (const prior of priors) await prior.readFirstFork(signal);
      const priorOf = (first: Branch) => priorBy(({ logs }) => logs.get(first) ?? 0);
      read = await searchPromising(scores, top, priorOf, combined, signal);
      for (const prior of priors) await prior.read(read, signal);
    } else {
      read = await searchLikeliest(scores, top, signal);
    }

    const logs = replies.map(() => -Infinity);
    for (const label of read)
      logs[label] = combined(label, scores.atMost(label) - priorBy((prior) => prior.atMost(label)));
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
