/** A lazy DFA over characters, with length bounds, that holds only states from which a match is possible. */

import { LIMITS, limitError, StateCounter, type WorkBudget } from "../limits.ts";
import { AFTER, type CharExpr, CharExprs } from "./char-expr.ts";
import { type CharSet, sampleChar, union } from "./char-set.ts";
import { charClasses, contextAfter, derive } from "./derivative.ts";

export interface CharEdge<Target = CharState> {
  readonly chars: CharSet;
  readonly target: Target;
}

/** Every state is live: `shortest()` leads from it to an accepting one. */
export interface CharState {
  readonly accepting: boolean;
  /** One of a long count's many states. It has a stand-in, and nothing may remember it or what follows it. */
  readonly isFleeting?: boolean;
  /** Disjoint. */
  edges(): readonly CharEdge[];
  shortest(): string;
  /**
   * A more widely shared state that admits the same texts of under `length` characters. Unless `anyShortest`, they
   * also have the same shortest completions.
   */
  standInWithin?(length: number, anyShortest?: boolean): CharState;
}

interface Completion {
  readonly length: number;
  text(): string;
}

/** A state of the unbounded DFA. It may be dead. */
interface Node {
  readonly expr: CharExpr;
  readonly context: number;
  edges?: CharEdge<Node>[];
  /** The shortest way to finish, by how many characters must still be written. Null if there is none. */
  readonly completions: Map<number, Completion | null>;
  readonly states: Map<string, CharState>;
  longestCompletion?: number;
}

interface Visit {
  readonly node: Node;
  readonly min: number;
  readonly depth: number;
  readonly parent: Visit | null;
  readonly codePoint: number;
}

/** A text of more characters than this, with as many still allowed, goes on in fleeting states. */
const LONG_COUNT = 1000;
/** A pattern with more nodes than this is not searched for its longest completion. */
const SEARCHED_NODES = 64;

export class CharAutomaton {
  readonly exprs: CharExprs;
  private readonly nodes = new Map<number, Node>();
  private readonly stateCounter = new StateCounter();

  constructor(universe: CharSet, work: WorkBudget) {
    this.exprs = new CharExprs(universe, work);
  }

  get size(): number {
    return this.exprs.size + this.stateCounter.count;
  }

  /** The start state for texts of `min` to `max` characters that match; null if there are none. */
  start(expr: CharExpr, min = 0, max = Infinity): CharState | null {
    this.exprs.resetWork();
    if (expr !== this.exprs.none && max >= expr.minLength && expr.minLength > LIMITS.shortestOutput) {
      throw limitError("The shortest match of a pattern is too long");
    }
    return this.state(this.node(expr, AFTER.start), min, max);
  }

  /** Whether the whole text matches. */
  test(expr: CharExpr, text: string): boolean {
    let rest = expr;
    let context: number = AFTER.start;
    for (const char of text) {
      if (rest === this.exprs.none || rest === this.exprs.anyText) break;
      this.exprs.resetWork();
      const codePoint = char.codePointAt(0) as number;
      rest = derive(this.exprs, rest, context, codePoint);
      context = contextAfter(codePoint);
    }
    return (rest.nullableAfter & context) !== 0;
  }

  private node(expr: CharExpr, context: number): Node {
    const relevant = expr.looksBehind ? context : AFTER.other;
    const key = expr.id * (AFTER.any + 1) + relevant;
    let node = this.nodes.get(key);
    if (!node) {
      node = { expr, context: relevant, edges: undefined, completions: new Map(), states: new Map() };
      this.nodes.set(key, node);
    }
    return node;
  }

  private edgesOf(node: Node): CharEdge<Node>[] {
    if (node.edges) return node.edges;
    const charsByTarget = new Map<Node, CharSet>();
    for (const chars of charClasses(this.exprs, node.expr)) {
      const expr = derive(this.exprs, node.expr, node.context, chars[0]);
      if (expr === this.exprs.none) continue;
      const target = this.node(expr, contextAfter(chars[0]));
      const others = charsByTarget.get(target);
      charsByTarget.set(target, others ? union(others, chars) : chars);
    }
    node.edges = Array.from(charsByTarget, ([target, chars]) => ({ chars, target }));
    return node.edges;
  }

  private state(node: Node, least: number, most: number, depth = 0): CharState | null {
    const { expr } = node;
    if (
      expr.kind === "repeat" &&
      expr.parts[0].kind === "set" &&
      expr.max > LONG_COUNT &&
      expr.max < Infinity
    ) {
      const uncounted = this.node(this.exprs.repeat(expr.parts[0], 0, Infinity), node.context);
      return this.state(uncounted, Math.max(least, expr.min), Math.min(most, expr.max), depth);
    }
    // Bounds that the expression already implies are dropped, so that more states are shared.
    const min = least > expr.minLength ? least : 0;
    const max = most < expr.maxLength ? most : Infinity;
    const key = `${min} ${max}`;
    const known = node.states.get(key);
    if (known) return known;
    const completion = min > most ? null : this.complete(node, min);
    if (!completion || completion.length > most) return null;
    const isLong = depth > LONG_COUNT && min === 0 && max < Infinity;
    // So many more characters can be read before the bound makes a difference.
    const room = isLong ? max - this.longestCompletion(node) : 0;
    const isFleeting = room > LONG_COUNT;
    const nextDepth = room === -Infinity ? room : depth + 1;

    let edges: CharEdge[] | undefined;
    const state: CharState = {
      accepting: completion.length === 0,
      isFleeting,
      shortest: completion.text,
      edges: () => {
        if (edges) return edges;
        this.exprs.resetWork();
        const found = this.edgesOf(node).flatMap((edge) => {
          const target = this.state(edge.target, min - 1, max - 1, nextDepth);
          return target ? [{ chars: edge.chars, target }] : [];
        });
        if (!isFleeting) edges = found;
        return found;
      },
      standInWithin: (length, anyShortest) => {
        if (room >= length) return this.state(node, 0, Infinity) ?? state;
        if (max < length || (max === Infinity && min <= length) || !this.isSteady(node)) return state;
        return this.state(node, anyShortest ? Math.min(min, length) : min, Infinity) ?? state;
      },
    };
    if (!isFleeting) {
      this.stateCounter.add();
      node.states.set(key, state);
    }
    return state;
  }

