/** Renders small conversations of marked words, to see how a template writes what is around them. */

import { WebConstrainError } from "../../errors.ts";
import type { WrittenCall } from "../calls/format.ts";
import { offeredTools, type Tool } from "../offer.ts";
import type { Message } from "../request.ts";
import { TAG } from "../text.ts";
import type { Wants } from "./wire.ts";

/** Lower-case letters and digits, which no template escapes. Those of a pair are in alphabetical order. */
export const MARKS = {
  question: "zqquestion",
  answer: "zqanswer",
  thought: "zqthought",
  system: "zqsystem",
  result: "zqresult",
  names: ["zqfirst", "zqsecond"],
  keys: ["zqka", "zqkb"],
  values: ["zqva", "zqvb"],
  ids: ["zqid00000", "zqid00001"],
} as const;

/** Bounds the work of comparing what a template writes. */
const MAX_TURN_LENGTH = 20_000;

export const QUESTION: Message = { role: "user", content: MARKS.question };

export function probeTools(properties: object): Tool[] {
  const parameters = { type: "object", properties, required: [] };
  const tools = MARKS.names.map((name) => ({
    type: "function" as const,
    function: { name, description: "A tool.", parameters },
  }));
  return offeredTools({ messages: [], tools })?.tools ?? [];
}

export const PROBE_TOOLS = probeTools(
  Object.fromEntries(MARKS.keys.map((key) => [key, { type: "string", description: "A key." }])),
);

export function calling(calls: readonly WrittenCall[]): Message & { role: "assistant" } {
  const tool_calls = calls.map((call, index) => ({
    id: `zqid${String(index).padStart(5, "0")}`,
    type: "function" as const,
    function: call,
  }));
  return { role: "assistant", tool_calls };
}

export interface ProbeOptions {
  tools?: readonly Tool[];
  addsHeader?: boolean;
  enableThinking?: boolean;
  kwargs?: Record<string, unknown>;
  wants?: Partial<Wants>;
}

const BRIEFING: Message = { role: "system", content: "Be brief." };

/** Some templates insist on a system message, or on tools. */
const CONTEXTS = [[], PROBE_TOOLS].flatMap((tools) => [[], [BRIEFING]].map((lead) => ({ tools, lead })));

export class Probe {
  readonly #context: (typeof CONTEXTS)[number];

  constructor(
    readonly source: string,
    private readonly render: (messages: readonly Message[], options: ProbeOptions) => string,
  ) {
    const fitting = CONTEXTS.find(({ tools, lead }) => orEmpty(() => render([...lead, QUESTION], { tools })));
    this.#context = fitting ?? CONTEXTS[0];
  }

  get needsSystem(): boolean {
    return this.#context.lead.length > 0;
  }

  /** Empty if the template raises. */
  whole(messages: readonly Message[], options: ProbeOptions = {}): string {
    const { lead, tools } = this.#context;
    const all = messages[0].role === "system" ? messages : [...lead, ...messages];
    return orEmpty(() => this.render(all, { enableThinking: true, tools, ...options }));
  }

  /** What follows the question, when these messages follow it. */
  after(messages: readonly Message[], options?: ProbeOptions): string {
    return (between(this.whole([QUESTION, ...messages], options), MARKS.question) ?? "").slice(
      0,
      MAX_TURN_LENGTH,
    );
  }
}

export function orEmpty(render: () => string): string {
  try {
    return render();
  } catch (error) {
    if (error instanceof WebConstrainError && error.code === "template-error") return "";
    throw error;
  }
}

/** The text after the first `start`, and before the next `end`. */
export function between(text: string, start: string, end?: string): string | undefined {
  const from = text.indexOf(start);
  const to = end === undefined ? text.length : text.indexOf(end, from + start.length);
  return from < 0 || to < 0 ? undefined : text.slice(from + start.length, to);
}

const ATOM = new RegExp(`${TAG.source}|\\w+|[^]`, "gu");

/** Texts are compared by markers and words, since `<think>` and `</think>` have nothing in common. */
export const atomsOf = (text: string): string[] => text.match(ATOM) ?? [];

function shared(a: string[], b: string[]): string[] {
  const length = a.findIndex((atom, index) => atom !== b[index]);
  return length < 0 ? a : a.slice(0, length);
}

export const commonStart = (...texts: string[]) => texts.map(atomsOf).reduce(shared).join("");

export const commonEnd = (a: string, b: string) =>
  shared(atomsOf(a).reverse(), atomsOf(b).reverse()).reverse().join("");

export const withoutEnd = (text: string, end: string) => text.slice(0, text.length - end.length);

export function beforeAny(text: string, markers: readonly string[]): string {
  return text.slice(
    0,
    Math.min(text.length, ...markers.map((marker) => text.indexOf(marker)).filter((place) => place >= 0)),
  );
}
