/** What may follow the thought: prose, a constrained text, calls, or a choice among them. */

import type { CharExpr } from "../grammar/chars/char-expr.ts";
import { constraintToTerm } from "../grammar/front-ends/constraint.ts";
import type { Context } from "../grammar/front-ends/context.ts";
import { freeText } from "../grammar/front-ends/delimiters.ts";
import type { Term } from "../grammar/terms/term.ts";
import type { Grammar } from "../types.ts";
import type { Calls } from "./calls/calls.ts";
import { fill, ID, isJson, NAME } from "./calls/format.ts";
import { isUnmarked, UnmarkedCalls } from "./calls/unmarked.ts";
import { type AnswerConstraint, fromPlain } from "./constraint.ts";
import { marker, optional, pattern, textExpr } from "./markers.ts";
import { once } from "./once.ts";
import { firstTag, withoutPartial } from "./text.ts";
import type { AnswerReading } from "./turn.ts";

/** What a template puts around an answer that calls nothing, such as the name of a channel. */
export interface Wrapper {
  lead: string;
  trail: string;
}

export interface AnswerSyntax {
  /** White space in front of it means nothing. */
  ignoresIndent: boolean;
  /** Prose must not begin with `reserved`, if that is given. */
  term(context: Context, reserved?: string): Term;
  /** `skipped` is the length of the wrapper's lead. */
  read(text: string, final: boolean): AnswerReading & { skipped?: number };
}

/** The texts that begin with none of `starts`, even after white space. */
function notStarting(context: Context, starts: readonly string[]): CharExpr {
  const { exprs } = context.pool.text;
  const start = exprs.or(starts.map((text) => exprs.literal(text)));
  return exprs.not(exprs.seqOf([textExpr(context, "\\s*"), start, exprs.anyText]));
}

function proseTerm(context: Context, reserved: string | undefined, ...conditions: CharExpr[]): Term {
  const start = notStarting(context, reserved ? [reserved] : []);
  return context.text(context.pool.text.exprs.and([start, ...conditions]));
}

export const PROSE: AnswerSyntax = {
  ignoresIndent: true,
  term: (context, reserved) => proseTerm(context, reserved),
  read: (content) => ({ content, calls: [], freeText: true }),
};

export function constrained(constraint: AnswerConstraint): AnswerSyntax {
  return {
    ignoresIndent: "schema" in constraint,
    term: (context) =>
      "labels" in constraint
        ? context.terms.alt(constraint.labels.map((label) => context.literal(label)))
        : constraintToTerm(context, fromPlain(constraint)),
    read: (content) => ({ content, calls: [], freeText: false }),
  };
}

export function wrapped(syntax: AnswerSyntax, { lead, trail }: Wrapper): AnswerSyntax {
  if (!lead && !trail) return syntax;
  return {
    ignoresIndent: lead !== "" || syntax.ignoresIndent,
    term: (context, reserved) =>
      context.terms.seqOf([
        marker(context, lead),
        syntax.term(context, lead ? undefined : reserved),
        optional(context, marker(context, trail)),
      ]),
    read(text, final) {
      const written = lead.trimStart();
      const start = lead ? text.trimStart() : text;
      const inner = written.startsWith(start)
        ? ""
        : start.slice(start.startsWith(written) ? written.length : 0);
      const isClosed = trail !== "" && inner.endsWith(trail);
      const content = isClosed
        ? inner.slice(0, -trail.length)
        : final
          ? inner
          : withoutPartial(inner, [trail]);
      return { ...syntax.read(content, final), skipped: text.length - inner.length };
    },
  };
}

export function onlyCalls(calls: Calls): AnswerSyntax {
  return {
    ignoresIndent: true,
    term: (context) => calls.term(context),
    read: (text, final) => ({ content: "", calls: calls.read(text, final), freeText: false }),
  };
}

