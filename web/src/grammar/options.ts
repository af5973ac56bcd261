/** Checks compile options: a misspelt value must not quietly select another. */

import { WebConstrainError } from "../errors.ts";
import type { CompileOptions } from "../types.ts";

/** The default comes first. */
export const CHOICES = {
  strict: [true, false],
  keyOrder: ["schema", "any"],
  whitespace: ["flexible", "compact", "spaced"],
  onUnsupported: ["error", "report"],
} as const;

export function resolveOptions(options: CompileOptions | undefined): Required<CompileOptions> {
  function pick<Name extends keyof CompileOptions>(name: Name): Required<CompileOptions>[Name] {
    const choices: readonly unknown[] = CHOICES[name];
    const value = options?.[name] ?? choices[0];
    if (!choices.includes(value)) {
      const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
      const message = `The option ${name} is ${JSON.stringify(value)}. It must be one of ${listed}.`;
      throw new WebConstrainError("invalid-argument", message);
    }
    return value as Required<CompileOptions>[Name];
  }
  return {
    strict: pick("strict"),
    keyOrder: pick("keyOrder"),
    whitespace: pick("whitespace"),
    onUnsupported: pick("onUnsupported"),
  };
}
