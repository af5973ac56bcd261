/** Writes objects. Between two members the state is a frame, and a frame is made only if it can be completed. */

import type { ByteString } from "../../lexemes/bytes.ts";
import { LIMITS, limitError } from "../../limits.ts";
import { captureTerm } from "../../terms/capture.ts";
import { shortest, type Term } from "../../terms/term.ts";
import { MemberTexts } from "./member-texts.ts";
import { regionsOf, UNLISTED } from "./object-cases.ts";
import { OTHER_KEY } from "./quote-scope.ts";
import type { Obstacle, ShapeWriter, Site, ValueNode } from "./shape-writer.ts";
import type { ObjectShape } from "./shapes.ts";
import type { Syntax } from "./syntax.ts";
import { Taken, valueOfText } from "./taken.ts";

/** A member, or a spare: an extra key that completions use to reach `minProperties`. Sets of slots are bit sets. */
interface Slot {
  readonly name: string;
  readonly key: ByteString;
  readonly value: ValueNode;
  readonly index: number;
  readonly bit: bigint;
  readonly kind: "ordered" | "unordered" | "spare";
  /** The slots that must be present if this one is, and those that need this one. Both include itself. */
  needs: bigint;
  neededBy: bigint;
}

interface Frame {
  /** The slots that may still be written, and those of them that must. */
  readonly open: bigint;
  readonly owed: bigint;
  /** Members so far, counted only as far as the bounds care. */
  readonly count: number;
}

/** The keys that an extra key must not be, and the frames made since the last one was added. */
interface History {
  readonly taken: Taken;
  readonly frames: Map<string, Term>;
}

const UNWRITABLE: ValueNode = { size: Infinity, term: () => undefined as never };

/** Past this many keys in any order, an answer is unlikely to meet a frame again, and completions are long. */
const MANY_KEYS = 64;

const bitCount = (bits: bigint) => bits.toString(2).replaceAll("0", "").length;

export class ObjectWriter implements ShapeWriter {
  private readonly syntax: Syntax;
  /** In the order of writing. */
  private readonly slots: Slot[] = [];
  private readonly regions: { keys: Term; value: ValueNode }[];
  private readonly declared: Taken;
  private readonly hasManyOrders: boolean;
  private texts!: MemberTexts;
  private required = 0n;

  constructor(
    private readonly shape: ObjectShape,
    site: Site,
    keepsOrder: boolean,
  ) {
    const { syntax } = site;
    const { terms, context } = syntax;
    this.syntax = syntax;
    if (shape.members.size > LIMITS.declaredKeys)
      throw limitError(`An object declares over ${LIMITS.declaredKeys} keys`, site.path);
    site.logic.spend(4 * shape.members.size);
    this.hasManyOrders = !keepsOrder && shape.members.size > MANY_KEYS;
    const members = [...shape.members];
    // A mask meets keys in sorted order, and `MemberTexts` is quickest on neighbours.
    if (this.hasManyOrders) members.sort(([a], [b]) => (a < b ? -1 : 1));
    for (const [name, { rules, required, ordered }] of members) {
      const value = context.pool.canQuote(name) ? site.child(rules, name) : UNWRITABLE;
      const bit = this.#addSlot(name, value, ordered && keepsOrder ? "ordered" : "unordered");
      if (required) this.required |= bit;
    }
    if (shape.dependencies.length > 0) this.#linkDependencies(site);

    const names = [...shape.members.keys()];
    this.declared = Taken.of(syntax, names);
    this.regions = regionsOf(shape, site).map(({ keys, rules }) => ({
      keys: terms.alt(keys.map((option) => syntax.string(option))),
      value: site.child(rules, OTHER_KEY),
    }));
    const spares = Math.max(shape.min - bitCount(this.required), 0);
    for (const { keys, value } of this.regions) {
      for (const text of this.declared.fresh(keys, spares))
        this.#addSlot(valueOfText(text) as string, value, "spare");
    }
  }