/** The texts that commit to a call, and whether prose may come before one. */
function triggersOf({ format, offer }: Calls, { lead }: Wrapper): { triggers: string[]; isMarked: boolean } {
  const openers = format.openers.map((opener) => opener.trimStart().split(ID)[0]);
  const marks = openers.map((opener) => firstTag(opener) ?? /^[^\n{"]*/.exec(opener)?.[0].trimEnd() ?? "");
  // A marker that an answer starts with too, such as that of a channel, does not tell a call.
  const tellsCall = (mark: string) =>
    /\p{L}/u.test(mark.replace("```json", "")) && !lead.trimStart().startsWith(mark);
  if (marks.every(tellsCall)) {
    return { triggers: [...new Set(marks)], isMarked: true };
  }
  const layout = format.arguments;
  const heads = isJson(layout)
    ? [`${format.head}{`]
    : [layout.root.first, layout.root.empty].map((text) => format.head + text);
  const starts = (opener: string) =>
    /"\w+"/.test(opener)
      ? [opener]
      : offer.tools.flatMap(({ name }) => heads.map((head) => fill(opener + head, NAME, name).split(ID)[0]));
  return { triggers: [...new Set(openers.flatMap(starts))], isMarked: false };
}

export function proseOrCalls(calls: Calls, wrapper: Wrapper): AnswerSyntax {
  const { format, offer } = calls;
  if (isUnmarked(format) && !wrapper.lead && !wrapper.trail) {
    const unmarked = new UnmarkedCalls(format, offer);
    return {
      ignoresIndent: true,
      term: (context, reserved) =>
        unmarked.term(context, (condition) => proseTerm(context, reserved, condition)),
      read: (text, final) => unmarked.read(text, final),
    };
  }
  const { triggers, isMarked } = triggersOf(calls, wrapper);
  return isMarked && !wrapper.lead
    ? proseThenCalls(calls, triggers, wrapper)
    : callsUnlessProse(calls, triggers, wrapper);
}

function proseThenCalls(calls: Calls, triggers: string[], wrapper: Wrapper): AnswerSyntax {
  const prose = wrapped(PROSE, wrapper);
  return {
    ignoresIndent: true,
    term(context, reserved) {
      const { terms } = context;
      const before = freeText(context, triggers);
      const text = proseTerm(context, reserved, ...triggers.map((trigger) => before(trigger)));
      return terms.seq(
        text,
        terms.alt([terms.empty, marker(context, wrapper.trail), calls.term(context, true)]),
      );
    },
    read(text, final) {
      const start = Math.min(
        ...triggers.map((trigger) => text.indexOf(trigger)).filter((place) => place >= 0),
      );
      if (start === Infinity)
        return prose.read(final ? text : withoutPartial(text, triggers).trimEnd(), final);
      return {
        content: text.slice(0, start).trimEnd(),
        calls: calls.read(text.slice(start), final),
        freeText: false,
      };
    },
  };
}

/** A trigger counts only at the start of the answer. */
function callsUnlessProse(calls: Calls, triggers: string[], wrapper: Wrapper): AnswerSyntax {
  const prose = wrapped(
    {
      ...PROSE,
      term: (context, reserved) =>
        proseTerm(context, reserved, notStarting(context, wrapper.lead ? [] : triggers)),
    },
    wrapper,
  );
  return {
    ignoresIndent: true,
    // Many templates end where the model would next write a space or a line break.
    term: (context, reserved) =>
      context.terms.alt([
        prose.term(context, reserved),
        context.terms.seq(pattern(context, wrapper.lead ? "" : "[ \\n]{0,2}"), calls.term(context, true)),
      ]),
    read(text, final) {
      const start = text.trimStart();
      if (triggers.some((trigger) => start.startsWith(trigger))) return onlyCalls(calls).read(start, final);
      const isUndecided = !final && triggers.some((trigger) => trigger.startsWith(start));
      return prose.read(isUndecided ? "" : text, final);
    },
  };
}

/** A JSON answer can begin just like a call, so the text is a call for as long as their grammar can go on with it. */
export function callsOrJson(
  calls: Calls,
  json: AnswerSyntax,
  wrapper: Wrapper,
  grammarOf: (syntax: AnswerSyntax) => Grammar,
): AnswerSyntax {
  const { triggers } = triggersOf(calls, wrapper);
  const canBeJson = triggers.some((trigger) => /^(?:\{|\[(?![A-Z]))/.test(trigger));
  const asCalls = onlyCalls(calls);
  const jsonGrammar = once(() => grammarOf(json));
  return {
    ignoresIndent: true,
    term: (context) => context.terms.alt([calls.term(context), json.term(context)]),
    read(text, final) {
      const start = text.trimStart();
      if (!triggers.some((trigger) => start.startsWith(trigger) || trigger.startsWith(start)))
        return json.read(text, final);
      if (!canBeJson) return asCalls.read(text, final);
      const mismatch = calls.grammar().mismatch(text);
      if (mismatch && (mismatch.index < text.length || (final && jsonGrammar().matches(text))))
        return json.read(text, final);
      return asCalls.read(final ? text : "", final);
    },
  };
}
