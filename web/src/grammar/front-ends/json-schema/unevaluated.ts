/** `unevaluatedProperties` and `unevaluatedItems`, rewritten as logic over the subschemas that evaluate something. */

import { WebConstrainError } from "../../../errors.ts";
import { isRecord } from "../json-text.ts";
import { itemsRule } from "./array-keywords.ts";
import type { Place } from "./document.ts";
import { everyKeyRule, membersRule } from "./object-keywords.ts";
import { entriesAt, keyPatternAt } from "./operands.ts";
import { ANYTHING, Rule } from "./rule.ts";
import { typeRule } from "./scalar-keywords.ts";
import type { ReadKeyword } from "./subschemas.ts";

/** Each way that the optional subschemas can turn out is a case. */
const MOST_CASES = 2048;

/** The value is an object with the key that `entry` stands under. */
export function presence({ key, path }: Place): Rule {
  const member = membersRule(path, [{ name: key, required: true }], false);
  return new Rule("all", path, [typeRule(path, ["object"]), member]);
}

/** A subschema, and the condition under which it applies, in each way that a keyword can turn out. */
type Outcomes = [Rule, Place[]][];

export const unevaluated: ReadKeyword = (place, owner, subschemas) => {
  const { path, key } = place;
  const value = subschemas.ruleAt(place);
  const forKeys = key === "unevaluatedProperties";
  let cases = 0;

  /** The subschemas that always apply to the same value as `schema`, and the keywords that choose among more. */
  function applicators(schema: Place): { always: Place[]; choices: Outcomes[] } {
    const at = (name: string) => (schema.has(name) ? [schema.at(name)] : []);
    const branches = (...names: string[]) => names.flatMap(at).flatMap((list) => list.children());
    const either = (rule: Rule, holds: Place[], fails: Place[] = []): Outcomes => [
      [rule, holds],
      [rule.negation, fails],
    ];
    const references = ["$ref", "$dynamicRef", "$recursiveRef"].flatMap(at);
    return {
      always: [
        ...references.map((reference) => subschemas.document.resolve(reference)),
        ...branches("allOf"),
      ],
      choices: [
        ...at("oneOf").map(
          (list): Outcomes => list.children().map((branch) => [subschemas.ruleAt(branch), [branch]]),
        ),
        ...branches("anyOf").map((branch) => either(subschemas.ruleAt(branch), [branch])),
        ...at("if").map((test) => either(subschemas.ruleAt(test), [test, ...at("then")], at("else"))),
        ...branches("dependentSchemas", "dependencies").map((entry) => either(presence(entry), [entry])),
      ],
    };
  }

  const evaluatesAll = (schema: Place) =>
    (schema !== owner && schema.has(key)) ||
    (forKeys
      ? schema.has("additionalProperties")
      : schema.has(Array.isArray(schema.get("items")) ? "additionalItems" : "items"));

  function remainder(applied: Place[]): Rule {
    const all = (name: string) =>
      applied.filter((schema) => schema.has(name)).map((schema) => schema.at(name));
    if (forKeys) {
      const patterns = all("patternProperties").flatMap(entriesAt);
      const matched = patterns.map((entry) => keyPatternAt(subschemas.context, entry));
      const except = new Set(all("properties").flatMap((list) => entriesAt(list).map((entry) => entry.key)));
      return everyKeyRule(path, { keys: new Rule("any", path, matched).negation, except, value });
    }
    const from = Math.max(
      0,
      ...[...all("prefixItems"), ...all("items")].map((tuple) => tuple.children().length),
    );
    const contained = owner.draft >= 2020 ? all("contains").map((schema) => subschemas.ruleAt(schema)) : [];
    return itemsRule(path, from, new Rule("any", path, [value, ...contained]));
  }

  function expand(known: Place[], added: Place[], undecided: Outcomes[]): Rule {
    if (++cases > MOST_CASES) {
      const message = `${key} depends on too many optional subschemas. List what is allowed beside it instead.`;
      throw new WebConstrainError("unsupported", message, path);
    }
    const [applied, pending, open] = [[...known], [...added], [...undecided]];
    for (const schema of pending) {
      if (!isRecord(schema.value) || applied.some((other) => other.value === schema.value)) continue;
      if (evaluatesAll(schema)) return ANYTHING;
      const { always, choices } = applicators(schema);
      applied.push(schema);
      pending.push(...always);
      open.push(...choices);
    }
    const outcomes = open.pop();
    if (!outcomes) return remainder(applied);
    const options = outcomes.map(
      ([rule, more]) => new Rule("all", path, [rule, expand(applied, more, open)]),
    );
    return new Rule("any", path, options);
  }

  const isOtherType = typeRule(path, [forKeys ? "object" : "array"]).negation;
  return [new Rule("any", path, [isOtherType, expand([], [owner], [])])];
};
