/** What a turn needs to know of a model: how it reads a conversation, and how it writes a reply. */

import type { Finding } from "../../types.ts";
import type { Wrapper } from "../answers.ts";
import type { CallFormat, WrittenCall } from "../calls/format.ts";
import type { Tool } from "../offer.ts";
import type { Message } from "../request.ts";
import type { ThoughtMarkers } from "../thought.ts";
import type { Prompt } from "../turn.ts";

export interface Layout extends Wrapper {
  thought?: ThoughtMarkers;
  /** The template has its own meaning for `enable_thinking`. */
  readsThinkingFlag: boolean;
  /** The host fills in the prompt, so only the host's custom can ask for no thought. */
  isHosts?: boolean;
}

export interface Conversation {
  messages: readonly Message[];
  /** Those that the model is told of. */
  tools: readonly Tool[];
  enableThinking?: boolean;
  /** The request's own variables for the template. */
  kwargs?: Record<string, unknown>;
}

export interface CallStyle {
  format: CallFormat;
  /** Says why, if the model is not told of tools in its own words. */
  findings: Finding[];
  write(calls: readonly WrittenCall[]): string;
}

export interface Dialect {
  readonly layout: Layout;
  /** Whether the template mentions a variable. Absent if it is the host's, which takes none. */
  reads?(variable: string): boolean;
  callStyle(): Promise<CallStyle>;
  /** `header` is the end of the prompt. */
  prompt(conversation: Conversation): Promise<{ prompt: Prompt; header: string }>;
}
