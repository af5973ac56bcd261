/**
 * The names that an app's examples have in their lists. The model sees only a few examples, but the pool knows that
 * "hip hop" is a genre. Where the meaning depends on the sentence, as in "no onions", names fail their trial and are not used.
 */

import { forEachInSlices } from "../../bundle/slices.ts";
import { Memo } from "../../chat/examples/memo.ts";
import type { Rows } from "../../chat/examples/rows.ts";
import type { Outline } from "../../chat/outline.ts";
import type { Example } from "../../chat/request.ts";
import { pointerTo } from "../../grammar/front-ends/json-text.ts";
import { quotePlaces } from "../../grammar/quotes/places.ts";
import type { Written } from "./evidence.ts";
import type { Source } from "./pieces.ts";

const MIN_LENGTH = 3;
/** Each of this many examples is answered from the others. A list's names are used if this share of them is right. */
const [TRIAL_ROWS, TRUSTED] = [200, 0.8];

interface Name {
  key: string;
  name: string;
  probability: number;
  places: readonly Source[];
}

const indexes = new WeakMap<Rows, Memo<KnownNames>>();

export class KnownNames {
  /** By each list's key, how many examples have each name in it. */
  readonly #listed = new Map<string, Map<string, number>>();
  /** How many examples have a name in their text. */
  readonly #seen = new Map<string, number>();
  readonly #trusted = new Set<string>();
  /** The lists whose items mostly hold a name of another list, as sentences do. */
  readonly #holders = new Set<string>();

  private constructor(private readonly rows: Rows) {}

  /** `keys` are those of the schema's lists of quotes. */
  static of(rows: Rows, keys: readonly string[]): Promise<KnownNames> {
    const memo = indexes.get(rows) ?? new Memo<KnownNames>(4);
    indexes.set(rows, memo);
    return memo.get(JSON.stringify(keys), () => new KnownNames(rows).#learn(keys));
  }

  /** Puts each known name of the text into its list, in place of what the model made of the same words. */
  addTo(written: Written, text: string, outline: Outline): Written {
    const known = this.#trusted.size > 0 ? this.#find(text).filter(({ key }) => this.#trusted.has(key)) : [];
    if (known.length === 0) return written;
    const value = { ...Object(written.value) };
    const [finished, confidence] = [new Set(written.finished), { ...written.confidence }];
    for (const key of this.#listed.keys()) {
      const pointerOf = (index: number) => `${pointerTo("", key)}/${index}`;
      const list: unknown = value[key] ?? [];
      if (!Array.isArray(list) || list.some((item) => typeof item !== "string")) continue;
      const rivals = known.filter((each) => each.key === key || !this.#holders.has(key));
      const own = list
        .map((name, index) => ({ name, ...confidence[pointerOf(index)], places: quotePlaces(text, name) }))
        .filter(({ places }) => places.length > 0 && !rivals.some((each) => covers(each.places, places)));
      const added = known.filter((each) => each.key === key).map((each) => ({ ...each, masked: 0 }));
      const items = [...own, ...added].sort((a, b) => a.places[0].start - b.places[0].start);
      const names = items.map(({ name }) => name);
      if (names.length + list.length === 0 || !outline.child(key).fits(names)) continue;
      value[key] = names;
      for (const [index, { probability, masked }] of items.entries()) {
        finished.add(pointerOf(index));
        confidence[pointerOf(index)] = { probability, masked };
      }
    }
    return { value, finished, confidence };
  }

  async #learn(keys: readonly string[]): Promise<this> {
    const { rows } = this;
    for (const key of keys) {
      const counts = new Map<string, number>();
      for (const name of rows.flatMap((row) => namesOf(row, key)))
        counts.set(name, (counts.get(name) ?? 0) + 1);
      this.#listed.set(key, counts);
    }
    const trials: { key: string; isRight: boolean }[] = [];
    const items: { key: string; isHolder: boolean }[] = [];
    const count = Math.min(rows.length, TRIAL_ROWS);
    await forEachInSlices(count, (turn) => {
      const row = rows[Math.floor((turn * rows.length) / count)];
      const found = this.#find(row.input, row);
      for (const { key, name } of found) trials.push({ key, isRight: namesOf(row, key).includes(name) });
      for (const key of keys) {
        const others = found.filter((each) => each.key !== key && namesOf(row, each.key).includes(each.name));
        for (const item of namesOf(row, key))
          items.push({ key, isHolder: others.some(({ name }) => holds(item, name)) });
      }
    });
    for (const key of keys) {
      const own = trials.filter((trial) => trial.key === key);
      // One more miss is assumed, so a few lucky trials prove nothing.
      if (own.filter(({ isRight }) => isRight).length >= TRUSTED * (own.length + 1)) this.#trusted.add(key);
      const listed = items.filter((item) => item.key === key);
      if (listed.filter(({ isHolder }) => isHolder).length > listed.length / 2) this.#holders.add(key);
    }
    return this;
  }

  /** A name counts if most of the examples whose text has it also list it, and if it is no part of a longer one. */
  #find(text: string, leftOut?: Example): Name[] {
    const found: Name[] = [];
    for (const [key, counts] of this.#listed) {
      for (const [name, count] of counts) {
        if (!holds(text, name)) continue;
        const listed = count - Number(leftOut !== undefined && namesOf(leftOut, key).includes(name));
        const seen = Math.max(listed, this.#seenCount(name) - Number(leftOut !== undefined));
        if (listed > seen / 2)
          found.push({ key, name, probability: listed / (seen + 1), places: quotePlaces(text, name) });
      }
    }
    return found.filter(
      ({ name, places }) =>
        !found.some((other) => other.name.length > name.length && covers(other.places, places)),
    );
  }

  #seenCount(name: string): number {
    const count = this.#seen.get(name) ?? this.rows.filter(({ input }) => holds(input, name)).length;
    this.#seen.set(name, count);
    return count;
  }
}

function namesOf({ value }: Example, key: string): string[] {
  return [...new Set([Object(value)[key]].flat())].filter(
    (name) => typeof name === "string" && name.length >= MIN_LENGTH,
  );
}

const holds = (text: string, name: string) => text.includes(name) && quotePlaces(text, name).length > 0;

const covers = (some: readonly Source[], others: readonly Source[]) =>
  others.every((a) => some.some((b) => a.start < b.end && b.start < a.end));
