/** Decides whether the model thinks before it answers, and what its prompt must say for that. */

import type { Layout } from "./dialects/dialect.ts";
import { invalidOption } from "./errors.ts";
import type { PromptOptions } from "./request.ts";
import { COMMON_MARKERS, closerOf, markersOf, type ThoughtMarkers } from "./thought.ts";
import type { Thought } from "./turn.ts";

export type AnswerKind = "prose" | "calls" | "json" | "labels" | "other";

export interface ThinkingWishes {
  /** The request's `enable_thinking`. */
  asked?: boolean | null;
  reasoning: Required<PromptOptions>["reasoning"];
  answer: AnswerKind;
  /** What the host adds to a prompt to say "do not think", if it has such a custom. */
  emptyThought?: string;
}

export interface Thinking {
  /** For the chat template. */
  enableThinking?: boolean;
  /** `header` is the end of the prompt, where a template may have opened a thought, or closed one. */
  after(header: string): { thought?: Thought; addition?: string };
}

export function decideThinking(layout: Layout, wishes: ThinkingWishes): Thinking {
  const { asked, reasoning, answer, emptyThought } = wishes;
  const enableThinking = answer === "labels" ? false : (asked ?? (reasoning ? true : undefined));
  const markers = markersFor(layout.thought, reasoning || {});
  const opens = (header: string) => markers?.begin.trim() && header.trimEnd().endsWith(markers.begin.trim());
  const wouldThink = layout.thought?.end.includes("</think>");
  const closing = (header: string) => (/think>\s*$/.test(header) ? {} : { addition: emptyThought });

  if (enableThinking === false) {
    // An app that asks gets the host's custom on any model. Labels get it only if the model would think.
    const isDue = !layout.readsThinkingFlag && (asked === false || wouldThink);
    return {
      enableThinking,
      after(header) {
        if (markers && opens(header))
          return { thought: { begin: "", end: markers.end, maxTokens: 0, isOptional: false } };
        return isDue ? closing(header) : {};
      },
    };
  }

  if (reasoning && !markers) {
    throw invalidOption(
      "The model's template names no reasoning markers. " +
        'Give them, as in reasoning: { maxTokens, begin: "<think>", end: "</think>" }.',
    );
  }
  const maxTokens = reasoning ? reasoning.maxTokens : Infinity;
  function thoughtAfter(header: string): Thought | undefined {
    if (!markers) return answer === "calls" ? { ...COMMON_MARKERS, maxTokens, isOptional: true } : undefined;
    if (opens(header)) return { begin: "", end: markers.end, maxTokens, isOptional: false };
    if (header.trimEnd().endsWith(closerOf(markers.end))) return undefined;
    if (answer === "prose") return { ...markers, maxTokens, isOptional: markers.begin !== "" };
    if (!enableThinking && answer !== "calls") return undefined;
    // Only JSON and calls are sure not to begin as a thought does.
    return { ...markers, maxTokens, isOptional: !reasoning && answer !== "other" };
  }
  // Left to itself, a template may prompt for a thought that the grammar then forbids.
  const answersAtOnce = enableThinking === undefined && answer !== "prose" && answer !== "calls";
  return {
    enableThinking: answersAtOnce ? false : enableThinking,
    after(header) {
      const thought = thoughtAfter(header);
      const isDue = answersAtOnce && !thought && layout.isHosts && wouldThink;
      return isDue ? closing(header) : { thought };
    },
  };
}

/** The app's markers come before the template's, but a closing tag that both name keeps the template's spacing. */
function markersFor(
  own: ThoughtMarkers | undefined,
  given: Partial<ThoughtMarkers>,
): ThoughtMarkers | undefined {
  const begin = given.begin ?? own?.begin;
  const isOwnEnd = given.end === undefined || (own && given.end === closerOf(own.end));
  const end = isOwnEnd ? own?.end : markersOf("", given.end as string).end;
  return begin === undefined || end === undefined ? undefined : { begin, end };
}
