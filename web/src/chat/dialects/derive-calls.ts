/** Finds how a template writes calls. */

import { type CallFormat, fill, ID, NAME, type WrittenCall } from "../calls/format.ts";
import { spacedJson } from "../messages.ts";
import { TAG } from "../text.ts";
import { afterThought, type DerivedLayout } from "./derive-layout.ts";
import { BACKWARDS, deriveNotation, jsonLayoutOf } from "./derive-notation.ts";
import {
  beforeAny,
  between,
  calling,
  commonEnd,
  commonStart,
  MARKS,
  PROBE_TOOLS,
  type Probe,
  withoutEnd,
} from "./probe.ts";
import type { Wants } from "./wire.ts";

export type CallWants = Omit<Wants, "textParts">;

/** What the model writes for these calls, and its turn's closing marker if that is not the usual one. */
export type WriteCalls = (calls: readonly WrittenCall[]) => string;

const { names, keys, values, ids, result } = MARKS;
export const callTo = (name: string, value: object): WrittenCall => ({
  name,
  arguments: spacedJson(JSON.stringify(value)),
});

/** Undefined if the template writes no calls, or drops their results. */
export function deriveWants(probe: Probe): CallWants | undefined {
  const messages = [
    calling([callTo(names[0], BACKWARDS)]),
    { role: "tool", tool_call_id: ids[0], content: result } as const,
  ];
  const found = [false, true].map((argumentsAsText) => {
    let text = "";
    const emptyContents = ["", undefined, null].filter((content) => {
      const rendered = probe.after(messages, {
        tools: PROBE_TOOLS,
        wants: { argumentsAsText, emptyContents: [content] },
      });
      const showsAll = [names[0], values[0], result].every((mark) => rendered.includes(mark));
      if (showsAll) text = rendered;
      return showsAll;
    });
    return { wants: { argumentsAsText, emptyContents }, text };
  });
  const [asValue, asText] = found;
  // A template that prints a value as Python does was written for text.
  const wantsText = !asValue.text || (asValue.text.includes(`{'${keys[1]}': '`) && jsonLayoutOf(asText.text));
  const { wants, text } = wantsText ? asText : asValue;
  return text ? wants : undefined;
}

export function callWriter(
  probe: Probe,
  wants: CallWants,
  layout: DerivedLayout,
  stops: readonly string[],
): WriteCalls {
  // A template may list the tools after the question.
  const [bare, listing] = [{}, { tools: PROBE_TOOLS }].map((given) =>
    probe.after([], { ...given, addsHeader: true }),
  );
  const opening = bare.slice(layout.header.length);
  const header = listing.endsWith(opening) ? withoutEnd(listing, opening) : layout.header;
  return (calls) => {
    const turn = probe.after([calling(calls)], { tools: PROBE_TOOLS, wants });
    const shared = commonStart(turn, header);
    if (header.slice(shared.length).trim()) return "";
    // Only what precedes the first call can hold a thought's marker.
    const start = Math.min(
      ...[calls[0].name, ...keys]
        .map((mark) => turn.indexOf(mark, shared.length))
        .filter((place) => place >= 0),
      turn.length,
    );
    const reply = afterThought(turn.slice(shared.length, start), layout.thought) + turn.slice(start);
    return withoutFooter(reply, layout, stops);
  };
}

/** The model writes any white space that stands in front of its stop token. */
export function withoutFooter(
  turn: string,
  { footer, trail }: DerivedLayout,
  stops: readonly string[],
): string {
  const unfooted = withoutEnd(turn, commonEnd(turn, footer.slice(trail.length).trimStart()));
  const stop = stops.find((name) => unfooted.trimEnd().endsWith(name));
  return stop ? withoutEnd(unfooted.trimEnd(), stop) : unfooted;
}

/** Some templates number the calls of a turn, in place of their ids. */
function withIdSlots(writeCalls: WriteCalls): (...calls: WrittenCall[]) => string {
  const counter = /(?<!\d)\d(?!\d)/g;
  const call = callTo(names[0], BACKWARDS);
  const [one, two] = [[call], [call, call]].map((calls) => new Set(writeCalls(calls).match(counter)));
  return (...calls) => {
    const text = ids.reduce((written, id) => fill(written, id, ID), writeCalls(calls));
    return two.size > one.size ? text.replace(counter, ID) : text;
  };
}

export function deriveFormat(writeCalls: WriteCalls, endsOnOwnFooter: boolean): CallFormat | undefined {
  const write = withIdSlots(writeCalls);
  const single = write(callTo(names[0], BACKWARDS));
  const json = jsonLayoutOf(single);
  const body = (json ? /\{\s*"zqk[^}]*\}/ : /zqk.*zqv[ab]/s).exec(single)?.[0];
  if (!body || !single.includes(names[0])) return undefined;
  const opener = beforeAny(single, [names[0], body]);
  const head = between(single, opener, body) as string;
  const ending = between(single, body) as string;

  // What follows both calls of a pair belongs to each; the rest joins them, or closes them.
  const pair = write(callTo(names[0], BACKWARDS), callTo(names[1], BACKWARDS));
  const afterFirst = between(pair, opener + head + body, fill(head, names[0], names[1]) + body);
  const afterSecond =
    afterFirst === undefined
      ? undefined
      : fill(pair.slice(pair.lastIndexOf(body) + body.length), names[1], names[0]);
  const ownFooter = (endsOnOwnFooter && new RegExp(`(?:${TAG.source})\\s*$`).exec(ending)?.[0]) || "";
  const shared =
    afterFirst === undefined
      ? withoutEnd(ending, ownFooter)
      : commonStart(ending, afterFirst, afterSecond ?? "");
  // White space at the end of a reply may be left out, so it belongs to what follows the call.
  const tail = json || shared.trim() ? shared.trimEnd() : shared;
  const closer = ending.slice(tail.length);
  const closers = [
    closer,
    closer.endsWith(ownFooter) ? withoutEnd(closer, ownFooter) : closer,
    afterSecond?.slice(tail.length) ?? closer,
  ];
  const slotted = (text: string) => fill(text, names[0], NAME);
  const format = {
    openers: [...new Set([opener, opener.trimStart()])],
    joint: afterFirst?.slice(tail.length),
    closers: [...new Set(closers.flatMap((text) => [text, text.trimEnd()]))],
  };
  if (json) return { ...format, head: slotted(head), arguments: json, tail: slotted(tail) };
  const notation = deriveNotation((value) =>
    slotted(withoutEnd(between(write(callTo(names[0], value)), opener + names[0]) ?? "", closer)),
  );
  return notation && { ...format, head: NAME, arguments: notation, tail: "" };
}

/** A turn of calls may end on a marker of its own, which is a stop token that the bundle may or may not list. */
export function hasOwnFooter(probe: Probe, wants: CallWants, { footer, trail }: DerivedLayout): boolean {
  const turn = probe.after([calling([callTo(names[0], {})])], { tools: PROBE_TOOLS, wants });
  return !turn.endsWith(footer.slice(trail.length).trimStart());
}
