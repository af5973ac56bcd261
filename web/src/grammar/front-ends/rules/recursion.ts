/** Turns recursive rules into lazy terms: it drops what cannot end, and rewrites left recursion as loops. */

import type { ByteString } from "../../lexemes/bytes.ts";
import { LIMITS, limitError } from "../../limits.ts";
import { shortest, type Term, type Terms } from "../../terms/term.ts";
import { components } from "./components.ts";
import type { Skeleton } from "./regular.ts";
import type { Rule } from "./syntax.ts";

/** The non-empty matches of a node: what follows each rule that it can start with, and under null the others. */
type LeftForm = Map<Rule | null, Term>;

export class RuleTerms {
  /** A shortest match of each rule that has one. */
  private readonly witnesses = new Map<Rule, ByteString>();
  private readonly references = new Map<Rule, Term>();
  private readonly expansions = new Map<Rule, Term>();
  private readonly built = new Map<Skeleton, Term>();
  private work = 0;

  constructor(
    private readonly terms: Terms,
    private readonly bodies: ReadonlyMap<Rule, Skeleton>,
  ) {
    this.#findWitnesses();
    for (const [rule, witness] of this.witnesses) {
      this.references.set(
        rule,
        terms.lazy(
          () => this.expansions.get(rule) as Term,
          () => witness,
        ),
      );
    }
    const startsOf = (rule: Rule) => this.#rulesIn(this.#body(rule), true);
    for (const cycle of components(this.witnesses.keys(), startsOf)) {
      const [rule] = cycle;
      if (cycle.length > 1 || startsOf(rule).has(rule)) this.#solve(cycle);
      else this.expansions.set(rule, terms.shared(this.#term(this.#body(rule)), true));
    }
  }

  /** `terms.never` if the rule cannot end. */
  reference(rule: Rule): Term {
    return this.references.get(rule) ?? this.terms.never;
  }

  #body(rule: Rule): Skeleton {
    return this.bodies.get(rule) as Skeleton;
  }

  /** Witnesses only get shorter, and each is built from earlier ones, so none depends on itself. */
  #findWitnesses(): void {
    const users = new Map<Rule, Rule[]>();
    for (const [rule, body] of this.bodies) {
      for (const used of this.#rulesIn(body, false))
        if (!users.get(used)?.push(rule)) users.set(used, [rule]);
    }
    const pending = new Set([...this.bodies.keys()].reverse());
    for (const rule of pending) {
      pending.delete(rule);
      const witness = this.#witness(this.#body(rule));
      if (witness === undefined || witness.length >= (this.witnesses.get(rule)?.length ?? Infinity)) continue;
      this.witnesses.set(rule, witness);
      for (const user of users.get(rule) ?? []) pending.add(user);
    }
  }

  #witness(node: Skeleton): ByteString | undefined {
    this.#spend();
    if (node.kind === "term") return node.term === this.terms.never ? undefined : shortest(node.term);
    if (node.kind === "rule") return this.witnesses.get(node.rule);
    if (node.kind === "repeat") {
      const round = node.min > 0 ? this.#witness(node.body) : "";
      checkLength((round?.length ?? 0) * node.min);
      return round?.repeat(node.min);
    }
    let result = node.kind === "seq" ? "" : undefined;
    for (const part of node.parts) {
      const text = this.#witness(part);
      if (node.kind === "seq") {
        if (text === undefined) return text;
        result += text;
      } else if (text !== undefined && text.length < (result?.length ?? Infinity)) result = text;
      checkLength(result?.length ?? 0);
    }
    return result;
  }

