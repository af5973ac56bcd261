/**
 * Terms are the intermediate form of every constraint, and the states of its parser: a state is the term that
 * the rest of the output must match. Every term but `never` can be completed, which is why there are no dead ends.
 */

import type { ByteString } from "../lexemes/bytes.ts";
import { FINISHED, type Lexeme, literalLexeme } from "../lexemes/lexeme.ts";
import { LIMITS, limitError, type WorkBudget } from "../limits.ts";

type Node =
  | { kind: "never" | "empty" | "seq" }
  | { kind: "lexeme"; lexeme: Lexeme }
  | { kind: "alt"; options: readonly Term[] }
  | { kind: "repeat"; body: Term; min: number; max: number }
  | {
      kind: "lazy";
      expand: () => Term;
      shortest: (() => ByteString) | undefined;
      expansion: Term | undefined;
    }
  | { kind: "shared"; body: Term; keepsEmpty: boolean }
  | { kind: "capture"; capture: Capture }
  | { kind: "inexact" };

/** What a term can start with: each thread is a head, and the term that follows it. */
export interface Front {
  readonly lexemes: readonly Lexeme[];
  readonly tails: readonly Term[];
  readonly captures: readonly { capture: Capture; tail: Term }[];
  readonly nullable: boolean;
  /** The term starts with `inexact`. */
  readonly isInexact: boolean;
}

/** The top of a term's stacks: each part that can be read next, with the terms that can follow it. */
export interface Tops {
  readonly tails: ReadonlyMap<Term, readonly Term[]>;
  /** Whether the term includes others, as far as that was asked. */
  readonly includes: WeakMap<Term, boolean>;
}

/** A value in progress that must differ from earlier ones. capture.ts makes and steps them. */
export interface Capture {
  /** The rest of the value. */
  readonly inner: Term;
  /** The rest of each forbidden value that the text so far could still become, in every spelling. */
  readonly taken: Term;
  readonly continuation: Continuation;
  step(symbol: number): Term;
  /** What follows if the value ends here, or null if it cannot. */
  afterEnd(): Term | null;
  /** The rest of each reserved value that the text so far could still become. */
  reserved(): Term;
  shortest(): ByteString;
}

export interface Continuation {
  /** What follows the value with this text. */
  after(text: ByteString): Term;
  /** What follows an unknown value: a superset of every `after`, with `inexact` wherever it may be too wide. */
  readonly afterAny: Term;
  /** The values that the shortest completion of `afterAny` writes, which this value had better not be. */
  reserved(): Term;
  /** Any later value that could equal this one is drawn from the same set of values. */
  readonly clashesOnlyWithItsLike: boolean;
}

export class Term {
  /** A sequence is `head` then `tail`. Any other term is its own head, with no tail. */
  head: Term = this;
  tail: Term | null = null;
  /** The sequences that end in this term: the first, and the others by head. Most terms end only one. */
  firstPrefixed: Term | null = null;
  prefixed: Map<Term, Term> | null = null;
  front: Front | null = null;
  steps: Map<number, Term> | null = null;
  tops: Tops | null = null;
  witness: ByteString | null = null;
  /** The latest front computation that reached this term. */
  visit = 0;

  constructor(
    readonly id: number,
    readonly node: Node,
  ) {}
}

const SEQ: Node = { kind: "seq" };

/** The memo tables are emptied after this many new terms, about 30 MB, so that a grammar in use does not grow. */
const TERMS_PER_EPOCH = 100_000;

/** A lexeme may live only for its term, as may the taken values of a capture. */
const LEAF_WEIGHT = 6;

