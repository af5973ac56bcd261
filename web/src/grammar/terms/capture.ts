/**
 * A capture reads a value that must differ from earlier ones, an extra key or a unique item, and remembers its
 * text. It is the only part of a state that depends on what was written.
 */

import type { ByteString } from "../lexemes/bytes.ts";
import { LIMITS, limitError } from "../limits.ts";
import { frontOf, nextBytes, step, stepBytes } from "./step.ts";
import { type Capture, type Continuation, shortest, type Term, type Terms } from "./term.ts";

/** `terms.never` if every value of `inner` is taken. */
export function captureTerm(
  terms: Terms,
  inner: Term,
  taken: Term,
  continuation: Continuation,
  text = "",
): Term {
  if (!hasUnused(terms, inner, taken)) return terms.never;
  if (inner === terms.empty) return continuation.after(text);
  return terms.capture(new OpenCapture(terms, inner, taken, text, continuation));
}

class OpenCapture implements Capture {
  private ended: Term | null | undefined;

  constructor(
    private readonly terms: Terms,
    readonly inner: Term,
    readonly taken: Term,
    private readonly text: ByteString,
    readonly continuation: Continuation,
  ) {}

  step(symbol: number): Term {
    const { terms } = this;
    const inner = step(terms, this.inner, symbol);
    if (inner === terms.never) return inner;
    const text = this.text + String.fromCharCode(symbol);
    return captureTerm(terms, inner, step(terms, this.taken, symbol), this.continuation, text);
  }

  afterEnd(): Term | null {
    if (this.ended === undefined) {
      this.ended = endsUnused(this.terms, this.inner, this.taken) ? this.continuation.after(this.text) : null;
    }
    return this.ended;
  }

  reserved(): Term {
    return stepBytes(this.terms, this.continuation.reserved(), this.text);
  }

  shortest(): ByteString {
    const rest = firstUnused(this.terms, this.inner, this.taken) as ByteString;
    return rest + shortest(this.continuation.after(this.text + rest));
  }
}

function endsUnused(terms: Terms, inner: Term, taken: Term): boolean {
  return frontOf(terms, inner).nullable && !frontOf(terms, taken).nullable;
}

export function isShortestUnused(terms: Terms, inner: Term, taken: Term): boolean {
  return !frontOf(terms, stepBytes(terms, taken, shortest(inner))).nullable;
}

interface Search {
  exists?: boolean;
  first?: ByteString | null;
}

/** What searches have found, by `taken` and then `inner`. A mask asks about the same few pairs for many tokens. */
const searches = new WeakMap<Term, Map<Term, Search>>();

function searchOf(inner: Term, taken: Term): Search {
  const byInner = searches.get(taken) ?? new Map();
  if (!byInner.has(inner)) searches.set(taken, byInner.set(inner, {}));
  return byInner.get(inner);
}

/** Whether some text matches `inner` and not `taken`. It ends because `taken` holds finitely many values. */
export function hasUnused(terms: Terms, inner: Term, taken: Term): boolean {
  if (inner === terms.never || taken === terms.never) return inner !== terms.never;
  if (inner === terms.empty) return endsUnused(terms, inner, taken);
  // A lone lexeme has its witness at hand.
  if (inner.node.kind === "lexeme" && isShortestUnused(terms, inner, taken)) return true;
  const search = searchOf(inner, taken);
  search.exists ??= searchForUnused(terms, inner, taken);
  return search.exists;
}

function searchForUnused(terms: Terms, inner: Term, taken: Term): boolean {
  const seen = new Set([searchOf(inner, taken)]);
  const pending = [[inner, taken]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [value, forbidden] = pair;
    if (endsUnused(terms, value, forbidden)) return true;
    // Trying a few bytes first spares open-ended values the listing of them all.
    for (const limit of [4, 256]) {
      const bytes = nextBytes(terms, value, limit);
      for (const byte of bytes) {
        const next = [step(terms, value, byte), step(terms, forbidden, byte)];
        if (next[1] === terms.never) return true;
        const search = searchOf(next[0], next[1]);
        if (search.exists) return true;
        if (search.exists === undefined && !seen.has(search)) pending.push(next);
        seen.add(search);
      }
      if (bytes.length < limit) break;
    }
    if (seen.size > LIMITS.patternWork / 10) throw limitError("Too many values must be told apart");
  }
  for (const search of seen) search.exists = false;
  return false;
}

/** A short text that matches `inner` and not `taken`, or null. It tries prefixes by the length of their completion. */
export function firstUnused(terms: Terms, inner: Term, taken: Term): ByteString | null {
  if (!hasUnused(terms, inner, taken)) return null;
  if (isShortestUnused(terms, inner, taken)) return shortest(inner);
  const search = searchOf(inner, taken);
  search.first ??= searchByLength(terms, inner, taken);
  return search.first;
}

function searchByLength(terms: Terms, inner: Term, taken: Term): ByteString | null {
  const seen = new Set<string>();
  const candidate = (prefix: ByteString, value: Term, forbidden: Term) => ({
    prefix,
    value,
    forbidden,
    text: prefix + shortest(value),
  });
  const byLength = [[candidate("", inner, taken)]];
  for (let length = 0; length < byLength.length; length++) {
    for (const { prefix, value, forbidden, text } of byLength[length] ?? []) {
      if (isShortestUnused(terms, value, forbidden)) return text;
      for (const byte of nextBytes(terms, value)) {
        const next = candidate(
          prefix + String.fromCharCode(byte),
          step(terms, value, byte),
          step(terms, forbidden, byte),
        );
        const key = `${next.value.id} ${next.forbidden.id}`;
        if (seen.has(key)) continue;
        seen.add(key);
        const rank = Math.max(length, next.text.length);
        byLength[rank] ??= [];
        byLength[rank].push(next);
      }
      if (seen.size > LIMITS.patternWork / 10) throw limitError("Too many values must be told apart");
    }
  }
  return null;
}
