/** Tells the model what to write, since a mask cannot say what a field means. */

import type { PlainConstraint } from "./constraint.ts";
import type { Settings } from "./options.ts";
import type { Message } from "./request.ts";

export interface Instructed {
  messages: readonly Message[];
  /** The messages gained default instructions, which can be dropped to make room. */
  hasInstructions: boolean;
}

/** `constraint` is that of the answer, if there is one. */
export function withInstructions(
  messages: readonly Message[],
  _constraint: PlainConstraint | undefined,
  _settings: Settings,
): Instructed {
  return { messages, hasInstructions: false };
}