/** Builds the terms of one grammar, and owns them. */
export class Terms {
  /** How many terms were ever made. */
  size = 0;
  /** Only a grammar's own rules make stacks that are worth comparing. */
  hasRules = false;
  /** Set for good once a mask has met very many parses. */
  isAmbiguous = false;
  /** `size` at the start of the present piece of work. */
  sizeAtStart = 0;
  private ceiling: number = LIMITS.stepTerms;
  private epochEnd = TERMS_PER_EPOCH;
  /** The terms that have a memo table. */
  private remembering: Term[] = [];
  readonly never = this.make({ kind: "never" });
  readonly empty = this.make({ kind: "empty" });
  /** Matches nothing. It tells a mask that what follows is approximate and must be checked by stepping. */
  readonly inexact = this.make({ kind: "inexact" });
  private readonly byLexeme = new Map<Lexeme, Term>();
  private readonly byBytes = new Map<ByteString, Term>();
  private readonly byKey = new Map<string, Term>();

  constructor(readonly work: WorkBudget) {}

  /** Runs one call of the API, on a new allowance of work and of terms. */
  call<T>(work: () => T, allowance?: number): T {
    this.begin(allowance);
    return this.work.run(work);
  }

  /** Starts a piece of work that may make `allowance` terms. Equal terms are one object only within a piece. */
  begin(allowance: number = LIMITS.stepTerms): void {
    this.sizeAtStart = this.size;
    this.ceiling = this.size + allowance;
    if (this.size < this.epochEnd) return;
    this.epochEnd = this.size + TERMS_PER_EPOCH;
    for (const term of this.remembering) {
      term.firstPrefixed = term.prefixed = term.front = term.steps = null;
      if (term.node.kind === "lazy") term.node.expansion = undefined;
    }
    this.remembering = [];
    for (const table of [this.byLexeme, this.byBytes, this.byKey]) table.clear();
  }

  /** To be called before a term gets a `firstPrefixed`, a `front`, `steps` or an expansion. */
  remember(term: Term): void {
    if (!term.firstPrefixed && !term.front) this.remembering.push(term);
  }

  /** Counts memory that memoised terms hold, in units of one term, toward the end of the epoch. */
  weigh(termCount: number): void {
    this.epochEnd -= termCount;
  }

  lexeme(lexeme: Lexeme | null): Term {
    if (!lexeme) return this.never;
    if (lexeme === FINISHED) return this.empty;
    let term = this.byLexeme.get(lexeme);
    if (!term) {
      term = this.make({ kind: "lexeme", lexeme });
      this.byLexeme.set(lexeme, term);
      this.weigh(LEAF_WEIGHT);
    }
    return term;
  }

  bytes(bytes: ByteString): Term {
    let term = this.byBytes.get(bytes);
    if (!term) {
      term = this.lexeme(literalLexeme(bytes));
      this.byBytes.set(bytes, term);
    }
    return term;
  }

  seq(head: Term, tail: Term): Term {
    if (head === this.never || tail === this.empty) return head;
    if (tail === this.never || head === this.empty) return tail;
    // `x* x*` is `x*`. Without this, `sum ::= sum "+" sum` would stack one more loop for each operand.
    if (
      tail.head === head &&
      head.node.kind === "repeat" &&
      head.node.min === 0 &&
      head.node.max === Infinity
    ) {
      return tail;
    }
    if (tail.firstPrefixed?.head === head) return tail.firstPrefixed;
    let term = tail.prefixed?.get(head);
    if (term) return term;
    term = this.make(SEQ);
    term.head = head;
    term.tail = tail;
    if (tail.firstPrefixed) {
      tail.prefixed ??= new Map();
      tail.prefixed.set(head, term);
    } else {
      this.remember(tail);
      tail.firstPrefixed = term;
    }
    return term;
  }

  seqOf(parts: readonly Term[]): Term {
    return parts.reduceRight((tail, head) => this.seq(head, tail), this.empty);
  }

  alt(choices: readonly Term[]): Term {
    const options = choices.length < 2 ? choices : this.flatten(choices);
    if (options.length < 2) return options[0] ?? this.never;
    return this.keyed(`|${keyOf(options)}`, () => this.make({ kind: "alt", options }));
  }

  /** `alt` of new terms, which no other choice can have, so that looking for one would be wasted. */
  newAlt(choices: readonly Term[]): Term {
    const options = choices.filter((choice) => choice !== this.never);
    return options.length < 2 ? this.alt(options) : this.make({ kind: "alt", options });
  }

