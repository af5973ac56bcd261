/** The parser: what a term can start with, and the term that remains after one symbol. Both are memoised. */

import type { ByteString } from "../lexemes/bytes.ts";
import type { Lexeme } from "../lexemes/lexeme.ts";
import { merge } from "./merge.ts";
import { topsOf } from "./stacks.ts";
import { type Capture, type Front, shortest, type Term, type Terms } from "./term.ts";

const NO_CAPTURES: Front["captures"] = [];
let visits = 0;

/**
 * A stack of optional parts can grow with the output, as under `list ::= item ("," list)? space`. Its upper levels
 * keep fronts of their own, so that the next step need not look through all of it again.
 */
const LEVELS_WITH_FRONTS = 32;

export function frontOf(terms: Terms, term: Term): Front {
  return (
    term.front ??
    keep(terms, term, isReadByTops(terms, term) ? frontByTops(terms, term) : computeFront(terms, term, 0))
  );
}

/** For the parts of a rule, which may have no shortest text and so no tops. */
function frontOfPart(terms: Terms, term: Term, level = 0): Front {
  return term.front ?? keep(terms, term, computeFront(terms, term, level));
}

function keep(terms: Terms, term: Term, front: Front): Front {
  terms.remember(term);
  term.front = front;
  return front;
}

/** A top steps alike in every stack, so a state of an ambiguous grammar need not look below its tops. */
function isReadByTops(terms: Terms, term: Term): boolean {
  return terms.isAmbiguous && (term.tail !== null || term.node.kind === "alt");
}

function frontByTops(terms: Terms, term: Term): Front {
  const lexemes: Lexeme[] = [];
  const tails: Term[] = [];
  for (const [top, rests] of topsOf(terms, term).tails) {
    const front = frontOf(terms, top);
    if (front.captures.length > 0 || front.isInexact) return computeFront(terms, term, 0);
    const rest = terms.alt(rests);
    lexemes.push(...front.lexemes);
    for (const tail of front.tails) tails.push(terms.seq(tail, rest));
  }
  return { lexemes, tails, captures: NO_CAPTURES, nullable: shortest(term) === "", isInexact: false };
}

function computeFront(terms: Terms, root: Term, level: number): Front {
  const lexemes: Lexeme[] = [];
  const tails: Term[] = [];
  let captures: { capture: Capture; tail: Term }[] | undefined;
  let nullable = false;
  let isInexact = false;
  const visit = ++visits;
  const pending = [root];
  const passOn = (tail: Term) => {
    if (tail.tail && level < LEVELS_WITH_FRONTS) frontOfPart(terms, tail, level + 1);
    pending.push(tail);
  };
  for (let term = pending.pop(); term; term = pending.pop()) {
    if (term.visit === visit) continue;
    term.visit = visit;
    const { head, front } = term;
    if (front) {
      for (const lexeme of front.lexemes) lexemes.push(lexeme);
      for (const tail of front.tails) tails.push(tail);
      if (front.captures.length > 0) captures = [...(captures ?? []), ...front.captures];
      nullable ||= front.nullable;
      isInexact ||= front.isInexact;
      continue;
    }
    const { node } = head;
    const tail = term.tail ?? terms.empty;
    switch (node.kind) {
      case "empty":
        nullable = true;
        break;
      case "inexact":
        isInexact = true;
        pending.push(tail);
        break;
      case "lexeme":
        lexemes.push(node.lexeme);
        tails.push(tail);
        if (node.lexeme.accepting) passOn(tail);
        break;
      case "seq":
        pending.push(terms.seq(head.head, terms.seq(head.tail as Term, tail)));
        break;
      case "alt":
        for (const option of node.options) {
          if (option === terms.empty) passOn(tail);
          else pending.push(terms.seq(option, tail));
        }
        break;
      case "lazy":
        if (!node.expansion) terms.remember(head);
        node.expansion ??= node.expand();
        pending.push(terms.seq(node.expansion, tail));
        break;
      case "repeat": {
        // Going through the body's own front skips empty rounds, of which there could be any number.
        const body = frontOfPart(terms, node.body);
        const min = body.nullable ? 0 : node.min;
        const isLoop = node.min === 0 && node.max === Infinity;
        const rest = isLoop
          ? term
          : terms.seq(terms.repeat(node.body, Math.max(min - 1, 0), node.max - 1), tail);
        lexemes.push(...body.lexemes);
        for (const bodyTail of body.tails) tails.push(terms.append(bodyTail, rest));
        if (min === 0) passOn(tail);
        break;
      }
      case "shared": {
        const body = frontOfPart(terms, node.body);
        lexemes.push(...body.lexemes);
        for (const bodyTail of body.tails) tails.push(terms.append(bodyTail, tail));
        if (body.nullable && node.keepsEmpty) passOn(tail);
        break;
      }
      case "capture": {
        captures ??= [];
        captures.push({ capture: node.capture, tail });
        const next = node.capture.afterEnd();
        if (next) pending.push(terms.seq(next, tail));
      }
    }
  }
  mergeThreads(terms, lexemes, tails);
  return { lexemes, tails, captures: captures ?? NO_CAPTURES, nullable, isInexact };
}

