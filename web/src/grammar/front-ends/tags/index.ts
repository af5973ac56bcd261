/** Turns XGrammar's structural tags into terms. */

import { LIMITS, limitError } from "../../limits.ts";
import type { Term } from "../../terms/term.ts";
import type { Context } from "../context.ts";
import { delimiter, freeText, tokenTerm, tokenText } from "../delimiters.ts";
import { ebnfToTerm } from "../ebnf/index.ts";
import { isRecord, parseJson } from "../json-text.ts";
import { larkToTerm } from "../lark/index.ts";
import { nearName } from "../near-name.ts";
import { Field } from "./fields.ts";
import { schemaFormat } from "./schema-format.ts";

/** A delimiter: what free text must not spell by chance, and how it may be written. */
interface Marker {
  readonly text: string;
  readonly term: Term;
}

interface Scope {
  /** The ends of the innermost tag. */
  readonly ends: readonly Marker[];
  /** The format is the last in that tag and writes the end itself, since free text depends on which end follows. */
  readonly closes: boolean;
  readonly depth: number;
}

/** A format with no `type` is known by a field. */
const TYPE_BY_FIELD = Object.entries({
  begin: "tag",
  value: "const_string",
  json_schema: "json_schema",
  elements: "sequence",
  triggers: "triggered_tags",
  separator: "tags_with_separator",
});

/** A required field that is misspelt is missed anyway. */
const OPTIONAL_FIELDS =
  "any_order at_least_one exclude_tokens excludes loop max_chars max_tokens max_whitespace_cnt stop_after_first style".split(
    " ",
  );

export function tagToTerm(context: Context, tag: object | string): Term {
  const root = new Field(typeof tag === "string" ? parseJson(tag, "") : tag, "");
  const type = root.at("type");
  const scope = { ends: [], closes: false, depth: 0 };
  const formats = new Formats(context);
  if (type.isGiven && type.value !== "structural_tag") {
    return root.at("format").isGiven ? type.expected('"structural_tag"') : formats.term(root, scope);
  }
  const isLegacy = !root.at("format").isGiven && root.at("triggers").isGiven;
  return isLegacy
    ? formats.triggeredTags(formats.asMeant(root), scope)
    : formats.term(root.at("format"), scope);
}

class Formats {
  private count = 0;

  constructor(private readonly context: Context) {}

  /** A faulty format is reported and read as free text, so that the others are still checked. */
  term(format: Field, outer: Scope): Term {
    if (outer.depth >= LIMITS.depth) throw limitError("The formats nest too deeply", format.path);
    if (++this.count > LIMITS.formats) throw limitError("The tag has too many formats", format.path);
    const scope = { ...outer, depth: outer.depth + 1 };
    return this.context.attempt(() => this.open(format, scope)) ?? this.lastText([], scope);
  }

  /** The formats that can end in free text. */
  private open(written: Field, scope: Scope): Term {
    const { terms } = this.context;
    const type = written.at("type").value ?? impliedType(written);
    const format = this.asMeant(written);
    switch (type) {
      case "sequence": {
        const elements = format.at("elements").nonEmptyItems();
        const inner = { ...scope, closes: false };
        return terms.seqOf(elements.map((item) => this.term(item, item === elements.at(-1) ? scope : inner)));
      }
      case "or": {
        const elements = format.at("elements").nonEmptyItems();
        return terms.alt(elements.map((element) => this.term(element, scope)));
      }
      case "any_text":
      case "any_tokens": {
        const [maxChars, maxTokens] = [format.at("max_chars"), format.at("max_tokens")];
        if (maxTokens.isGiven)
          this.context.refuse(maxTokens.path, "max_tokens cannot be enforced. Use max_chars.");
        return this.lastText(this.excludes(format), scope, maxChars.isGiven ? maxChars.integer(0) : Infinity);
      }
      case "triggered_tags":
      case "token_triggered_tags":
        return this.triggeredTags(format, scope);
      case "dispatch":
      case "token_dispatch": {
        const branches = format
          .at("rules")
          .nonEmptyItems()
          .map((rule) => {
            const [pattern, content] = rule.items().length === 2 ? rule.items() : rule.expected("a pair");
            const { text, term } = type === "dispatch" ? this.marker(pattern) : this.token(pattern);
            if (!text) pattern.nonEmptyString();
            return { text, term: terms.seq(term, this.term(content, { ...scope, closes: false })) };
          });
        return this.dispatch(branches, this.excludes(format), format.at("loop").flag(true), scope);
      }
      default:
        return terms.seq(this.closed(type, format, { ...scope, closes: false }), this.end(scope));
    }
  }

