/** Reads a schema document into rules, and finds every fault in the part of it that can be reached. */

import { WebConstrainError } from "../../../errors.ts";
import type { Context } from "../context.ts";
import { isRecord } from "../json-text.ts";
import { Document, type Place } from "./document.ts";
import { KEYWORDS, typesOf } from "./keywords.ts";
import { keyword, type Restriction, Rule } from "./rule.ts";
import { typeRule } from "./scalar-keywords.ts";
import { warnOfSlips } from "./slips.ts";

/** The keywords that can rule out null, and so must give way to OpenAPI's `nullable`. */
const BEARS_ON_NULL = /^(type|enum|const|...Of|not|if|\$.*)$/;

export class Reader {
  readonly document: Document;
  private readonly rules = new Map<unknown, Rule>();
  /** Schemas are read from a queue, so that neither nesting nor a chain of references deepens the stack. */
  private readonly unread: [Place, Rule][] = [];

  constructor(
    readonly context: Context,
    private readonly root: Place,
  ) {
    this.document = new Document(root);
  }

  read(): Rule {
    const root = this.ruleAt(this.root);
    for (const [place, rule] of this.unread) this.readKeywords(place, rule);
    const states = new Map<Rule, "open" | "done">();
    for (const [, rule] of this.unread) rejectLoops(rule, states);
    return root;
  }

  /** The rule of a subschema. Its parts may not be there until `read` returns. */
  ruleAt(place: Place): Rule {
    const { value, path } = place;
    if (typeof value === "boolean") return new Rule(value ? "all" : "any", path);
    if (!isRecord(value)) throw place.invalid("a schema: an object, true or false");
    let rule = this.rules.get(value);
    if (!rule) {
      rule = new Rule("all", path);
      this.rules.set(value, rule);
      this.unread.push([place, rule]);
    }
    return rule;
  }

  rulesAt(place: Place): Rule[] {
    if (!Array.isArray(place.value)) throw place.invalid("a list of schemas");
    return place.children().map((child) => this.ruleAt(child));
  }

  private readKeywords(schema: Place, rule: Rule): void {
    if (schema.draft < 4 && schema.parent?.draft !== schema.draft) {
      this.context.refuse(`${schema.path}/$schema`, "Drafts before 4 cannot be enforced. Use a later one.");
    }
    if (schema.fault) {
      // What is left of it stands in, where that is a schema at all.
      const type = schema.get("type");
      const { code, path, message } = schema.fault;
      this.context.report(type === undefined || typesOf(type) ? "warning" : "error", code, path, message);
    }
    warnOfSlips(this.context, schema);
    const orNull = schema.get("nullable") === true && typeRule(schema.path, ["null"]);
    for (const name of schema.isBareReference ? ["$ref"] : Object.keys(schema.value as object)) {
      const read = KEYWORDS.get(name);
      if (!read || !schema.has(name)) continue;
      const place = schema.at(name);
      // A keyword that is not enforced restricts nothing, under a negation too.
      const parts = this.context.attempt(() => read(place, schema, this)) ?? [
        keyword(place.path, unenforced),
      ];
      for (const part of parts) {
        rule.parts.push(
          orNull && BEARS_ON_NULL.test(name) ? new Rule("any", part.path, [part, orNull]) : part,
        );
      }
    }
  }
}

const unenforced: Restriction = (shape) => [shape];

function rejectLoops(rule: Rule, states: Map<Rule, "open" | "done">): void {
  if (rule.parts.length === 0 || states.get(rule) === "done") return;
  if (states.has(rule)) {
    const message =
      "The schema refers to itself without descending into a property or item, so no value can be checked against it.";
    throw new WebConstrainError("unsatisfiable", message, rule.path);
  }
  states.set(rule, "open");
  for (const part of rule.parts) rejectLoops(part, states);
  states.set(rule, "done");
}
