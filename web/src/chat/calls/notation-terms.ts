/** Enforces a tool's schema on arguments that are not JSON: tagged parameters, Python's literals and the like. */

import type { CharExpr } from "../../grammar/chars/char-expr.ts";
import { regexToExpr } from "../../grammar/chars/regex.ts";
import type { Context } from "../../grammar/front-ends/context.ts";
import { freeText } from "../../grammar/front-ends/delimiters.ts";
import { type Conjunction, keyword } from "../../grammar/front-ends/json-schema/logic.ts";
import type { Rule } from "../../grammar/front-ends/json-schema/rule.ts";
import type {
  ArrayShape,
  ObjectShape,
  Shape,
  StringShape,
} from "../../grammar/front-ends/json-schema/shapes.ts";
import { shortest, type Term } from "../../grammar/terms/term.ts";
import { marker } from "../markers.ts";
import {
  type Container,
  type Delimiters,
  type Ending,
  endingOf,
  hasDoubleQuotes,
  isBare,
  isPython,
  KEY,
  type Notation,
  nonStringPattern,
  spellings,
} from "./format.ts";
import { itemsTerm, type Member, membersTerm } from "./members.ts";
import { holdingAny, lineWithin, WHOLE_ESCAPES } from "./python-strings.ts";
import type { ToolSchema } from "./schema.ts";

/** What the reader must know of a tool's arguments. */
export interface Parameters {
  keys: readonly string[];
  /** The types that the value of a key can have. */
  typesOf(key: string): ReadonlySet<string>;
  /** Whether a string that is written with no escapes can end after this text. */
  canEnd(text: string): boolean;
}

/** The term of the lists and objects that satisfy some rules. */
type Nested = (rules: readonly Rule[], inRoot: boolean) => Term;

/** Keys have no escapes, so these are the ones that can stand in any notation. */
const KEY_PATTERN = String.raw`[^\0-\x1f"'\\<>{}()[\]=:,;|]+`;
const IS_KEY = new RegExp(`^${KEY_PATTERN}$`);
/** A longer list is written as JSON, whose counters are never unrolled. */
const MOST_REQUIRED_ITEMS = 200;

const isFree = ({ values, patterns, min, max }: StringShape) =>
  !values && patterns.length === 0 && min === 0 && max === Infinity;

export class NotationTerms implements Parameters {
  readonly keys: readonly string[];
  private readonly context: Context;
  private readonly objects: ObjectShape[];
  private readonly types = new Map<string | undefined, Set<string>>();
  private readonly jsonTerms = new Map<Conjunction, Map<string, Term>>();
  /** By whether the value is an argument itself. `never` marks one that is being built. */
  private readonly witnesses = [new Map<Conjunction, Term>(), new Map<Conjunction, Term>()];
  private readonly wholes = [new Map<Conjunction, Term>(), new Map<Conjunction, Term>()];

  /** `fixed` gives the term of a text of the format, with its slots filled. */
  constructor(
    private readonly schema: ToolSchema,
    private readonly notation: Notation,
    private readonly fixed: (text: string) => Term,
  ) {
    this.context = schema.context;
    this.objects = schema.objectsOf(schema.root);
    this.keys = [...new Set(this.objects.flatMap((shape) => [...shape.members.keys()]))];
    for (const key of [...this.keys, undefined]) {
      const rules = this.objects.flatMap((shape) => {
        const member = shape.members.get(key as string);
        return (member ? [member] : schema.extraKeysOf(shape)).map(({ rules }) => rules);
      });
      const shapes = rules.flatMap((each) => schema.shapesOf(each));
      this.types.set(
        key,
        new Set(shapes.map((shape) => ("integer" in shape && shape.integer ? "integer" : shape.type))),
      );
    }
  }

  typesOf(key?: string): ReadonlySet<string> {
    return (this.types.get(key) ?? this.types.get(undefined)) as Set<string>;
  }

  canEnd(text: string): boolean {
    return this.schema.input?.fits(text) ?? true;
  }