  /** Under `strict`, a misspelt optional field is read as the right one. */
  asMeant(format: Field): Field {
    const fields = { ...(format.value as Record<string, unknown>) };
    for (const key of Object.keys(fields)) {
      const meant = nearName(key, OPTIONAL_FIELDS);
      if (!meant || meant === key) continue;
      this.context.warn("misspelt", format.at(key).path, `"${key}" is no field. Write "${meant}".`);
      if (this.context.options.strict) fields[meant] ??= fields[key];
    }
    return new Field(fields, format.path);
  }

  private closed(type: unknown, format: Field, scope: Scope): Term {
    const { context } = this;
    const { terms } = context;
    const repeat = (min: number, max: number) =>
      terms.repeat(this.term(format.at("content"), scope), min, max);
    switch (type) {
      case "const_string":
        return delimiter(context, format.at("value").string());
      case "token":
        return this.token(format.at("token")).term;
      case "json_schema":
      case "qwen_xml_parameter":
        return schemaFormat(context, format, format.at("json_schema"));
      case "grammar": {
        const [grammar, syntax] = [format.at("grammar"), format.at("syntax")];
        if (syntax.value === "lark") return larkToTerm(context, grammar.string(), grammar.path);
        if ((syntax.value ?? "ebnf") !== "ebnf") syntax.unsupported('write "ebnf" or "lark"');
        return ebnfToTerm(context, grammar.string(), grammar.path);
      }
      case "regex": {
        const pattern = format.at("pattern");
        // XGrammar's dot matches line breaks.
        return context.text(
          context.regex({ source: pattern.nonEmptyString(), flags: "s", path: pattern.path }),
        );
      }
      case "tag":
        return this.tag(format, scope).term;
      case "tags_with_separator": {
        const tags = format.at("tags").nonEmptyItems();
        const tag = terms.alt(tags.map((item) => this.tag(item, scope).term));
        const more = terms.seq(delimiter(context, format.at("separator").string()), tag);
        const list = terms.seq(
          tag,
          terms.repeat(more, 0, format.at("stop_after_first").flag() ? 0 : Infinity),
        );
        return terms.repeat(list, Number(format.at("at_least_one").flag()), 1);
      }
      case "optional":
        return repeat(0, 1);
      case "star":
        return repeat(0, Infinity);
      case "plus":
        return repeat(1, Infinity);
      case "repeat": {
        const [min, max] = [format.at("min").integer(0), format.at("max")];
        return repeat(min, max.value === -1 ? Infinity : max.integer(min));
      }
      case "exclude_token":
        return format.at("type").unsupported("Use any_text with excludes");
      default:
        return format.at("type").expected('a known format, such as "tag", "sequence" or "json_schema"');
    }
  }

  /** The whole tag, and the text that it begins with. A legacy tag has a `schema` in place of `content`. */
  private tag(tag: Field, { depth }: Scope): Marker {
    const { context } = this;
    if ((tag.at("type").value ?? "tag") !== "tag") tag.at("type").expected('"tag"');
    const [begin, content, end] = [this.marker(tag.at("begin")), tag.at("content"), tag.at("end")];
    const ends = (Array.isArray(end.value) ? end.nonEmptyItems() : [end]).map((item) => this.marker(item));
    const scope = { ends, closes: true, depth };
    const rest =
      !content.isGiven && tag.at("schema").isGiven
        ? context.terms.seq(schemaFormat(context, tag, tag.at("schema")), this.end(scope))
        : this.term(content, scope);
    return { text: begin.text, term: context.terms.seq(begin.term, rest) };
  }

