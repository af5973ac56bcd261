/** The pointers of the `unquoted` option. In one, `*` stands for any key or index, and an index may be left out. */

import { invalidOption } from "../../chat/errors.ts";
import type { Outline } from "../../chat/outline.ts";
import type { Key } from "./findings.ts";

function stepsOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** A pointer with a slip in it would leave its field quoted, unnoticed. */
export function checkUnquoted(unquoted: unknown, root: Outline): void {
  if (!Array.isArray(unquoted) || !unquoted.every((each) => typeof each === "string" && /^(\/|$)/.test(each)))
    throw invalidOption('unquoted must be a list of JSON pointers, such as ["/summary", "/items/*/note"].');
  for (const pointer of unquoted) {
    if (leadsSomewhere(stepsOf(pointer), root)) continue;
    throw invalidOption(
      `unquoted has "${pointer}", but the schema has no such field. Correct it, or remove it.`,
    );
  }
}

function leadsSomewhere([step, ...rest]: string[], outline: Outline, skipsIndex = false): boolean {
  if (step === undefined) return true;
  const isIndex = /^\d+$/.test(step);
  const keys = step === "*" ? [...outline.keys, step, 0] : isIndex ? [step, Number(step)] : [step];
  const inner = keys
    .map((key) => outline.child(key))
    .filter(({ places }) => places.some(({ value }) => value));
  if (inner.some((child) => leadsSomewhere(rest, child))) return true;
  if (outline.stated("items").length > 0)
    return !skipsIndex && leadsSomewhere([step, ...rest], outline.child(0), true);
  // The schema leaves this part open.
  return outline.keys.length === 0 && outline.fits({ [step]: "a" });
}

export function isUnquoted(unquoted: readonly string[], keys: readonly Key[]): boolean {
  return unquoted.some((pointer) => {
    const steps = stepsOf(pointer);
    for (const key of keys) {
      if (steps[0] === "*" || steps[0] === String(key)) steps.shift();
      else if (typeof key === "string" || /^\d+$/.test(steps[0])) break;
    }
    return steps.length === 0;
  });
}