  term(): Term {
    const { root } = this.notation;
    return this.context.terms.alt(this.objects.map((shape) => this.object(shape, root, this.whole)));
  }

  /** Some of the values, none of which recurs: enough for a shortest text, and to tell whether there are any. */
  private readonly witness: Nested = (rules, inRoot) => {
    const conjunction = this.schema.logic.conjunction(rules);
    const known = this.witnesses[Number(inRoot)];
    const { never } = this.context.terms;
    if (known.has(conjunction)) return known.get(conjunction) as Term;
    known.set(conjunction, never);
    const term = this.containers(rules, inRoot, this.witness);
    // It may have failed only for want of a value that is still being built.
    if (term === never) known.delete(conjunction);
    else known.set(conjunction, term);
    return term;
  };

  private readonly whole: Nested = (rules, inRoot) => {
    const { terms } = this.context;
    const conjunction = this.schema.logic.conjunction(rules);
    const known = this.wholes[Number(inRoot)];
    if (!known.has(conjunction)) {
      const witness = this.witness(rules, inRoot);
      const expand = () => this.containers(rules, inRoot, this.whole);
      known.set(conjunction, witness === terms.never ? witness : terms.lazy(expand, () => shortest(witness)));
    }
    return known.get(conjunction) as Term;
  };

  /** What the notation cannot enforce is written as JSON, which the reader takes in any place. */
  private containers(rules: readonly Rule[], inRoot: boolean, nested: Nested): Term {
    const { schema, notation } = this;
    const { list } = notation;
    const dict = inRoot && notation.hasJsonDicts ? undefined : notation.dict;
    const arrays = schema.shapesOf(rules).filter((shape) => shape.type === "array");
    const objects = dict ? schema.objectsOf(rules) : [];
    schema.logic.spend(10);
    const fitsDict = (shape: ObjectShape) =>
      shape.min <= Math.max(shape.members.size, 1) &&
      [...shape.members.keys()].every((key) => IS_KEY.test(key));
    return this.context.terms.alt([
      ...(list && arrays.every((shape) => this.fitsList(shape))
        ? arrays.map((shape) => this.array(shape, list, nested))
        : [this.json(rules, "array")]),
      ...(dict && objects.every(fitsDict)
        ? objects.map((shape) => this.object(shape, dict, nested))
        : [this.json(rules, "object")]),
    ]);
  }

  private fitsList({ tallies, min, unique, prefix, rest }: ArrayShape): boolean {
    const isListed = (shape: Shape) => shape.type === "string" && shape.values;
    const canBeUnique = prefix.length === 0 && this.schema.shapesOf(rest).every(isListed);
    return tallies.length === 0 && min <= MOST_REQUIRED_ITEMS && (unique === undefined || canBeUnique);
  }

  private array({ prefix, rest, min, max, unique }: ArrayShape, list: Container, nested: Nested): Term {
    const { terms } = this.context;
    const item = (rules: readonly Rule[]) => this.member(list, terms.empty, "", rules, nested);
    if (unique === undefined)
      return this.enclosed(list, min === 0, itemsTerm(terms, [...prefix, rest].map(item), min, max));
    const shapes = this.schema.shapesOf(rest) as StringShape[];
    const slots = [...new Set(shapes.flatMap(({ values = [] }) => values))].flatMap((word) => {
      const write = item([
        keyword(unique, (shape) => (shape.type === "string" ? [{ ...shape, values: [word] }] : [])),
      ]);
      return write ? [{ write, required: false }] : [];
    });
    return this.enclosed(list, min === 0, membersTerm(terms, { slots, keepsOrder: false, min, max }));
  }