  /** The rules that a node names; if `atStart`, only those that it can start with. */
  #rulesIn(node: Skeleton, atStart: boolean, found = new Set<Rule>()): Set<Rule> {
    if (atStart && this.#term(node) === this.terms.never) return found;
    if (node.kind === "rule") found.add(node.rule);
    else if (node.kind === "repeat") this.#rulesIn(node.body, atStart, found);
    else if (node.kind !== "term") {
      for (const part of node.parts) {
        this.#rulesIn(part, atStart, found);
        if (atStart && node.kind === "seq" && this.#witness(part) !== "") break;
      }
    }
    return found;
  }

  #term(node: Skeleton): Term {
    const { terms } = this;
    if (node.kind === "term") return node.term;
    if (node.kind === "rule") return this.reference(node.rule);
    let term = this.built.get(node);
    if (!term) {
      if (node.kind === "repeat") term = terms.repeat(this.#term(node.body), node.min, node.max);
      else {
        const parts = node.parts.map((part) => this.#term(part));
        term = node.kind === "seq" ? terms.seqOf(parts) : terms.alt(parts);
      }
      this.built.set(node, term);
    }
    return term;
  }

  /**
   * Solves rules that start with one another by elimination: `a ::= a x | y` is `y x*`. It works on their
   * non-empty matches, so that no loop is reached before a byte is read, and adds the empty match afterwards.
   */
  #solve(cycle: Rule[]): void {
    const { terms } = this;
    const members = new Set(cycle);
    const forms = cycle.map((rule) => this.#addForm(new Map(), this.#body(rule), terms.empty, members));
    cycle.forEach((rule, index) => {
      const form = forms[index];
      const loop = terms.repeat(form.get(rule) ?? terms.never, 0, Infinity);
      form.delete(rule);
      for (const [start, rest] of form) form.set(start, terms.seq(rest, loop));
      for (let later = index + 1; later < forms.length; later++) {
        this.#spend();
        const after = forms[later].get(rule);
        if (!after) continue;
        forms[later].delete(rule);
        for (const [start, rest] of form) this.#add(forms[later], start, terms.seq(rest, after));
      }
    });
    // Each rule now starts only with later ones.
    const solved = new Map<Rule | null, Term>([[null, terms.empty]]);
    for (const rule of cycle.reverse()) {
      const form = forms.pop() as LeftForm;
      const nonEmpty = terms.alt(
        Array.from(form, ([start, rest]) => terms.seq(solved.get(start) as Term, rest)),
      );
      solved.set(rule, terms.shared(nonEmpty, false));
      this.expansions.set(
        rule,
        terms.alt([solved.get(rule) as Term, this.witnesses.get(rule) ? terms.never : terms.empty]),
      );
    }
  }

  /** Adds the non-empty matches of `node`, each followed by `rest`. */
  #addForm(form: LeftForm, node: Skeleton, rest: Term, cycle: Set<Rule>): LeftForm {
    const { terms } = this;
    const term = this.#term(node);
    if (term === terms.never || term === terms.empty) return form;
    if (node.kind === "rule" && cycle.has(node.rule)) this.#add(form, node.rule, rest);
    else if (node.kind === "rule" || node.kind === "term") {
      this.#add(form, null, terms.seq(this.#witness(node) ? term : terms.shared(term, false), rest));
    } else if (node.kind === "repeat") {
      const min = this.#witness(node) ? node.min - 1 : 0;
      this.#addForm(
        form,
        node.body,
        terms.seq(terms.repeat(this.#term(node.body), min, node.max - 1), rest),
        cycle,
      );
    } else if (node.kind === "alt") for (const part of node.parts) this.#addForm(form, part, rest, cycle);
    else {
      const rests = [rest];
      for (const part of [...node.parts].reverse())
        rests.push(terms.seq(this.#term(part), rests[rests.length - 1]));
      rests.pop();
      for (const part of node.parts) {
        this.#addForm(form, part, rests.pop() as Term, cycle);
        if (this.#witness(part)) break;
      }
    }
    return form;
  }

  #add(form: LeftForm, start: Rule | null, rest: Term): void {
    const sum = this.terms.alt([form.get(start) ?? this.terms.never, rest]);
    this.#spend(sum.node.kind === "alt" ? 10 + sum.node.options.length : 10);
    form.set(start, sum);
  }

  #spend(steps = 1): void {
    this.work += steps;
    if (this.work > LIMITS.grammarWork)
      throw limitError("The grammar's rules depend on each other in too many ways");
  }
}

function checkLength(byteCount: number): void {
  if (byteCount > LIMITS.shortestOutput) throw limitError("The shortest match of a rule is too long");
}