  #addSlot(name: string, value: ValueNode, kind: Slot["kind"]): bigint {
    const index = this.slots.length;
    const bit = 1n << BigInt(index);
    this.slots.push({
      name,
      key: this.syntax.quote(name),
      value,
      index,
      bit,
      kind,
      needs: bit,
      neededBy: bit,
    });
    return bit;
  }

  #linkDependencies({ logic }: Site): void {
    const byName = new Map(this.slots.map((slot) => [slot.name, slot]));
    for (const pair of this.shape.dependencies) {
      const [{ neededBy }, { needs }] = pair.map((name) => byName.get(name) as Slot);
      logic.spend(this.slots.length);
      for (const slot of this.#slotsIn(neededBy)) slot.needs |= needs;
      for (const slot of this.#slotsIn(needs)) slot.neededBy |= neededBy;
    }
    for (const slot of this.#slotsIn(this.required)) this.required |= slot.needs;
  }

  #slotsIn(bits: bigint): Slot[] {
    const digits = bits.toString(2);
    const slots: Slot[] = [];
    for (let at = digits.indexOf("1"); at >= 0; at = digits.indexOf("1", at + 1)) {
      slots.push(this.slots[digits.length - 1 - at]);
    }
    return slots.reverse();
  }

  #start(): Frame {
    let open = (1n << BigInt(this.slots.length)) - 1n;
    for (const slot of this.slots) if (slot.value.size === Infinity) open &= ~slot.neededBy;
    return { open, owed: this.required, count: 0 };
  }

  #canFinish({ open, owed, count }: Frame): boolean {
    const { min, max } = this.shape;
    return (
      (owed & open) === owed &&
      (max === Infinity || count + bitCount(owed) <= max) &&
      (count >= min || count + bitCount(open) >= min)
    );
  }

  /** The slots of a short completion. */
  #completion({ open, owed, count }: Frame): bigint {
    let chosen = owed;
    let missing = this.shape.min > count ? this.shape.min - count - bitCount(owed) : 0;
    for (const slot of missing > 0 ? this.#slotsIn(open).sort((a, b) => sizeOf(a) - sizeOf(b)) : []) {
      const added = slot.needs & open & ~chosen;
      chosen |= added;
      missing -= bitCount(added);
      if (missing <= 0) break;
    }
    return chosen;
  }

  size(): number {
    const start = this.#start();
    if (!this.syntax.context.pool.canSpell(`{}:,${this.syntax.space}`) || !this.#canFinish(start))
      return Infinity;
    return this.#slotsIn(this.#completion(start)).reduce((size, slot) => size + sizeOf(slot), 2);
  }

  obstacle(): Obstacle {
    const blocked = this.#slotsIn(this.required).find((slot) => slot.value.size === Infinity);
    if (blocked?.value === UNWRITABLE) return `the key ${JSON.stringify(blocked.name)} cannot be written`;
    if (blocked)
      return {
        value: blocked.value,
        name: `the property ${JSON.stringify(blocked.name)}`,
        key: blocked.name,
      };
    if (this.#canFinish(this.#start())) return "the model's vocabulary cannot spell an object";
    const isClosed = this.shape.everyKey.some(({ value }) => value === UNLISTED);
    const hint = isClosed ? "; list more keys, or pass strict: false" : "";
    return `the keys that it allows and requires do not fit minProperties and maxProperties${hint}`;
  }

  term(): Term {
    const { terms, space } = this.syntax;
    this.texts = new MemberTexts(this.slots.length, (index) => {
      const { key, value } = this.slots[index];
      return `,${space}${key}:${space}${shortest(value.term())}`;
    });
    const history = { taken: this.declared, frames: new Map() };
    return terms.seq(
      terms.bytes("{"),
      this.#frameTerm(this.#start(), () => history, terms.empty),
    );
  }

  /** The rest of the object. `separator` comes before the next member, if there is one. */
  #frameTerm(frame: Frame, history: () => History, separator: Term, pivot?: number): Term {
    const { terms, gap, space } = this.syntax;
    const expand = () => {
      const canClose = frame.owed === 0n && frame.count >= this.shape.min;
      const more = terms.seq(separator, this.#nextMember(frame, history()));
      return terms.newAlt([canClose ? terms.bytes("}") : terms.never, more]);
    };
    const witness = () => {
      const text = this.texts.join(this.#completion(frame), pivot);
      return `${separator === terms.empty ? text.slice(1 + space.length) : text}}`;
    };
    return terms.seq(gap, terms.lazy(expand, witness));
  }

  #nextMember(frame: Frame, history: History): Term {
    const { terms } = this.syntax;
    const { min, max, dependencies } = this.shape;
    if (frame.count >= max) return terms.never;
    const count = max === Infinity ? Math.min(frame.count + 1, min) : frame.count + 1;
    const isOwed = (slot: Slot) => (frame.owed & slot.bit) !== 0n;
    const lastOrdered = this.#slotsIn(frame.owed).find(({ kind }) => kind === "ordered")?.index ?? Infinity;
    const reachable = this.#slotsIn(frame.open).filter(
      ({ kind, index }) => kind === "unordered" || (kind === "ordered" && index <= lastOrdered),
    );
    // Writing an ordered slot gives up those before it, and whatever needs them.
    const ahead = [frame.open];
    const openAt = (place: number) => {
      for (let passed = ahead.length - 1; passed < place; passed++) {
        const { kind, neededBy } = reachable[passed];
        ahead.push(kind === "ordered" ? ahead[passed] & ~neededBy : ahead[passed]);
      }
      return ahead[place];
    };
    const openFor = (slot: Slot, place: number) => (slot.kind === "ordered" ? openAt(place) : frame.open);
    const after = (slot: Slot, place = reachable.indexOf(slot)): Frame => {
      const open = openFor(slot, place);
      return { open: open & ~slot.bit, owed: (frame.owed | (slot.needs & open)) & ~slot.bit, count };
    };
    // The frame can finish, so it can with any owed key first that gives up no other.
    const canFollow = (slot: Slot, place: number) =>
      (isOwed(slot) && slot.kind === "unordered") ||
      (openFor(slot, place) & slot.bit && this.#canFinish(after(slot, place)));
    const areKeysFree = min === 0 && max === Infinity && dependencies.length === 0;
    const declared = this.syntax.dispatch(areKeysFree ? reachable : reachable.filter(canFollow), {
      cost: (slot) => (isOwed(slot) ? 0 : sizeOf(slot)),
      next: (slot) => this.#valueThen(slot.value, this.#frameAfter(slot, after(slot), history)),
    });
    if (this.regions.length === 0) return declared;
    const extra = this.#extraMember({ ...frame, open: openAt(reachable.length), count }, history);
    return terms.newAlt([declared, extra]);
  }

  #frameAfter(slot: Slot, frame: Frame, history: History): Term {
    const { comma } = this.syntax;
    if (this.hasManyOrders) return this.#frameTerm(frame, () => history, comma, slot.index);
    const id = `${frame.open.toString(32)} ${frame.owed.toString(32)} ${frame.count}`;
    const term = history.frames.get(id) ?? this.#frameTerm(frame, () => history, comma);
    history.frames.set(id, term);
    return term;
  }

  /** A member with an extra key, which leads to `next`, less the spare that it may turn out to be. */
  #extraMember(next: Frame, history: History): Term {
    const { terms, comma } = this.syntax;
    const { min } = this.shape;
    const mayUseLastSpare = next.count < min && next.count + bitCount(next.open) - 1 < min;
    if (!this.#canFinish(next) || mayUseLastSpare) return terms.never;
    const spares = this.slots.filter((slot) => slot.kind === "spare");
    const afterAny = this.#frameTerm(next, () => history, terms.seq(terms.inexact, comma));
    let reserved: Term | undefined;
    const captures = this.regions.map(({ keys, value }) => {
      if (value.size === Infinity) return terms.never;
      return captureTerm(terms, keys, history.taken.term, {
        afterAny: this.#valueThen(value, afterAny),
        after: (text) => {
          const name = valueOfText(text);
          const open = next.open & ~(spares.find((slot) => slot.name === name)?.bit ?? 0n);
          const longer = () => ({ taken: history.taken.with(name), frames: new Map() });
          return this.#valueThen(value, this.#frameTerm({ ...next, open }, longer, comma));
        },
        clashesOnlyWithItsLike: spares.length === 0,
        reserved: () => {
          const names = () => this.#slotsIn(this.#completion(next)).map((slot) => slot.name);
          reserved ??= next.count < min ? Taken.of(this.syntax, names()).term : terms.never;
          return reserved;
        },
      });
    });
    return terms.alt(captures);
  }

  #valueThen(value: ValueNode, rest: Term): Term {
    return this.syntax.terms.seqOf([this.syntax.colon, value.term(), rest]);
  }
}

const sizeOf = (slot: Slot) => slot.key.length + slot.value.size + 2;
