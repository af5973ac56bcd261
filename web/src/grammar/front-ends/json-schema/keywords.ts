/** How each validation keyword is read. Any other keyword is an annotation. */

import { containsRule, itemsRule, prefixRule, uniqueRule } from "./array-keywords.ts";
import { decimal } from "./decimal.ts";
import type { Place } from "./document.ts";
import { FORMATS, ISO_DURATION, isClockPattern, isTemporalFormat, USUAL_FORMATS } from "./formats.ts";
import {
  dependencyRule,
  everyKeyRule,
  type MemberChange,
  membersRule,
  mentionRule,
} from "./object-keywords.ts";
import { countAt, entriesAt, equalsRule, keyPatternAt, namesAt, numberAt, patternExpr } from "./operands.ts";
import { ANYTHING, NOTHING, Rule } from "./rule.ts";
import { boundRule, countRule, formatRule, multipleRule, patternRule, typeRule } from "./scalar-keywords.ts";
import type { ReadKeyword } from "./subschemas.ts";
import { presence, unevaluated } from "./unevaluated.ts";

export const TYPES = ["null", "boolean", "object", "array", "number", "integer", "string"];

/** Undefined unless the value names types. Gemini spells them in upper case. */
export function typesOf(value: unknown): string[] | undefined {
  const types = [value].flat().map((name) => (typeof name === "string" ? name.toLowerCase() : ""));
  return types.every((name) => TYPES.includes(name)) ? types : undefined;
}

const type: ReadKeyword = (place) => {
  const types = typesOf(place.value);
  if (!types) throw place.invalid(`one or more of ${TYPES.join(", ")}`);
  return [typeRule(place.path, types)];
};

const count =
  (of: "string" | "array" | "object"): ReadKeyword =>
  (place) => [countRule(place.path, of, place.key.startsWith("min"), countAt(place))];

const bound: ReadKeyword = (place, schema) => {
  const isLower = place.key === "minimum" || place.key === "exclusiveMinimum";
  // Draft 4 and OpenAPI 3.0 write an exclusive bound as a flag beside the inclusive one.
  const flag = isLower ? "exclusiveMinimum" : "exclusiveMaximum";
  if (place.key === flag && typeof place.value === "boolean") return [];
  const exclusive = place.key === flag || schema.get(flag) === true;
  return [boundRule(place.path, isLower, { value: numberAt(place), exclusive })];
};

const format: ReadKeyword = (place, schema, { context }) => {
  const { value, path } = place;
  const { strict } = context.options;
  const pattern = schema.text("pattern");
  // A pattern that spells out a fraction, as zod's does, shows which standard's durations are meant.
  const isIso = value === "duration" && /\[[.,]{2}\]|\\\./.test(pattern ?? "");
  // A pattern or a list of values shows what its author takes a format to be, and no standard says otherwise.
  const isStated = pattern !== undefined || schema.has("enum") || schema.has("const");
  const usual = strict && !isStated ? USUAL_FORMATS.get(value as string) : undefined;
  const known = isIso ? ISO_DURATION : (usual ?? FORMATS.get(value as string));
  if (!known) return strict ? widthRules(place) : [];
  if (known.omits)
    context.report("narrowed", "narrowed", path, `The format ${value} leaves out ${known.omits}.`);
  const whole = (source: string) => patternExpr(context, `^(?:${source})$`, path);
  const traits = { maxLength: known.maxLength, isTemporal: isTemporalFormat(value) };
  return [formatRule(path, whole(known.narrow), () => whole(known.wide), traits)];
};

/** OpenAPI's `int32` and its kin. */
function widthRules({ value, path }: Place): Rule[] {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(typeof value === "string" ? value : "") ?? [];
  if (!bits) return [];
  const count = 2n ** BigInt(unsigned ? bits : +bits - 1);
  const bound = (isLower: boolean, limit: bigint) =>
    boundRule(path, isLower, { value: decimal(String(limit)), exclusive: false });
  return [bound(true, unsigned ? 0n : -count), bound(false, count - 1n)];
}

const members: ReadKeyword = (place, schema, subschemas) => {
  const listsProperties = schema.has("properties");
  if (place.key === "required" && listsProperties) return [];
  const isGiven = schema.has("required") && schema.get("required") !== false;
  const required = new Set(isGiven ? namesAt(schema.at("required")) : []);
  const changes: MemberChange[] = entriesAt(schema.at("properties")).map((entry) => ({
    name: entry.key,
    rule: subschemas.context.attempt(() => subschemas.ruleAt(entry)),
    required: required.delete(entry.key),
    listed: true,
    ordered: true,
  }));
  // An inner object with an empty list is free-form. At the root, it is how a tool says that it takes nothing.
  const isFreeForm = changes.length === 0 && schema.parent !== undefined && !schema.has("patternProperties");
  for (const name of required) changes.push({ name, required: true, listed: true });
  return [membersRule(place.path, changes, listsProperties && !isFreeForm)];
};

