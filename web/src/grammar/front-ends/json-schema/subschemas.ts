/** Gives each subschema that a keyword reaches one rule, and queues it to be read. */

import type { Context } from "../context.ts";
import { isRecord } from "../json-text.ts";
import type { Document, Place } from "./document.ts";
import { Rule } from "./rule.ts";

/** `place` is the keyword's value, and `schema` the object that holds it. */
export type ReadKeyword = (place: Place, schema: Place, subschemas: Subschemas) => Rule[];

export class Subschemas {
  /** Schemas are read from here, so that neither nesting nor a chain of references deepens the stack. */
  readonly queue: [Place, Rule][] = [];
  private readonly rules = new Map<unknown, Rule>();

  constructor(
    readonly context: Context,
    readonly document: Document,
  ) {}

  /** The rule of a subschema. Its parts may not be there until the whole document is read. */
  ruleAt(place: Place): Rule {
    const { value, path } = place;
    if (typeof value === "boolean") return new Rule(value ? "all" : "any", path);
    if (!isRecord(value)) throw place.invalid("a schema: an object, true or false");
    let rule = this.rules.get(value);
    if (!rule) {
      rule = new Rule("all", path);
      this.rules.set(value, rule);
      this.queue.push([place, rule]);
    }
    return rule;
  }

  rulesAt(place: Place): Rule[] {
    if (!Array.isArray(place.value)) throw place.invalid("a list of schemas");
    return place.children().map((child) => this.ruleAt(child));
  }
}
