/** Writes arrays. Between two items the state is a frame, and a frame is made only if it can be completed. */

import type { ByteString } from "../../lexemes/bytes.ts";
import { captureTerm } from "../../terms/capture.ts";
import { shortest, type Term } from "../../terms/term.ts";
import { ItemHistory, type Sample, sampleOf } from "./item-history.ts";
import type { Rule } from "./rule.ts";
import { type Obstacle, type ShapeWriter, type Site, smallest, type ValueNode } from "./shape-writer.ts";
import type { ArrayShape } from "./shapes.ts";
import { Taken, valueOfText } from "./taken.ts";

const MOST_TALLIES = 6;

/** A way to write an item. `hits` has a bit for each tally that it counts toward. */
interface Choice {
  readonly value: ValueNode;
  readonly hits: number;
}

/** Items so far, and how many satisfied each tally. Both are counted only as far as the bounds care. */
interface Frame {
  readonly index: number;
  readonly counts: readonly number[];
}

/** The start of a short completion: `choice`, so many times. With no choice, the array ends or cannot. */
interface Route {
  readonly size: number;
  readonly choice?: Choice;
  readonly times?: number;
}

const idOf = ({ index, counts }: Frame) => `${index} ${counts}`;

export class ArrayWriter implements ShapeWriter {
  private readonly shape: ArrayShape;
  /** By position; the last entry serves all later ones. */
  private readonly choices: Choice[][];
  private readonly start: Frame;
  private readonly routes = new Map<string, Route>();
  private readonly frames = new Map<string, Term>();
  /** Distinct values of each item, enough for any completion. Kept only where two or more items are required. */
  private readonly samples = new Map<ValueNode, Sample[]>();
  private isUnique: boolean;
  /** Two or more unique items are required, and that many distinct values have yet to be found. */
  private lacksValues: boolean;

  constructor(
    shape: ArrayShape,
    private readonly site: Site,
  ) {
    const { logic, path } = site;
    const tallies = shape.tallies.slice(0, MOST_TALLIES);
    if (shape.tallies.length > MOST_TALLIES) {
      logic.context.refuse(
        path,
        `An array can meet at most ${MOST_TALLIES} contains or negated items at once.`,
      );
    }
    this.shape = { ...shape, tallies };
    this.start = { index: 0, counts: tallies.map(() => 0) };
    this.isUnique = shape.unique !== undefined && shape.max > 1;
    const isPlainTally = tallies.length === 1 && tallies[0].max === Infinity && shape.prefix.length === 0;
    if (tallies.length > 0 && !isPlainTally)
      this.#refuseUnique("maxContains, several contains, or a tuple with contains");
    this.lacksValues = this.isUnique && shape.min > 1;
    this.choices = [...shape.prefix, shape.rest].map((rules, position) => {
      let cases: { rules: readonly Rule[]; hits: number }[] = [{ rules, hits: 0 }];
      tallies.forEach(({ rule, from, max }, index) => {
        // With no upper bound an item may match and not be counted, unless that could use up a needed value.
        const miss = max < Infinity || this.isUnique ? [rule.negation] : [];
        if (position < from) return;
        cases = cases.flatMap((known) => [
          { rules: [...known.rules, ...miss], hits: known.hits },
          { rules: [...known.rules, rule], hits: known.hits | (1 << index) },
        ]);
      });
      return cases.map((known) => ({
        value: site.child(known.rules, position, this.isUnique),
        hits: known.hits,
      }));
    });
  }