const additionalProperties: ReadKeyword = (place, schema, subschemas) => {
  const patterns = entriesAt(schema.at("patternProperties")).map((entry) =>
    keyPatternAt(subschemas.context, entry),
  );
  const keys = patterns.length > 0 ? new Rule("any", place.path, patterns).negation : ANYTHING;
  const except = new Set(entriesAt(schema.at("properties")).map(({ key }) => key));
  return [everyKeyRule(place.path, { keys, except, value: subschemas.ruleAt(place) })];
};

const dependencies: ReadKeyword = (place, _, subschemas) =>
  entriesAt(place).map((entry) => {
    const { key, path, value } = entry;
    if (Array.isArray(value) || place.key === "dependentRequired")
      return dependencyRule(path, key, namesAt(entry));
    return new Rule("if", path, [presence(entry), subschemas.ruleAt(entry), ANYTHING]);
  });

const items: ReadKeyword = (place, schema, subschemas) => {
  const { path, value, key } = place;
  if (Array.isArray(value) || key === "prefixItems") return [prefixRule(path, subschemas.rulesAt(place))];
  const tuple =
    key === "items" ? schema.has("prefixItems") && schema.get("prefixItems") : schema.get("items");
  if (Array.isArray(tuple)) return [itemsRule(path, tuple.length, subschemas.ruleAt(place))];
  return key === "items" ? [itemsRule(path, 0, subschemas.ruleAt(place))] : [];
};

const contains: ReadKeyword = (place, schema, subschemas) => {
  const countOr = (name: string, absent: number) => (schema.has(name) ? countAt(schema.at(name)) : absent);
  const rule = subschemas.ruleAt(place);
  return [containsRule(place.path, rule, countOr("minContains", 1), countOr("maxContains", Infinity))];
};

const conditional: ReadKeyword = (place, schema, subschemas) => {
  if (!schema.has("then") && !schema.has("else")) return [];
  const outcomes = ["then", "else"].map((name) =>
    schema.has(name) ? subschemas.ruleAt(schema.at(name)) : ANYTHING,
  );
  const tested = entriesAt(place.at("properties")).map(({ key }) => key);
  return [
    mentionRule(place.path, tested),
    new Rule("if", place.path, [subschemas.ruleAt(place), ...outcomes]),
  ];
};

const combination =
  (kind: "all" | "any" | "one"): ReadKeyword =>
  (place, _, subschemas) => [new Rule(kind, place.path, subschemas.rulesAt(place))];

const reference: ReadKeyword = (place, _, subschemas) => [
  subschemas.ruleAt(subschemas.document.resolve(place)),
];

export const KEYWORDS: ReadonlyMap<string, ReadKeyword> = new Map(
  Object.entries<ReadKeyword>({
    type,
    const: (place) => [equalsRule(place.path, [place])],
    enum: (place) => {
      if (!Array.isArray(place.value)) throw place.invalid("a list of values");
      // An empty list is often built at run time, and forbids a value as `false` does.
      return [
        place.value.length > 0 ? equalsRule(place.path, place.children()) : new Rule("any", place.path),
      ];
    },

    minimum: bound,
    maximum: bound,
    exclusiveMinimum: bound,
    exclusiveMaximum: bound,
    multipleOf: (place) => {
      const step = numberAt(place);
      if (step.sign <= 0) throw place.invalid("above 0");
      return [multipleRule(place.path, step)];
    },

    minLength: count("string"),
    maxLength: count("string"),
    pattern: (place, _, { context }) => {
      if (typeof place.value !== "string") throw place.invalid("a string");
      return [
        patternRule(place.path, patternExpr(context, place.value, place.path), isClockPattern(place.value)),
      ];
    },
    format,

    properties: members,
    required: members,
    additionalProperties,
    patternProperties: (place, _, subschemas) =>
      entriesAt(place).flatMap((entry) => [
        membersRule(place.path, [], true),
        everyKeyRule(entry.path, {
          keys: keyPatternAt(subschemas.context, entry),
          value: subschemas.ruleAt(entry),
        }),
      ]),
    propertyNames: (place, _, subschemas) => [
      everyKeyRule(place.path, { keys: subschemas.ruleAt(place).negation, value: NOTHING }, ANYTHING),
    ],
    minProperties: count("object"),
    maxProperties: count("object"),
    dependencies,
    dependentRequired: dependencies,
    dependentSchemas: dependencies,
    unevaluatedProperties: unevaluated,

    prefixItems: items,
    items,
    additionalItems: items,
    minItems: count("array"),
    maxItems: count("array"),
    contains,
    uniqueItems: (place) => {
      if (typeof place.value !== "boolean") throw place.invalid("true or false");
      return place.value ? [uniqueRule(place.path)] : [];
    },
    unevaluatedItems: unevaluated,

    allOf: combination("all"),
    anyOf: combination("any"),
    oneOf: combination("one"),
    not: (place, _, subschemas) => [new Rule("not", place.path, [subschemas.ruleAt(place)])],
    if: conditional,
    $ref: reference,
    $dynamicRef: reference,
    $recursiveRef: reference,
  }),
);