  triggeredTags(format: Field, scope: Scope): Term {
    const { terms } = this.context;
    const byToken = format.at("type").value === "token_triggered_tags";
    const triggers = format
      .at(byToken ? "trigger_tokens" : "triggers")
      .nonEmptyItems()
      .map((trigger) => (byToken ? this.token(trigger).text : trigger.nonEmptyString()));
    const tagsByTrigger = new Map(triggers.map((trigger) => [trigger, [] as Term[]]));
    for (const item of format.at(format.at("structures").isGiven ? "structures" : "tags").nonEmptyItems()) {
      const tag = this.tag(item, scope);
      const matching = triggers.filter((trigger) => tag.text.startsWith(trigger));
      if (matching.length !== 1)
        item.at("begin").expected("a text that starts with exactly one of the triggers");
      tagsByTrigger.get(matching[0])?.push(tag.term);
    }
    const branches = Array.from(tagsByTrigger, ([text, tags]) => ({ text, term: terms.alt(tags) }));
    const loops = !format.at("stop_after_first").flag();
    const excludes = this.excludes(format);
    if (!format.at("at_least_one").flag()) return this.dispatch(branches, excludes, loops, scope);
    const first = terms.alt(branches.map((branch) => branch.term));
    return terms.seq(first, loops ? this.dispatch(branches, excludes, loops, scope) : this.end(scope));
  }

  /** Free text, which each branch's trigger interrupts. A branch's term starts with its trigger. */
  private dispatch(branches: Marker[], excludes: string[], loops: boolean, scope: Scope): Term {
    const { context } = this;
    const { terms } = context;
    const own = [...excludes, ...branches.map((branch) => branch.text)];
    const before = freeText(context, [...own, ...scope.ends.map((end) => end.text)]);
    const reachable = branches.filter(({ text }) => !excludes.some((exclude) => text.includes(exclude)));
    const round = terms.alt(reachable.map(({ text, term }) => terms.seq(context.text(before(text)), term)));
    const last = this.lastText(own, scope);
    return loops
      ? terms.seq(terms.repeat(round, 0, Infinity), last)
      : terms.alt([terms.seq(round, this.end(scope)), last]);
  }

  /** Free text that ends a format. */
  private lastText(excludes: string[], scope: Scope, maxChars = Infinity): Term {
    const { context } = this;
    const { terms } = context;
    const free = freeText(context, [...excludes, ...scope.ends.map((end) => end.text)]);
    const before = (next: string) => context.text(free(next), maxChars);
    return scope.closes
      ? terms.alt(scope.ends.map(({ text, term }) => terms.seq(before(text), term)))
      : before("");
  }

  private end({ ends, closes }: Scope): Term {
    const { terms } = this.context;
    return closes ? terms.alt(ends.map((end) => end.term)) : terms.empty;
  }

  private excludes(format: Field): string[] {
    const [texts, tokens] = [format.at("excludes").items(), format.at("exclude_tokens").items()];
    return [...texts.map((text) => text.nonEmptyString()), ...tokens.map((token) => this.token(token).text)];
  }

  private marker(field: Field): Marker {
    if (isRecord(field.value)) return this.token(field.at("token"));
    return { text: field.string(), term: delimiter(this.context, field.string()) };
  }

  private token(field: Field): Marker {
    const token = typeof field.value === "number" ? field.integer(0) : field.nonEmptyString();
    const text = tokenText(this.context, token, (problem) => field.fail(problem, "unknown-token"));
    return { text, term: tokenTerm(this.context, text) };
  }
}

function impliedType(format: Field): string | undefined {
  const isBare = Object.keys(format.value as object).length === 0;
  return isBare ? "any_text" : TYPE_BY_FIELD.find(([key]) => format.at(key).isGiven)?.[1];
}
