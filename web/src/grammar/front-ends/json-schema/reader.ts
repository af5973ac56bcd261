/** Reads a schema document into rules, and finds every fault in the part of it that can be reached. */

import { WebConstrainError } from "../../../errors.ts";
import type { Context } from "../context.ts";
import { isRecord, pointerTo } from "../json-text.ts";
import { Document, Place, type Reading } from "./document.ts";
import { KEYWORDS } from "./keywords.ts";
import { keyword, type Restriction } from "./logic.ts";
import { Rule } from "./rule.ts";
import { typeRule } from "./scalar-keywords.ts";
import { readAsMeant } from "./slips.ts";
import { Subschemas } from "./subschemas.ts";

/** The keywords that can rule out null, and so must give way to OpenAPI's `nullable`. */
const BEARS_ON_NULL = /^(type|enum|const|allOf|anyOf|oneOf|not|if|\$.*)$/;

export function rootPlace(schema: unknown, path: string, strict: boolean): Place {
  const known = new Map<unknown, Reading>();
  function read(written: unknown, key?: string, outerKey?: string): Reading {
    const reading = known.get(written) ?? readAsMeant(written, key, outerKey);
    if (isRecord(written)) known.set(written, reading);
    return reading;
  }
  return new Place({ strict, read, visits: 0 }, schema, path);
}

export function readRules(context: Context, start: Place): Rule {
  const subschemas = new Subschemas(context, new Document(start.root));
  const rootRule = subschemas.ruleAt(start);
  for (const [place, rule] of subschemas.queue) readKeywords(place, rule, subschemas);
  const states = new Map<Rule, "open" | "done">();
  for (const [, rule] of subschemas.queue) rejectLoops(rule, states);
  return rootRule;
}

function readKeywords(schema: Place, rule: Rule, subschemas: Subschemas): void {
  const { context } = subschemas;
  if (schema.draft < 4 && schema.parent?.draft !== schema.draft) {
    context.refuse(`${schema.path}/$schema`, "Drafts before 4 cannot be enforced. Use a later one.");
  }
  if (schema.fault) {
    // Without `strict`, what is left of it stands in.
    const { code, path, message } = schema.fault;
    context.doubt(code, code, path, message);
  }
  for (const { key, message, isUnclear } of schema.reading?.slips ?? []) {
    const path = key === undefined ? schema.path : pointerTo(schema.path, key);
    if (isUnclear) context.doubt("invalid-schema", "ignored-keyword", path, message);
    else context.warn("misspelt", path, message);
  }
  if (
    context.options.strict &&
    schema.get("contentMediaType") === "application/json" &&
    schema.get("type") === "string"
  ) {
    const message = "JSON inside a string cannot be enforced. Ask for the value itself.";
    context.refuse(`${schema.path}/contentMediaType`, message);
  }
  const orNull = schema.get("nullable") === true && typeRule(schema.path, ["null"]);
  for (const name of Object.keys(schema.value as object)) {
    // Generators put a `type` beside a reference without looking at what it names.
    if (schema.isBareReference && (context.options.strict ? name === "type" : name !== "$ref")) continue;
    const read = KEYWORDS.get(name);
    if (!read || !schema.has(name)) continue;
    // With no `type`, the other keywords imply one.
    const givesWay = orNull && (BEARS_ON_NULL.test(name) || !schema.has("type"));
    const place = schema.at(name);
    // A keyword that is not enforced restricts nothing, under a negation too.
    const parts = context.attempt(() => read(place, schema, subschemas)) ?? [keyword(place.path, unenforced)];
    for (const part of parts) {
      rule.parts.push(givesWay ? new Rule("any", part.path, [part, orNull]) : part);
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
