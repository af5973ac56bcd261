/** The order and number of a container's members. Between two members the state is a frame, which can be completed. */

import { shortest, type Term, type Terms } from "../../grammar/terms/term.ts";

/** A member's term, given what may follow it: the container's end, and the members after it (`never` if none). */
export type Member = (canEnd: boolean, rest: Term) => Term;

export interface Slot {
  write: Member;
  required: boolean;
}

export interface Members {
  /** Each is written at most once. */
  slots: readonly Slot[];
  keepsOrder: boolean;
  /** Any number of these may stand anywhere. They may repeat, so only the first counts toward `min`. */
  extra?: Member;
  min: number;
  max: number;
}

interface Frame {
  /** The slots that may still be written, by index. */
  open: number[];
  /** How many more must be written, and how many more members may be. */
  missing: number;
  room: number;
}

/** One member or more, to the container's end. */
export function membersTerm(terms: Terms, { slots, keepsOrder, extra, min, max }: Members): Term {
  const known = new Map<string, Term>();
  const owedIn = ({ open }: Frame) => open.filter((index) => slots[index].required);
  const canEnd = (frame: Frame) => frame.missing === 0 && owedIn(frame).length === 0;
  const canFinish = (frame: Frame) =>
    frame.missing <= frame.open.length && Math.max(frame.missing, owedIn(frame).length) <= frame.room;

  function expand({ open, missing, room }: Frame): Term {
    const then = (write: Member, next: Frame) =>
      canFinish(next) ? write(canEnd(next), from(next)) : terms.never;
    const options = extra ? [then(extra, { open, missing, room: room - 1 })] : [];
    for (const [place, index] of open.entries()) {
      const left = keepsOrder ? open.slice(place + 1) : open.filter((other) => other !== index);
      options.push(
        then(slots[index].write, { open: left, missing: Math.max(missing - 1, 0), room: room - 1 }),
      );
      if (keepsOrder && slots[index].required) break;
    }
    return terms.alt(options);
  }

  function short(frame: Frame): Term {
    let spare = Math.max(frame.missing, 1) - owedIn(frame).length;
    const chosen = frame.open.filter((index) => slots[index].required || spare-- > 0);
    const writers = chosen.length > 0 ? chosen.map((index) => slots[index].write) : [extra as Member];
    return writers.reduceRight((rest, write) => write(rest === terms.never, rest), terms.never);
  }

  function from(frame: Frame): Term {
    if (frame.room < 1 || (frame.open.length === 0 && !extra) || !canFinish(frame)) return terms.never;
    const key = `${frame.open} ${frame.missing} ${frame.room}`;
    if (!known.has(key))
      known.set(
        key,
        terms.lazy(
          () => expand(frame),
          () => shortest(short(frame)),
        ),
      );
    return known.get(key) as Term;
  }

  return from({ open: [...slots.keys()], missing: min > 1 ? min : 0, room: max });
}

/** One item or more, to the list's end. `items` are by position, and the last serves all later ones. */
export function itemsTerm(
  terms: Terms,
  items: readonly (Member | undefined)[],
  min: number,
  most: number,
): Term {
  const max = items.includes(undefined) ? Math.min(most, items.indexOf(undefined)) : most;
  if (max < min) return terms.never;
  const known = new Map<number, Term>();
  const itemAt = (index: number) => items[Math.min(index, items.length - 1)] as Member;

  function short(start: number): Term {
    let rest = terms.never;
    for (let index = Math.max(min - 1, start); index >= start; index--)
      rest = itemAt(index)(rest === terms.never, rest);
    return rest;
  }

  function from(count: number): Term {
    if (count >= max) return terms.never;
    const index = max === Infinity ? Math.min(count, Math.max(min, items.length)) : count;
    const expand = () => itemAt(index)(index + 1 >= min, from(index + 1));
    if (!known.has(index))
      known.set(
        index,
        terms.lazy(expand, () => shortest(short(index))),
      );
    return known.get(index) as Term;
  }

  return from(0);
}
