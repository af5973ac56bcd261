/** An app's examples on the engine's side: checked and indexed once, and picked from for each request. */

import { forEachInSlices } from "../../bundle/slices.ts";
import { areOpposites, isListed, type LabelSet, topicsOf } from "../labels.ts";
import { once } from "../once.ts";
import type { Settings } from "../options.ts";
import type { Embedder } from "./embedder.ts";
import { Likeness } from "./likeness.ts";
import { Memo } from "./memo.ts";
import { type Rows, rowsOf } from "./rows.ts";
import { Vote } from "./vote.ts";

/** With `exampleCount: "auto"`, a pool of up to this many rows is shown whole. */
const WHOLE_COUNT = 16;
/** Of a larger one this many are, or as many as have this many characters. */
const PICKED_COUNT = 6;
const PICKED_LENGTH = 6000;
/** With `examplePick: "auto"`, rows with longer inputs than this are too slow to read anew for each request. */
const LONG_INPUT = 400;
/** Rows that are looked at for each one that is shown, since repeats and long rows are passed over. */
const CANDIDATES_PER_ROW = 4;
/** Rows of each label that make a balanced sample. */
const [MIN_BALANCED, MAX_BALANCED] = [3, 6];
const KEPT_CONSTRAINTS = 8;
/** How far likeness is trusted until examples show otherwise. It is blind to "not", so opposites need many examples. */
const TRUST = {
  topics: { scale: 12, spread: 6 },
  opposites: { scale: 0.5, spread: 1.5 },
  others: { scale: 3, spread: 6 },
};

type Picking = Settings["prompt"]["examplePick"];

/** An example as the model reads it. */
export interface Shown {
  input: string;
  answer: string;
}

/** Writes a row's value as the model would under one constraint, or throws. */
export interface AnswerWriter {
  /** Equal for writers that give the same texts. */
  key: string;
  write(value: unknown, index: number): string;
}

export class Pools {
  readonly #pools = new WeakMap<Rows, Pool>();

  constructor(private readonly embedder?: Embedder) {}

  of(examples: Settings["prompt"]["examples"]): Pool {
    const rows = rowsOf(examples);
    const pool = this.#pools.get(rows) ?? new Pool(rows, this.embedder);
    this.#pools.set(rows, pool);
    return pool;
  }
}

