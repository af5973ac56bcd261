/** Finds how a template lays out a reply: its header, its thought, and what stands around its answer. */

import { TAG } from "../text.ts";
import { closerOf, markersOf, type ThoughtMarkers } from "../thought.ts";
import type { Layout } from "./dialect.ts";
import {
  atomsOf,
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

export interface DerivedLayout extends Layout {
  /** From the end of the user's words to where the model writes, if no thought is opened. */
  header: string;
  /** From the end of an answer to the end of its turn. */
  footer: string;
}

const { answer, thought: THOUGHT, names } = MARKS;
const ANSWER = { role: "assistant", content: answer } as const;
const LATER = { role: "user", content: "Go on." } as const;

const UP_TO_TAG = new RegExp(`^[^]*?(?:${TAG.source})\\s*`);

const tagsOf = (text: string) => atomsOf(text).filter((atom) => TAG.test(atom));

/** `stops` are the names of the stop tokens. `callWants` is asked only if nothing else shows a thought. */
export function deriveLayout(
  probe: Probe,
  stops: readonly string[],
  callWants: () => Partial<Wants> | undefined,
): Omit<DerivedLayout, "readsThinkingFlag"> {
  const prompted = probe.after([], { addsHeader: true });
  const latest = probe.after([ANSWER]);
  // Templates drop the thoughts of earlier turns, so this one shows an answer at its plainest.
  const plain = between(probe.after([ANSWER, LATER]), "", answer) ?? between(latest, "", answer) ?? prompted;
  let header = commonStart(prompted, plain);
  let thought = shownThought(probe.after([{ ...ANSWER, reasoning_content: THOUGHT }]), answer, header, plain);
  const wants = !thought && /reasoning|think|thought|tool_plan/.test(probe.source) && callWants();
  if (wants) {
    const call = calling([{ name: names[0], arguments: "{}" }]);
    const [without, within] = [call, { ...call, reasoning_content: THOUGHT }].map((message) =>
      probe.after([message], { tools: PROBE_TOOLS, wants }),
    );
    thought = shownThought(within, names[0], header, between(without, "", names[0]) ?? "");
  }
  thought ??= hintedThought(probe, header, prompted);
  const opener = thought?.begin.trimStart();
  if (opener && header.includes(opener)) header = header.slice(0, header.lastIndexOf(opener));

  const lead = afterThought(plain.slice(header.length), thought);
  // Where the header of a prompt and of a turn disagree for no known reason, the prompt's holds.
  const isTrusted =
    lead.trim() !== "" && (thought !== undefined || prompted.slice(header.length).trim() === "");
  const footer = between(latest, answer) ?? "";
  const trail = beforeAny(footer, stops);
  // A trail that ends a user's turn too is a stop token that the bundle lacks.
  const hasTrail = trail !== footer && trail.trim() !== "" && !prompted.startsWith(trail.trimEnd());
  return {
    header,
    footer,
    thought,
    lead: isTrusted ? lead : "",
    trail: hasTrail ? trail : "",
  };
}

/** What follows an empty or dropped thought. */
export function afterThought(text: string, thought?: ThoughtMarkers): string {
  return (thought && (between(text, thought.end) ?? between(text, closerOf(thought.end)))) ?? text;
}

/** `plain` is what precedes `next` when there is no thought. */
function shownThought(text: string, next: string, header: string, plain: string): ThoughtMarkers | undefined {
  const [before, after] = [between(text, "", THOUGHT), between(text, THOUGHT, next)];
  if (before === undefined || !after?.trim()) return undefined;
  const begin = before.slice(commonStart(before, header).length).trimEnd() || tagsOf(before).at(-1);
  const lead = plain.slice(header.length);
  const own = lead.trim() ? withoutEnd(after, commonEnd(after, lead)) : after;
  // A template that always writes a thought, if only an empty one, shows nothing of where it ends.
  const end = own.trim() ? own : (UP_TO_TAG.exec(after)?.[0] ?? after);
  return begin ? { begin, end: end.trimStart() } : undefined;
}

/** A template that never writes a thought may still open one, close one, or cut one out of an earlier answer. */
function hintedThought(probe: Probe, header: string, prompted: string): ThoughtMarkers | undefined {
  const opened = tagsOf(prompted.slice(header.length)).at(-1);
  const unthinking = probe.after([], { addsHeader: true, enableThinking: false });
  const added = unthinking.slice(commonStart(unthinking, prompted).length);
  const cuts = new Set(
    Array.from(probe.source.matchAll(/split\(\s*(['"])([^\s'"\\]{3,40})\1/g), (match) => match[2]),
  );
  const cutsThought = (cut: string) => {
    const text = probe.after([{ ...ANSWER, content: THOUGHT + cut + answer }, LATER]);
    return text.includes(answer) && !text.includes(THOUGHT);
  };
  const isThinking = opened && /think|thought|reason/i.test(opened);
  const closer =
    [...cuts].slice(0, 8).find(cutsThought) ??
    tagsOf(added).findLast((tag) => /\/|end/i.test(tag)) ??
    (isThinking ? opened.replace(/^\W\|?/, "$&/") : undefined);
  if (!closer) return undefined;
  const unslashed = closer.includes("/") ? closer.replace("/", "") : undefined;
  const begin = opened ?? unslashed ?? [...tagsOf(added), ...cuts].find((tag) => tag !== closer);
  const space = between(added, closer)?.match(/^\s*/)?.[0];
  if (!begin) return undefined;
  return space === undefined ? markersOf(begin, closer) : { begin, end: closer + space };
}