/** Leaves one thread for each lexeme, in place. */
function mergeThreads(terms: Terms, lexemes: Lexeme[], tails: Term[]): void {
  if (lexemes.length < 2) return;
  if (lexemes.length <= 8 && lexemes.every((lexeme, index) => lexemes.indexOf(lexeme) === index)) return;
  const tailsByLexeme = new Map<Lexeme, Term[]>();
  lexemes.forEach((lexeme, index) => {
    if (!tailsByLexeme.get(lexeme)?.push(tails[index])) tailsByLexeme.set(lexeme, [tails[index]]);
  });
  lexemes.length = tails.length = 0;
  for (const [lexeme, shared] of tailsByLexeme) {
    lexemes.push(lexeme);
    tails.push(merge(terms, shared));
  }
}

/** `terms.never` if the symbol cannot come next. */
export function step(terms: Terms, term: Term, symbol: number): Term {
  const known = term.steps?.get(symbol);
  if (known) return known;
  const survivors: Term[] = [];
  if (isReadByTops(terms, term)) {
    for (const [top, tails] of topsOf(terms, term).tails) {
      const next = step(terms, top, symbol);
      if (next === terms.never) continue;
      for (const option of next.node.kind === "alt" ? next.node.options : [next])
        for (const tail of tails) survivors.push(terms.append(option, tail));
    }
  } else {
    const { lexemes, tails, captures } = frontOf(terms, term);
    for (let index = 0; index < lexemes.length; index++) {
      const next = lexemes[index].step(symbol);
      if (next) survivors.push(terms.seq(terms.lexeme(next), tails[index]));
    }
    for (const { capture, tail } of captures) survivors.push(terms.seq(capture.step(symbol), tail));
  }
  if (survivors.length === 0) return terms.never;
  const next = merge(terms, survivors);
  if (!term.steps) terms.remember(term);
  term.steps ??= new Map();
  term.steps.set(symbol, next);
  return next;
}

export function stepBytes(terms: Terms, start: Term, bytes: ByteString): Term {
  let term = start;
  for (let offset = 0; offset < bytes.length && term !== terms.never; ) {
    // Inside a lone lexeme that cannot end yet, no term need be made for each byte.
    const { node } = term.head;
    if (node.kind === "lexeme" && !node.lexeme.accepting) {
      let lexeme: Lexeme | null = node.lexeme;
      while (lexeme && !lexeme.accepting && offset < bytes.length)
        lexeme = lexeme.step(bytes.charCodeAt(offset++));
      term = terms.seq(terms.lexeme(lexeme), term.tail ?? terms.empty);
    } else term = step(terms, term, bytes.charCodeAt(offset++));
  }
  return term;
}

/** The bytes that can come next, in ascending order. Stops after `limit` of them. */
export function nextBytes(terms: Terms, term: Term, limit = 256): number[] {
  const { lexemes, captures } = frontOf(terms, term);
  let low = captures.length > 0 ? 0 : 256;
  let high = captures.length > 0 ? 255 : -1;
  for (const lexeme of lexemes) {
    low = Math.min(low, lexeme.low);
    high = Math.max(high, Math.min(lexeme.high, 255));
  }
  const bytes: number[] = [];
  for (let byte = low; byte <= high && bytes.length < limit; byte++) {
    let possible = false;
    for (let index = 0; index < lexemes.length && !possible; index++)
      possible = lexemes[index].step(byte) !== null;
    for (let index = 0; index < captures.length && !possible; index++) {
      possible = captures[index].capture.step(byte) !== terms.never;
    }
    if (possible) bytes.push(byte);
  }
  return bytes;
}