  private object(shape: ObjectShape, container: Container, nested: Nested): Term {
    const { terms, options } = this.context;
    const members = [...shape.members];
    if (container.sortsKeys) members.sort(([a], [b]) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
    const slots = [];
    for (const [key, { rules, required }] of members) {
      const write = this.member(container, this.context.literal(key), key, rules, nested);
      if (write) slots.push({ write, required });
      else if (required) return terms.never;
    }
    const extra = this.extraMember(shape, container, nested);
    const keepsOrder =
      options.keyOrder === "schema" &&
      (container.sortsKeys || members.every(([, { ordered }]) => ordered) || slots.length < 2);
    const { min, max } = shape;
    const canBeEmpty = min === 0 && !slots.some(({ required }) => required);
    return this.enclosed(container, canBeEmpty, membersTerm(terms, { slots, keepsOrder, extra, min, max }));
  }

  private extraMember(shape: ObjectShape, container: Container, nested: Nested): Member | undefined {
    const { context, schema } = this;
    const { terms } = context;
    const { exprs } = context.pool.strings;
    const regions = schema.extraKeysOf(shape);
    if (regions.length > 0 && container.other.last.includes(KEY)) {
      schema.logic.narrow(
        schema.tool.path,
        "This model's calls repeat each key, so only listed keys are written.",
      );
      return undefined;
    }
    const declared = container === this.notation.root ? this.keys : [...shape.members.keys()];
    const isNew = exprs.not(exprs.or(declared.map((key) => exprs.literal(key))));
    const opens = [
      container.other.open,
      container.text?.open ?? "",
      container.empty.slice(container.first.length),
    ];
    const before = freeText(context, opens, exprs);
    const writers = regions.flatMap(({ keys, rules }) => {
      const key = terms.alt(
        keys.map((each) => this.string(each, [this.expr(KEY_PATTERN), isNew, ...opens.map(before)])),
      );
      return this.member(container, key, undefined, rules, nested) ?? [];
    });
    if (writers.length === 0) return undefined;
    return (canEnd, rest) => terms.alt(writers.map((write) => write(canEnd, rest)));
  }

  private enclosed({ empty, first }: Container, canBeEmpty: boolean, members: Term): Term {
    const { terms } = this.context;
    return terms.alt([canBeEmpty ? this.fixed(empty) : terms.never, terms.seq(this.fixed(first), members)]);
  }

  /** Undefined if no value can be written. `name` is the key, if it is a declared one. */
  private member(
    container: Container,
    key: Term,
    name: string | undefined,
    rules: readonly Rule[],
    nested: Nested,
  ): Member | undefined {
    const { context, notation } = this;
    const { terms } = context;
    const shapes = this.schema.shapesOf(rules);
    const ways: { start: Term; ending: Ending }[] = [];
    const add = (delimiters: Delimiters, value: (ending: Ending) => Term) => {
      const ending = endingOf(delimiters, name ?? "", this.schema.tool.name);
      const start = terms.seqOf([key, marker(context, delimiters.open), value(ending)]);
      if (start !== terms.never) ways.push({ start, ending });
    };
    const { text, quoted, other } = container;
    const strings = shapes.filter((shape) => shape.type === "string");
    // A custom tool's input that could begin like `quoted` would be misread, so it is always set off.
    if (text && !(quoted && this.schema.input?.canStartWith(quoted.open.slice(text.open.length))))
      add(text, (ending) => terms.alt(strings.map((shape) => this.text(shape, container, ending, name))));
    if (quoted) add(quoted, (ending) => terms.alt(strings.map((shape) => this.verbatim(shape, ending, []))));
    const words = shapes.flatMap((shape) =>
      shape.type === "boolean" || shape.type === "null" ? shape.values : [],
    );
    const others = terms.alt([
      ...words.flatMap((word) => spellings(notation, word)).map((word) => marker(context, word)),
      this.json(rules, "number"),
      hasDoubleQuotes(container) ? this.doubleQuoted(rules, strings) : terms.never,
      nested(rules, container === notation.root),
    ]);
    add(other, ({ pad }) => terms.seq(others, context.literal(pad)));
    if (ways.length === 0) return undefined;
    const closed = ({ next, last }: Ending, canEnd: boolean, rest: Term) =>
      terms.alt([canEnd ? this.fixed(last) : terms.never, terms.seq(this.fixed(next), rest)]);
    return (canEnd, rest) =>
      terms.alt(ways.map(({ start, ending }) => terms.seq(start, closed(ending, canEnd, rest))));
  }