export class Pool {
  readonly #answers = new Memo<string[]>(KEPT_CONSTRAINTS);
  readonly #likeness = new Memo<Likeness>(1);
  readonly #votes = new Memo<Vote>(KEPT_CONSTRAINTS);
  readonly #varied = once(() => variedOrder(this.rows));
  readonly #meanLength = once(
    () => this.rows.reduce((sum, { input }) => sum + input.length, 0) / this.rows.length,
  );

  constructor(
    readonly rows: Rows,
    readonly embedder?: Embedder,
  ) {}

  /** In the order in which they are shown: the most useful last, next to the input. Every row is checked, shown or not. */
  async pick(input: string, writer: AnswerWriter, options: Settings["prompt"]): Promise<Shown[]> {
    const { rows } = this;
    if (rows.length === 0) return [];
    const answers = await this.#answers.get(writer.key, () => this.#written(writer));
    const shownAt = (index: number): Shown => ({ input: rows[index].input, answer: answers[index] });
    const { exampleCount, examplePick } = options;
    if (this.#showsAll(exampleCount)) return rows.map((_, index) => shownAt(index));

    const count = exampleCount === "auto" ? PICKED_COUNT : exampleCount;
    const lookedAt = CANDIDATES_PER_ROW * count;
    const near = count > 0 && this.#picksNearest(examplePick) ? await this.#nearest(input, lookedAt) : [];
    const picked = new Map<string, Shown>();
    let lengthLeft = exampleCount === "auto" ? PICKED_LENGTH : Infinity;
    for (const shown of [...near, ...this.#varied().slice(0, lookedAt)].map(shownAt)) {
      if (picked.size === count) break;
      if (picked.has(shown.input) || (picked.size > 0 && lengthOf(shown) > lengthLeft)) continue;
      picked.set(shown.input, shown);
      lengthLeft -= lengthOf(shown);
    }
    return [...picked.values()].reverse();
  }

  /** Whether `pick` gives other rows for other inputs. */
  followsInput({ exampleCount, examplePick }: Settings["prompt"]): boolean {
    return !this.#showsAll(exampleCount) && this.#picksNearest(examplePick);
  }

  #showsAll(exampleCount: Settings["prompt"]["exampleCount"]): boolean {
    return this.rows.length <= (exampleCount === "auto" ? WHOLE_COUNT : exampleCount);
  }

  /** The inputs of equally many rows of each label, or none if a label has too few. */
  async balanced(input: string, { labels }: LabelSet, pick: Picking): Promise<string[]> {
    const lookedAt = CANDIDATES_PER_ROW * MAX_BALANCED * labels.length;
    const near = this.rows.length > 0 && this.#picksNearest(pick) ? await this.#nearest(input, lookedAt) : [];
    const rows = [...new Set([...near, ...this.#varied().slice(0, lookedAt)])].map((at) => this.rows[at]);
    const byLabel = labels.map((label) => rows.filter(({ value }) => value === label));
    const count = Math.min(MAX_BALANCED, ...byLabel.map(({ length }) => length));
    return count < MIN_BALANCED
      ? []
      : byLabel.flatMap((some) => some.slice(0, count).map((row) => row.input));
  }

  /** The rows' values must have been checked against the labels. With `byTopics`, the labels' own words vote too. */
  voteAmong(set: LabelSet, byTopics: boolean): Promise<Vote> {
    return this.#votes.get(JSON.stringify([set, byTopics]), () => {
      const indices = new Map(set.labels.map((label, index) => [label, index]));
      const examples = this.rows.map(({ input, value }) => ({
        text: input,
        label: Number(indices.get(value as string)),
      }));
      const topics = topicsOf(set);
      const names = byTopics ? topics.map((text, label) => ({ text, label })) : [];
      const kind =
        topics.length > 0 || !isListed(set) ? "topics" : areOpposites(set) ? "opposites" : "others";
      return Vote.of({ labelCount: indices.size, examples, names, usual: TRUST[kind] }, this.embedder);
    });
  }

  #picksNearest(pick: Picking): boolean {
    return pick === "auto" ? this.#meanLength() <= LONG_INPUT : pick === "nearest";
  }

  async #written(writer: AnswerWriter): Promise<string[]> {
    const answers: string[] = [];
    await forEachInSlices(this.rows.length, (index) => {
      answers[index] = writer.write(this.rows[index].value, index);
    });
    return answers;
  }

  async #nearest(input: string, count: number): Promise<number[]> {
    const inputs = () => this.rows.map((row) => row.input);
    const likeness = await this.#likeness.get("", () => Likeness.of(inputs(), this.embedder));
    return likeness.nearest(await likeness.pointOf(input), count);
  }
}

/** For a prompt that is too long: without a row that takes most of the room, or else without the least useful quarter. */
export function fewer(examples: readonly Shown[]): Shown[] {
  const total = examples.reduce((sum, shown) => sum + lengthOf(shown), 0);
  const others = examples.filter((shown) => lengthOf(shown) <= (2 / 3) * total);
  return others.length < examples.length ? others : examples.slice(Math.ceil(examples.length / 4));
}

function lengthOf({ input, answer }: Shown): number {
  return input.length + answer.length;
}

/** One row of each kind, the commonest kind first, then a second of each, and so on. */
function variedOrder(rows: Rows): number[] {
  const byKind = new Map<string, number[]>();
  for (const [index, { value }] of rows.entries()) {
    const kind = kindOf(value);
    if (!byKind.get(kind)?.push(index)) byKind.set(kind, [index]);
  }
  return [...byKind.values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((indices) => indices.map((index, round) => ({ index, round })))
    .sort((a, b) => a.round - b.round)
    .map(({ index }) => index);
}

/** A label itself, or the fields that an object fills. */
function kindOf(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  const filled = Object.entries(value).filter(([, field]) => field !== null && field.length !== 0);
  return String(filled.map(([key]) => key).sort());
}