  /** A counter: it is never unrolled. `max` may be Infinity. */
  repeat(body: Term, min: number, max: number): Term {
    if (max === 0 || body === this.empty) return this.empty;
    if (body === this.never) return min === 0 ? this.empty : this.never;
    if (min === 1 && max === 1) return body;
    return this.keyed(`*${body.id} ${min} ${max}`, () => this.make({ kind: "repeat", body, min, max }));
  }

  /**
   * A term built when it is reached, and perhaps again later. It must be completable, and not reach itself before reading a byte.
   * One that is recursive must give `shortest`, a short text that it matches.
   */
  lazy(expand: () => Term, shortest?: () => ByteString): Term {
    return this.make({ kind: "lazy", expand, shortest, expansion: undefined });
  }

  /**
   * `body`, with one front for all its contexts: else each level of `sum ::= product "+" sum | product` would
   * double the work. It has no `shortest`, so it may only start a lazy term that has one.
   */
  shared(body: Term, keepsEmpty: boolean): Term {
    if (body === this.never) return body;
    this.hasRules = true;
    return this.keyed(`${keepsEmpty ? "=" : "+"}${body.id}`, () =>
      this.make({ kind: "shared", body, keepsEmpty }),
    );
  }

  /** `seq` with no sequence for a head, so that equal stacks are one term. */
  append(first: Term, tail: Term): Term {
    if (tail === this.empty) return first;
    const heads: Term[] = [];
    for (let rest: Term | null = first; rest; rest = rest.tail) heads.push(rest.head);
    return heads.reduceRight(
      (rest, head) => (head.tail ? this.append(head, rest) : this.seq(head, rest)),
      tail,
    );
  }

  capture(capture: Capture): Term {
    this.weigh(4 * LEAF_WEIGHT);
    return this.make({ kind: "capture", capture });
  }

  /** The distinct options of the choices, in a fixed order. A choice in `whole` is not opened. */
  flatten(choices: readonly Term[], whole?: Set<Term | null>): Term[] {
    const options = new Set<Term>();
    for (const choice of choices) {
      if (choice.node.kind === "alt" && !whole?.has(choice))
        for (const option of choice.node.options) options.add(option);
      else if (choice !== this.never) options.add(choice);
    }
    return [...options].sort((a, b) => a.id - b.id);
  }

  /** The term that was built for this key, if it is still remembered. */
  keyed(key: string, build: () => Term): Term {
    let term = this.byKey.get(key);
    if (!term) {
      term = build();
      this.byKey.set(key, term);
    }
    return term;
  }

  private make(node: Node): Term {
    if (this.size >= this.ceiling) throw limitError("The grammar has reached too many states");
    return new Term(this.size++, node);
  }
}

export function keyOf(terms: readonly Term[]): string {
  return terms.map((term) => term.id).join();
}

/** A short text that completes the term: the shortest, but for the choices that lazy terms make themselves. */
export function shortest(term: Term): ByteString {
  if (term.witness !== null) return term.witness;
  // A stack can be as deep as the output is long, so tails are followed in a loop.
  const pending: Term[] = [];
  let rest: Term | null = term;
  for (; rest && rest.witness === null; rest = rest.tail) pending.push(rest);
  let text = rest?.witness ?? "";
  for (const part of pending.reverse()) {
    text = part.tail ? shortest(part.head) + text : shortestOf(part.node);
    if (text.length > LIMITS.shortestOutput) throw limitError("The shortest valid output is too long");
    part.witness = text;
  }
  return text;
}

function shortestOf(node: Node): ByteString {
  switch (node.kind) {
    case "lexeme":
      return node.lexeme.shortest;
    case "alt":
      return node.options.map(shortest).reduce((best, text) => (text.length < best.length ? text : best));
    case "repeat":
      return node.min === 0 ? "" : shortest(node.body).repeat(node.min);
    case "lazy":
      if (node.shortest) return node.shortest();
      node.expansion ??= node.expand();
      return shortest(node.expansion);
    case "capture":
      return node.capture.shortest();
    default:
      return "";
  }
}
