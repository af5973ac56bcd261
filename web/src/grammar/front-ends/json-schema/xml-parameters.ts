/** Writes an object as Qwen's `<parameter=key>value</parameter>` list. Strings are bare; other values are JSON. */

import type { CompileOptions } from "../../../types.ts";
import { regexToExpr } from "../../chars/regex.ts";
import { shortest, type Term, type Terms } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { delimiter } from "../delimiters.ts";
import type { Field } from "../tags/fields.ts";
import { readSchema } from "./index.ts";
import { keywordFor, Logic } from "./logic.ts";
import { objectCases, regionsOf } from "./object-cases.ts";
import { neverWritten, optionalPartsOf } from "./optional-parts.ts";
import { Rule } from "./rule.ts";
import type { ObjectShape, StringShape } from "./shapes.ts";
import { Syntax } from "./syntax.ts";
import { ValueGraph } from "./value-graph.ts";

const END = "</parameter>";
/** Readers trim a value, so what a schema says of a string must hold without the white space around it. */
const TRIMMED = String.raw`(?:\S(?:[^]*\S)?)?`;
const UNESCAPED = String.raw`[^<>&\\\0-\x1f]`;
const ESCAPED = {
  any: String.raw`(?:${UNESCAPED}|&(?:lt|gt|amp|quot|apos);|\\(?:["\\/bfnrt]|u[\da-fA-F]{4}))*`,
  needed: String.raw`(?:${UNESCAPED}|&(?:lt|gt|amp);|\\(?:[\\bfnrt]|u00(?:0[0-7bef]|1[\da-f])))*`,
};

interface XmlOptions extends Required<CompileOptions> {
  readonly whitespaceRun: number;
  /** web-xgrammar's way, with entities and backslashes. Otherwise a string is any text up to the closing tag. */
  readonly isEscaped: boolean;
}

interface Parameter {
  readonly term: Term;
  readonly required: boolean;
}

export function xmlParameters(context: Context, schema: Field, options: XmlOptions): Term {
  const { terms, pool } = context;
  const { path } = schema;
  const { whitespace, whitespaceRun, isEscaped } = options;
  const logic = new Logic(context, path);
  const site = { syntax: new Syntax(context, whitespace, whitespaceRun), logic, path };
  // Models put line breaks around these tags, which a layout meant for JSON would forbid.
  const { gap } = new Syntax(context, "flexible", whitespaceRun);
  const { exprs } = pool.strings;
  const pattern = (source: string) => regexToExpr(exprs, { source, anchored: true, path });
  const spellable = exprs.repeat(exprs.set(pool.alphabet.chars), 0, Infinity);
  const notString = keywordFor("string", path, () => []);

  function bare({ patterns, min, max }: StringShape): Term {
    const start = pool.strings.start(exprs.and([spellable, ...patterns]), min, max);
    if (start) context.textStarts.set(start, { quoted: false });
    return terms.lexeme(start && pool.textSpeller.lexeme(start));
  }

  function string(shape: StringShape): Term {
    if (shape.values)
      return terms.alt(
        shape.values.map((word) => (word.includes(END) ? terms.never : context.literal(word))),
      );
    // An escape would hide the character that a pattern or a length speaks of.
    const isFree = shape.patterns.length === 0 && shape.min === 0 && shape.max === Infinity;
    const body = !isEscaped ? `(?![^]*${END})[^]*` : isFree ? ESCAPED[options.escapes] : `${UNESCAPED}*`;
    return bare({ ...shape, patterns: [...shape.patterns, pattern(body), pattern(TRIMMED)] });
  }

  function parameter(key: Term, rules: readonly Rule[]): Term {
    const shapes = logic.writableShapes(logic.conjunction(rules));
    const values = shapes.map((shape) => (shape.type === "string" ? string(shape) : terms.never));
    if (shapes.some((shape) => shape.type !== "string" && !logic.isEmpty(shape))) {
      values.push(
        new ValueGraph(site.syntax, logic, options).termFor(new Rule("all", path, [...rules, notString])),
      );
    }
    const [open, close] = [context.literal("<parameter="), context.literal(">")];
    return terms.seqOf([gap, open, key, close, gap, terms.alt(values), gap, delimiter(context, END)]);
  }

  function object(shape: ObjectShape): Term {
    const members = [...shape.members];
    const requiredCount = members.filter(([, member]) => member.required).length;
    if (shape.min > requiredCount || shape.max < Infinity || shape.dependencies.length > 0) {
      context.refuse(
        path,
        "Counts and dependencies of XML parameters cannot be enforced. Use required, or JSON.",
      );
    }
    const declared = members.map(([name, { rules, required }]) => ({
      term: parameter(context.literal(name), rules),
      required,
    }));
    const unwritable = members
      .filter((_, index) => declared[index].term === terms.never)
      .map(([name]) => name);
    for (const part of optionalPartsOf(shape)) {
      if (!unwritable.includes(part.key as string)) continue;
      const message = `${neverWritten(part.key)} has no valid value.`;
      if (part.rules.length === 1) context.doubt("invalid-schema", "impossible-part", part.path, message);
      else context.warn("impossible-part", part.path, message);
    }
    const undeclared = exprs.not(exprs.or(members.map(([name]) => exprs.literal(name))));
    const extraKey = (keys: StringShape) =>
      keys.values
        ? string({ ...keys, values: keys.values.filter((name) => !shape.members.has(name)) })
        : bare({ ...keys, patterns: [...keys.patterns, undeclared, pattern(String.raw`[a-zA-Z_]\w*`)] });
    const extras = regionsOf(shape, site).map(({ keys, rules }) =>
      parameter(terms.alt(keys.map(extraKey)), rules),
    );
    const more = terms.repeat(terms.alt(extras), 0, Infinity);
    if (options.keyOrder === "any") return inAnyOrder(terms, declared, more);
    return terms.seqOf([
      ...declared.map(({ term, required }) => terms.repeat(term, Number(required), 1)),
      more,
    ]);
  }

  const shapes = logic.shapesOf(logic.conjunction([readSchema(context, schema.value, path)]));
  const objects = shapes.filter((shape) => shape.type === "object");
  const term = terms.alt(objectCases(objects, site, options.strict).map(object));
  if (term !== terms.never) return isEscaped ? term : terms.seq(term, gap);
  return schema.fail("XML parameters need a schema that some object satisfies.", "unsatisfiable");
}

/** Each parameter at most once, with `between` around each. */
function inAnyOrder(terms: Terms, unused: readonly Parameter[], between: Term): Term {
  const owed = terms.seqOf(unused.filter(({ required }) => required).map(({ term }) => term));
  if (owed === terms.never) return owed;
  const others = (used: Parameter) =>
    inAnyOrder(
      terms,
      unused.filter((other) => other !== used),
      between,
    );
  const expand = () =>
    terms.alt([
      ...unused.map((next) => terms.seq(next.term, others(next))),
      owed === terms.empty ? owed : terms.never,
    ]);
  return terms.seq(
    between,
    terms.lazy(expand, () => shortest(owed)),
  );
}
