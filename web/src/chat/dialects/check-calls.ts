/** A derived format is trusted only if it admits what the template itself writes, and reads that back unchanged. */

import { nextTask } from "../../bundle/slices.ts";
import { WebConstrainError } from "../../errors.ts";
import type { Bundle } from "../../types.ts";
import type { CallFormat, WrittenCall } from "../calls/format.ts";
import { toValue } from "../jinja/json.ts";
import { equals } from "../jinja/values.ts";
import type { Tool } from "../offer.ts";
import { ReplyGrammars } from "../reply-grammars.ts";
import { decideThinking } from "../thinking.ts";
import { closerOf, readReply } from "../thought.ts";
import type { Thought } from "../turn.ts";
import { type CallWants, callTo, type WriteCalls, withoutFooter } from "./derive-calls.ts";
import type { DerivedLayout } from "./derive-layout.ts";
import { between, calling, MARKS, PROBE_TOOLS, type Probe, probeTools } from "./probe.ts";

export interface Derivation {
  probe: Probe;
  layout: DerivedLayout;
  stops: readonly string[];
  wants: CallWants;
  format: CallFormat;
  write: WriteCalls;
}

/** A reply that must be read as its calls or its content, under one request. */
interface Trial {
  tools: Tool[];
  required: boolean;
  lead: string;
  thought?: Thought;
  calls: WrittenCall[];
  content?: string;
  /** One of these must be admitted. They differ only in white space, and the first is the template's. */
  spellings: string[];
}

const { names, keys, values, answer } = MARKS;

const TYPED_TOOLS = probeTools({
  // In alphabetical order, since some templates sort keys.
  [keys[0]]: { type: "string" },
  [keys[1]]: { type: "string" },
  zqkc: { type: "number" },
  zqkd: { type: "boolean" },
  zqke: { type: "null" },
  zqkf: { type: "array", items: { type: ["object", "string", "boolean", "null"] } },
  zqkg: { type: "object" },
});

const TYPED_VALUES = [
  { [keys[0]]: 'a "b" & <c>\nd\\e\'s', [keys[1]]: "12", zqkc: -1.5, zqkd: true, zqke: null },
  { zqkd: false, zqkf: ["a b", true, null, { a: "b", c: [1] }], zqkg: { a: {}, b: "c", d: [false, 2] } },
  {},
];

/** Calls alone, with values of every type. */
function valueTrials({ format, write }: Derivation): Trial[] {
  const each = TYPED_VALUES.map((value, index) => callTo(names[index % 2], value));
  const replies = format.joint === undefined ? each.map((call) => [call]) : [each.slice(0, 2), each.slice(2)];
  return replies.map((calls) => ({
    tools: TYPED_TOOLS,
    required: true,
    lead: "",
    calls,
    spellings: [write(calls)],
  }));
}

/** All that the template writes after its own prompt, so that no part of a call is lost to a header or a thought. */
function turnTrials({ probe, layout, stops, wants, write }: Derivation): Trial[] {
  const calls = [callTo(names[0], { [keys[0]]: values[0] })];
  return [undefined, true].flatMap((enableThinking): Trial[] => {
    const options = { tools: PROBE_TOOLS, enableThinking, wants };
    const prompt = probe.after([], { ...options, addsHeader: true });
    const turn = probe.after([calling(calls)], options);
    const wishes = { asked: enableThinking, reasoning: false, answer: "calls" } as const;
    const { thought } = decideThinking(layout, wishes).after(prompt);
    const opening = thought?.begin === "" ? thought.end : "";
    // A prompt may open or close a thought that a finished turn does not show.
    const reply = turn.startsWith(prompt)
      ? withoutFooter(turn.slice(prompt.length), layout, stops)
      : opening + write(calls);
    const afterThought = thought && between(reply, closerOf(thought.end));
    const spellings = [reply, reply.trimStart()];
    if (thought && afterThought) spellings.push(thought.begin + thought.end + afterThought.trimStart());
    const lead = prompt.endsWith(layout.lead) ? "" : layout.lead;
    const request = { tools: PROBE_TOOLS, lead, thought };
    return [
      ...[true, false].map((required) => ({ ...request, required, calls, spellings })),
      { ...request, required: false, calls: [], content: answer, spellings: [opening + lead + answer] },
    ];
  });
}

const valuesOf = (calls: readonly WrittenCall[]) =>
  toValue(calls.map((call) => [call.name, JSON.parse(call.arguments)]));

export async function readsBack(bundle: Bundle, derivation: Derivation): Promise<boolean> {
  const { format, layout } = derivation;
  const grammars = new ReplyGrammars(bundle);
  function passes({ tools, required, lead, thought, calls, content = "", spellings }: Trial): boolean {
    const offer = { tools, listed: tools, required, parallel: true, findings: [] };
    const parts = { calls: { offer, format }, wrapper: { lead, trail: layout.trail }, thought };
    const { grammar, syntax } = grammars.get(parts, { escapes: "needed" });
    const reply = spellings.find((text) => grammar.matches(text));
    const reading = reply === undefined ? undefined : readReply(reply, true, syntax, thought);
    return reading?.content === content && equals(valuesOf(reading.calls), valuesOf(calls));
  }
  try {
    for (const trial of [...valueTrials(derivation), ...turnTrials(derivation)]) {
      await nextTask();
      if (!passes(trial)) return false;
    }
    return true;
  } catch (error) {
    const isUnreadable =
      error instanceof SyntaxError || (error instanceof WebConstrainError && error.code !== "template-limit");
    if (isUnreadable) return false;
    throw error;
  }
}
