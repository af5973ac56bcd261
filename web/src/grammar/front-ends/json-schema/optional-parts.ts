/** The parts of a container that may be left out, and so would vanish without a word if no value fitted them. */

import { conjuncts, type Rule } from "./rule.ts";
import type { Shape } from "./shapes.ts";

export interface OptionalPart {
  /** None for the items of an array. */
  readonly key?: string;
  readonly path: string;
  readonly rules: readonly Rule[];
}

/** It closes an object. Where that shuts out a declared key, as under `allOf`, it is a slip. */
const isClosing = ({ path }: Rule) => /\/(additional|unevaluated)Properties$/.test(path);

/** A part is forbidden on purpose by `false`, by `{ not: {} }`, or by a negation around its container. */
function isBan(rule: Rule): boolean {
  const isFalse = ({ kind, parts }: Rule) =>
    (kind === "any" && parts.length === 0) || (kind === "not" && parts[0].parts.length === 0);
  return rule.kind === "not" || rule.path.endsWith("/unevaluatedItems") || conjuncts([rule]).some(isFalse);
}

export const neverWritten = (key?: string): string =>
  `${key === undefined ? "An item" : `The property ${JSON.stringify(key)}`} can never be written, since it`;

export function optionalPartsOf(shape: Shape): OptionalPart[] {
  const part = (rules: readonly Rule[], key?: string) => {
    const declared = rules.filter((rule) => !isClosing(rule));
    return declared.length === 0 || declared.some(isBan) ? [] : [{ key, path: declared[0].path, rules }];
  };
  if (shape.type === "array") return part(shape.rest);
  return Array.from(shape.type === "object" ? shape.members : []).flatMap(
    ([key, { rules, required, ordered }]) => (ordered && !required ? part(rules, key) : []),
  );
}
