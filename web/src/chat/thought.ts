/** A reply is an answer, perhaps after a thought. Inside a thought, nothing but its closing marker means anything. */

import type { Context } from "../grammar/front-ends/context.ts";
import { freeText } from "../grammar/front-ends/delimiters.ts";
import type { Term } from "../grammar/terms/term.ts";
import type { AnswerSyntax } from "./answers.ts";
import { marker, optional, pattern } from "./markers.ts";
import { firstTag, withoutPartial } from "./text.ts";
import type { Reading, Thought } from "./turn.ts";

export interface ThoughtMarkers {
  /** With the white space that precedes it. */
  begin: string;
  /** With the white space that follows it. */
  end: string;
}

/** What models write that were never told how. */
export const COMMON_MARKERS = markersOf("<think>", "</think>");

/** Families with a closing tag, such as </think>, leave a blank line after it; Mistral's [/THINK] has none. */
export function markersOf(begin: string, closer: string): ThoughtMarkers {
  return { begin, end: closer.startsWith("</") && closer.endsWith(">") ? `${closer}\n\n` : closer };
}

/** The part of `end` that closes the thought. The rest follows from it. */
export const closerOf = (end: string) => firstTag(end) ?? (end.trimEnd() || end);

export function replyTerm(context: Context, syntax: AnswerSyntax, thought?: Thought): Term {
  if (!thought) return syntax.term(context);
  const { terms } = context;
  const { end, isOptional } = thought;
  const begin = thought.begin.trimStart();
  const indent = Math.max(thought.begin.length - begin.length, isOptional ? 2 : 0);
  const fixed = syntax.ignoresIndent ? end.trimEnd() || end : end;
  const gap = end.length - fixed.length;
  const block = terms.seqOf([
    pattern(context, `[ \\n]{0,${indent}}`),
    marker(context, begin),
    context.text(freeText(context, [closerOf(end)])(end)),
    marker(context, fixed),
    pattern(context, `[${end.slice(fixed.length)}]{0,${gap}}`),
  ]);
  return isOptional
    ? terms.seq(optional(context, block), syntax.term(context, begin))
    : terms.seq(block, syntax.term(context));
}

export function readReply(text: string, final: boolean, syntax: AnswerSyntax, thought?: Thought): Reading {
  const answerFrom = (start: number) => {
    const { skipped = 0, ...answer } = syntax.read(text.slice(start), final);
    return { thinking: false, answerStart: start + skipped, ...answer };
  };
  if (!thought) return answerFrom(0);
  const { end, isOptional } = thought;
  const begin = thought.begin.trimStart();
  const trimmed = begin ? text.trimStart() : text;
  const unanswered = { answerStart: text.length, content: "", calls: [], freeText: false };
  if (isOptional && !trimmed.startsWith(begin)) {
    return !final && begin.startsWith(trimmed) ? { ...unanswered, thinking: false } : answerFrom(0);
  }
  const start = text.length - trimmed.length + begin.length;
  const closer = closerOf(end);
  const close = text.indexOf(closer, start);
  if (close < 0) {
    const reasoning = withoutPartial(text.slice(start), [closer]).trim();
    return { ...unanswered, reasoning, thinking: trimmed.startsWith(begin) };
  }
  const reasoning = text.slice(start, close).trim();
  if (end.startsWith(text.slice(close))) return { ...answerFrom(text.length), reasoning };
  if (!syntax.ignoresIndent) return { ...answerFrom(close + end.length), reasoning };
  const after = text.slice(close + (text.startsWith(end.trimEnd(), close) ? end.trimEnd() : closer).length);
  return { ...answerFrom(text.length - after.trimStart().length), reasoning };
}