  /** JSON's strings can hold what single quotes cannot: an escape under a pattern or a length. */
  private doubleQuoted(rules: readonly Rule[], strings: StringShape[]): Term {
    if (this.schema.input) return this.schema.input.doubleQuoted();
    const free = isPython(this.notation.root) && strings.find(isFree);
    if (!free) return this.json(rules, "string");
    const quote = this.context.literal('"');
    return this.context.terms.seqOf([quote, this.string(free, [this.expr(lineWithin('"'))]), quote]);
  }

  /** A string and the padding after it. It holds nothing that would make the reader end it early, or retype it. */
  private text(shape: StringShape, container: Container, ending: Ending, key?: string): Term {
    const { context, notation } = this;
    const { exprs } = context.pool.strings;
    const { escapes, text, quoted } = container;
    const { input } = this.schema;
    if (escapes && input)
      return context.terms.seq(
        input.within(text?.open.endsWith('"') ? '"' : "'"),
        context.literal(ending.pad),
      );
    if (escapes) {
      const conditions =
        escapes === "required"
          ? [this.expr(lineWithin("'"))]
          : [this.expr(WHOLE_ESCAPES), exprs.not(this.expr(holdingAny(ending.stops)))];
      // An escape would hide the character that a pattern or a length speaks of.
      if (!isFree(shape)) conditions.push(this.expr(String.raw`[^\\]*`));
      return context.terms.seq(this.string(shape, conditions), context.literal(ending.pad));
    }
    const misread = [this.expr(isBare(container) ? nonStringPattern(notation, this.typesOf(key)) : "[]")];
    if (quoted)
      misread.push(exprs.seqOf([exprs.literal(quoted.open.slice(text?.open.length)), exprs.anyText]));
    return this.verbatim(shape, ending, [exprs.not(exprs.or(misread))]);
  }

  private verbatim(shape: StringShape, { stops, pad, next, last }: Ending, conditions: CharExpr[]): Term {
    const { context } = this;
    const { input } = this.schema;
    if (input) return context.terms.seq(input.verbatim(stops), context.literal(pad));
    const before = freeText(context, stops, context.pool.strings.exprs);
    // The padding of a free string is part of its text, which the reader takes off.
    const padding = isFree(shape) ? "" : pad;
    const body = this.string(shape, [before(padding + next), before(padding + last), ...conditions]);
    return context.terms.seq(body, context.literal(padding));
  }

  /** The strings of the shape that meet the conditions, with no quotes and no escapes. */
  private string({ values, patterns, min, max }: StringShape, conditions: CharExpr[]): Term {
    const { terms, pool, textStarts } = this.context;
    const { exprs } = pool.strings;
    const spellable = exprs.repeat(exprs.set(pool.alphabet.chars), 0, Infinity);
    const own = values ? [exprs.or(values.map((word) => exprs.literal(word)))] : patterns;
    const start = pool.strings.start(exprs.and([spellable, ...own, ...conditions]), min, max);
    if (start) textStarts.set(start, { quoted: false });
    return terms.lexeme(start && pool.textSpeller.lexeme(start));
  }

  private expr(source: string): CharExpr {
    return regexToExpr(this.context.pool.strings.exprs, { source, anchored: true, path: "" });
  }

  private json(rules: readonly Rule[], type: Shape["type"]): Term {
    const { schema } = this;
    if (!schema.shapesOf(rules).some((shape) => shape.type === type)) return this.context.terms.never;
    const conjunction = schema.logic.conjunction(rules);
    const byType = this.jsonTerms.get(conjunction) ?? new Map<string, Term>();
    this.jsonTerms.set(conjunction, byType);
    if (!byType.has(type)) byType.set(type, schema.jsonOf(rules, type, this.notation.json));
    return byType.get(type) as Term;
  }
}