  #refuseUnique(beside: string): void {
    const message = `uniqueItems cannot be enforced beside ${beside}. Drop one of them.`;
    if (this.isUnique) this.site.logic.context.refuse(this.shape.unique as string, message);
    this.isUnique = false;
  }

  #choicesAt(index: number): Choice[] {
    return this.choices[Math.min(index, this.choices.length - 1)];
  }

  /** A bit for each tally that passes the test. */
  #talliesWhere(test: (min: number, max: number, index: number) => boolean): number {
    return this.shape.tallies.reduce(
      (bits, { min, max }, index) => bits | (+test(min, max, index) << index),
      0,
    );
  }

  /** Null if a bound forbids the item. */
  #advance(frame: Frame, { value, hits }: Choice, times = 1): Frame | null {
    const { min, max, prefix, tallies } = this.shape;
    const counts = frame.counts.map((count, index) => {
      const next = count + ((hits >> index) & 1) * times;
      return tallies[index].max < Infinity ? next : Math.min(next, tallies[index].min);
    });
    const index = frame.index + times;
    if (value.size === Infinity || index > max || counts.some((count, at) => count > tallies[at].max))
      return null;
    return { index: max < Infinity ? index : Math.min(index, Math.max(min, prefix.length)), counts };
  }

  #route(frame: Frame | null): Route {
    if (!frame) return { size: Infinity };
    const { index, counts } = frame;
    const missing = this.shape.min - index;
    const unmet = this.#talliesWhere((min, _, at) => counts[at] < min);
    if (!unmet && missing <= 0) return { size: 0 };
    let choices = this.#choicesAt(index);
    // Past the prefix the order of items is free, so those that a tally needs go first.
    if (index >= this.shape.prefix.length) {
      const capped = this.#talliesWhere((_, max) => max < Infinity);
      const filler = smallest(choices, ({ value, hits }) => (unmet || hits & capped ? Infinity : value.size));
      if (filler) return { size: missing * (filler.value.size + 1), choice: filler, times: missing };
      if (unmet) choices = choices.filter(({ hits }) => hits & unmet);
    }
    const id = idOf(frame);
    let best = this.routes.get(id);
    if (!best) {
      if (!this.frames.size) this.site.logic.spend(4 * choices.length);
      best = { size: Infinity };
      for (const choice of choices) {
        const size = choice.value.size + 1 + this.#route(this.#advance(frame, choice)).size;
        if (size < best.size) best = { size, choice };
      }
      this.routes.set(id, best);
    }
    return best;
  }

  size(): number {
    const { context, space } = this.site.syntax;
    this.routes.clear();
    this.frames.clear();
    return this.lacksValues || !context.pool.canSpell(`[],${space}`)
      ? Infinity
      : this.#route(this.start).size + 2;
  }

  obstacle(): Obstacle {
    const blocked = this.choices.slice(0, this.shape.min).find(([{ value }]) => value.size === Infinity);
    if (blocked)
      return { value: blocked[0].value, name: "an item", key: String(this.choices.indexOf(blocked)) };
    if (this.#route(this.start).size === Infinity) return "no array meets its bounds on length and contents";
    if (this.lacksValues) return "its items have too few distinct values for uniqueItems";
    return "the model's vocabulary cannot spell an array";
  }

  confirm(isLastChance: boolean): boolean {
    if (!this.lacksValues || this.#route(this.start).size === Infinity) return false;
    const { min, prefix } = this.shape;
    const { terms } = this.site.syntax;
    const none = Taken.of(this.site.syntax);
    for (const { value } of this.choices.slice(0, min).flat()) {
      const before = terms.size;
      this.samples.set(value, value.size < Infinity ? none.fresh(value.term(), min).map(sampleOf) : []);
      this.site.logic.spend(2 * (terms.size - before));
    }
    // Each position of a tuple must have a value left, whatever came before it.
    const runsOut = (_: unknown, index: number) =>
      (this.samples.get(this.#choicesAt(index)[0].value)?.length ?? 0) <= index;
    this.lacksValues =
      prefix.length > 0
        ? Array.from({ length: min }).some(runsOut)
        : !this.#distinctItems(this.start, this.#emptyHistory());
    if (this.lacksValues && isLastChance && prefix.length > 0) {
      this.#refuseUnique("required tuple items with so few values");
      this.lacksValues = false;
    }
    return !this.lacksValues;
  }

  #emptyHistory(): ItemHistory {
    const identities = [...this.samples.values()].flat().map(({ identity }) => identity);
    return new ItemHistory(() => Taken.of(this.site.syntax), new Set(identities));
  }

  /** The items of a short completion that repeats nothing; null if too few samples are left. */
  #distinctItems(from: Frame, { unspent, completions }: ItemHistory): ByteString[] | null {
    const known = completions.get(idOf(from));
    if (known) return known;
    const texts: ByteString[] = [];
    const left = new Set(unspent);
    for (let frame = from, { choice } = this.#route(frame); choice; { choice } = this.#route(frame)) {
      // A lone required item is the first of its kind, so it has nothing to repeat.
      if (this.samples.size === 0) return [shortest(choice.value.term())];
      const unused = (other: Choice) =>
        this.samples.get(other.value)?.find(({ identity }) => left.has(identity));
      const canGoOn = (other: Choice) => this.#route(this.#advance(frame, other)).size < Infinity;
      const chosen = [choice, ...this.#choicesAt(frame.index)].find(
        (other) => canGoOn(other) && unused(other),
      );
      const sample = chosen && unused(chosen);
      if (!sample) return null;
      left.delete(sample.identity);
      texts.push(sample.text);
      frame = this.#advance(frame, chosen) as Frame;
    }
    completions.set(idOf(from), texts);
    return texts;
  }

  term(): Term {
    const { terms } = this.site.syntax;
    const history = this.isUnique ? this.#emptyHistory() : undefined;
    return terms.seq(terms.bytes("["), this.#frameTerm(this.start, terms.empty, history));
  }

  /** The rest of the array. `separator` comes before the next item, if there is one. */
  #frameTerm(frame: Frame, separator: Term, history?: ItemHistory): Term {
    const { terms, gap, space } = this.site.syntax;
    const expand = () => {
      const close = this.#route(frame).size === 0 ? terms.bytes("]") : terms.never;
      return terms.alt([close, terms.seq(separator, this.#nextItem(frame, history))]);
    };
    const witness = () => {
      const comma = `,${space}`;
      let text = "";
      let next = frame;
      for (let route = this.#route(next); route.choice; route = this.#route(next)) {
        if (history) {
          text = comma + this.#distinctItems(frame, history)?.join(comma);
          break;
        }
        text += (comma + shortest(route.choice.value.term())).repeat(route.times ?? 1);
        next = this.#advance(next, route.choice, route.times) as Frame;
      }
      return `${separator === terms.empty ? text.slice(comma.length) : text}]`;
    };
    return terms.seq(gap, terms.lazy(expand, witness));
  }

  #nextItem(frame: Frame, history?: ItemHistory): Term {
    const { terms, comma } = this.site.syntax;
    const met = history
      ? 0
      : this.#talliesWhere((min, max, at) => frame.counts[at] >= min && max === Infinity);
    const options = this.#choicesAt(frame.index).map((choice) => {
      const next = choice.hits & met ? null : this.#advance(frame, choice);
      if (!next || this.#route(next).size === Infinity) return terms.never;
      if (history) return this.#uniqueItem(choice.value, next, history);
      const id = idOf(next);
      if (!this.frames.has(id)) this.frames.set(id, this.#frameTerm(next, comma));
      return terms.seq(choice.value.term(), this.frames.get(id) as Term);
    });
    return terms.alt(options);
  }

  #uniqueItem(value: ValueNode, next: Frame, history: ItemHistory): Term {
    const { syntax } = this.site;
    const { terms, comma } = syntax;
    let reserved: Term | undefined;
    return captureTerm(terms, value.term(), history.taken.term, {
      afterAny: this.#frameTerm(next, terms.seq(terms.inexact, comma), history),
      after: (text) => this.#frameTerm(next, comma, history.with(text)),
      clashesOnlyWithItsLike: this.shape.prefix.length === 0 && this.shape.tallies.length === 0,
      reserved: () => {
        reserved ??= (this.#distinctItems(next, history) ?? []).reduce(
          (values, text) => values.with(valueOfText(text)),
          Taken.of(syntax),
        ).term;
        return reserved;
      },
    });
  }
}