  /** The longest of the shortest completions of the nodes that can follow; Infinity if there are too many. */
  private longestCompletion(start: Node): number {
    if (start.longestCompletion !== undefined) return start.longestCompletion;
    const reached = new Set([start]);
    let longest = 0;
    for (const node of reached) {
      if (reached.size > SEARCHED_NODES) return Infinity;
      longest = Math.max(longest, this.complete(node, 0)?.length ?? 0);
      for (const { target } of this.edgesOf(node)) reached.add(target);
    }
    start.longestCompletion = longest;
    return longest;
  }

  /** Every character that can be read leads back to the node, so only the length bounds tell its states apart. */
  private isSteady(node: Node): boolean {
    this.exprs.resetWork();
    return node.expr === this.exprs.anyText || this.edgesOf(node).every(({ target }) => target === node);
  }

  /** The completion that needs no search, null for none at all, or undefined. */
  private evident(node: Node, min: number): Completion | null | undefined {
    const { expr } = node;
    if (expr === this.exprs.none || expr.maxLength < min) return null;
    if (min === 0 && expr.nullableAfter & node.context) return { length: 0, text: () => "" };
    if (expr.isClassic && min <= expr.minLength) return { length: expr.minLength, text: () => sample(expr) };
    if (expr.kind === "repeat" && expr.parts[0].kind === "set") {
      return { length: min, text: () => sample(expr.parts[0]).repeat(min) };
    }
    return node.completions.get(min);
  }

  /** A* over (node, characters still owed), with `minLength` as the estimate. */
  private complete(start: Node, startMin: number): Completion | null {
    const evident = this.evident(start, startMin);
    if (evident !== undefined) return evident;

    const estimate = (node: Node, min: number) => Math.max(min, node.expr.minLength);
    const floor = estimate(start, startMin);
    // Visits by estimated total length. Each bucket is a stack, so that ties go deep first.
    const buckets = new Map([
      [floor, [{ node: start, min: startMin, depth: 0, parent: null, codePoint: 0 } as Visit]],
    ]);
    const depths = new Map<Node, Map<number, number>>([[start, new Map([[startMin, 0]])]]);
    while (buckets.size > 0) {
      const total = Math.min(...buckets.keys());
      const bucket = buckets.get(total) as Visit[];
      for (let visit = bucket.pop(); visit; visit = bucket.pop()) {
        const rest = this.evident(visit.node, visit.min);
        if (rest) return recordPath(visit, rest);
        const min = Math.max(visit.min - 1, 0);
        const depth = visit.depth + 1;
        for (const { chars, target } of this.edgesOf(visit.node)) {
          this.exprs.spend(4);
          const known = this.evident(target, min);
          const seen = depths.get(target) ?? new Map<number, number>();
          if (known === null || (seen.get(min) ?? Infinity) <= depth) continue;
          depths.set(target, seen.set(min, depth));
          const rank = Math.max(total, depth + (known?.length ?? estimate(target, min)));
          if (!buckets.has(rank)) buckets.set(rank, []);
          buckets.get(rank)?.push({ node: target, min, depth, parent: visit, codePoint: sampleChar(chars) });
        }
      }
      buckets.delete(total);
    }
    for (const [node, seen] of depths) for (const min of seen.keys()) node.completions.set(min, null);
    return null;
  }
}

/** Every suffix of a shortest path is a shortest path, so each step on it gets its answer too. */
function recordPath(end: Visit, rest: Completion): Completion {
  let completion = rest;
  let text = rest.text();
  for (let visit = end; visit.parent; visit = visit.parent) {
    const suffix = String.fromCodePoint(visit.codePoint) + text;
    text = suffix;
    completion = { length: completion.length + 1, text: () => suffix };
    visit.parent.node.completions.set(visit.parent.min, completion);
  }
  return completion;
}

/** A shortest match of a classic expression. */
function sample(root: CharExpr): string {
  let text = "";
  let expr = root;
  for (; expr.kind === "seq"; expr = expr.parts[1]) text += sample(expr.parts[0]);
  if (expr.minLength === 0) return text;
  if (expr.kind === "set") return text + String.fromCodePoint(sampleChar(expr.chars));
  if (expr.kind === "repeat") return text + sample(expr.parts[0]).repeat(expr.min);
  return text + sample(expr.parts.find((part) => part.minLength === expr.minLength) as CharExpr);
}
