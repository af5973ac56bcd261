/** The keywords on objects. */

import { keyword, keywordFor, type Logic } from "./logic.ts";
import { ANYTHING, NOTHING, type Rule } from "./rule.ts";
import type { KeyClause, Member, ObjectShape } from "./shapes.ts";

/** What a keyword says about one key. Nothing said is ever taken back. */
export interface MemberChange extends Partial<Omit<Member, "rules">> {
  readonly name: string;
  readonly rule?: Rule;
}

/** In doubt a clause applies, which can only narrow. */
function applies({ keys, except }: KeyClause, name: string, logic: Logic): boolean {
  return !except?.has(name) && (keys === ANYTHING || !logic.keySatisfies(name, keys.negation));
}

export function withMembers(shape: ObjectShape, changes: readonly MemberChange[], logic: Logic): ObjectShape {
  logic.spend(changes.length + (shape.members.size >> 1));
  const members = new Map(shape.members);
  for (const { name, rule, required = false, listed = false, ordered = false } of changes) {
    const old = members.get(name);
    const rules =
      old?.rules ?? shape.everyKey.filter((clause) => applies(clause, name, logic)).map(({ value }) => value);
    if (ordered && !old?.ordered) members.delete(name);
    members.set(name, {
      rules: rule ? [...rules, rule] : rules,
      required: required || !!old?.required,
      listed: listed || !!old?.listed,
      ordered: ordered || !!old?.ordered,
    });
  }
  return { ...shape, members };
}

export function withEveryKey(shape: ObjectShape, clause: KeyClause, logic: Logic): ObjectShape {
  // Keys that the clause excepts become members, so that it covers every extra key that satisfies `keys`.
  const missing = [...(clause.except ?? [])].filter((name) => !shape.members.has(name));
  const members = withMembers(
    shape,
    missing.map((name) => ({ name })),
    logic,
  ).members as Map<string, Member>;
  for (const [name, member] of members) {
    if (applies(clause, name, logic))
      members.set(name, { ...member, rules: [...member.rules, clause.value] });
  }
  return { ...shape, members, everyKey: [...shape.everyKey, clause] };
}

/** `properties` and `required` as one rule, so that "absent or wrong" is a single case of the negation. */
export function membersRule(path: string, changes: readonly MemberChange[], listsProperties: boolean): Rule {
  return keywordFor("object", path, (shape, positive, logic) => {
    if (positive) {
      const isMet = ({ name, rule }: MemberChange) => !rule && shape.members.get(name)?.required;
      if (!listsProperties && changes.every(isMet)) return [shape];
      const changed = withMembers(shape, changes, logic);
      return [listsProperties ? { ...changed, listsProperties } : changed];
    }
    return changes.flatMap(({ name, rule = ANYTHING, required }) => {
      const old = shape.members.get(name);
      if ((!required || old?.required) && logic.isVoid([rule.negation, ...(old?.rules ?? [])])) return [];
      // Where no value could satisfy the rule anyway, being present is enough; that keeps such cases comparable.
      const fails = old && logic.isVoid([rule, ...old.rules]) ? undefined : rule.negation;
      return [withMembers(shape, [{ name, rule: fails, required: !required }], logic)];
    });
  });
}

/** Lists names for `strict`, and demands nothing. */
export function mentionRule(path: string, names: readonly string[]): Rule {
  const changes = names.map((name) => ({ name, listed: true }));
  return keyword(path, (shape, positive, logic) =>
    positive ? [shape.type === "object" ? withMembers(shape, changes, logic) : shape] : [],
  );
}

/** `mentions` holds the extra keys that the keyword speaks of. */
export function everyKeyRule(path: string, clause: KeyClause, mentions = clause.keys): Rule {
  return keywordFor("object", path, (shape, positive, logic) => {
    if (positive)
      return [{ ...withEveryKey(shape, clause, logic), mentioned: [...shape.mentioned, mentions] }];
    const value = clause.value.negation;
    return logic.isVoid([value]) ? [] : [{ ...shape, someKey: [...shape.someKey, { ...clause, value }] }];
  });
}

export function dependencyRule(path: string, trigger: string, names: readonly string[]): Rule {
  return keywordFor("object", path, (shape, positive, logic) => {
    const others = names.filter((name) => name !== trigger);
    if (!positive) {
      const present = { name: trigger, required: true };
      return others.map((name) => withMembers(shape, [present, { name, rule: NOTHING }], logic));
    }
    const changes = [{ name: trigger }, ...others.map((name) => ({ name, listed: true }))];
    const dependencies = [...shape.dependencies, ...others.map((name) => [trigger, name] as const)];
    return [{ ...withMembers(shape, changes, logic), dependencies }];
  });
}
