/** Checks compile options: a misspelt value must not quietly select another. */

import { WebConstrainError } from "../../errors.ts";
import type { CompileOptions } from "../../types.ts";

/** The default comes first. */
export const CHOICES = {
  strict: [true, false],
  keyOrder: ["schema", "any"],
  whitespace: ["flexible", "compact", "spaced"],
  escapes: ["any", "needed"],
  onUnsupported: ["error", "report"],
} as const;

/** Other names are let be, so that one object can serve several calls. `key_order` can only be a slip. */
export function refuseMisspelt(options: object | undefined, names: readonly string[]): void {
  for (const given of Object.keys(options ?? {})) {
    const meant = names.find((name) => name.toLowerCase() === given.toLowerCase().replace(/[_-]/g, ""));
    if (meant && meant !== given) {
      throw new WebConstrainError("invalid-argument", `There is no option ${given}. Write ${meant}.`);
    }
  }
}

export function resolveOptions(options: CompileOptions | undefined): Required<CompileOptions> {
  refuseMisspelt(options, Object.keys(CHOICES));
  const entries = Object.entries<readonly unknown[]>(CHOICES).map(([name, choices]) => {
    const value = options?.[name as keyof CompileOptions] ?? choices[0];
    if (choices.includes(value)) return [name, value];
    const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
    const message = `The option ${name} is ${JSON.stringify(value)}. It must be one of ${listed}.`;
    throw new WebConstrainError("invalid-argument", message);
  });
  return Object.fromEntries(entries);
}
