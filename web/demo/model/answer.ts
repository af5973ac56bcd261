/** One side's answer: its text as it streams, then its validity and timings. */

import type { Bundle } from "../../src/index.ts";
import { build, type Draft } from "../constraint.ts";
import { figures, fill, h, setStatus, type Tone } from "../dom.ts";
import { count, duration } from "../format.ts";
import { keepingUp, tokenSpan, withMarkedBreaks } from "../transcript.ts";
import type { Outcome, Progress, Side } from "./protocol.ts";

const TITLES = { ours: "webconstrain", stock: "Stock web-llm" };

export class Answer {
  readonly element: HTMLElement;
  private readonly status = h("output", { class: "status" });
  private readonly transcript = h("div", { class: "transcript" });
  private readonly timings = h("div");
  private readonly note = h("p", { class: "hint" });
  private readonly tally = { sampled: 0, forced: 0, budget: 0, gpu: 0 };

  constructor(private readonly side: Side) {
    const heading = h("div", { class: "heading" }, h("h2", {}, TITLES[side]), this.status);
    this.element = h(
      "section",
      { id: side, class: "answer" },
      heading,
      this.transcript,
      this.timings,
      this.note,
    );
  }

  say(tone: Tone, status: string, note?: string): void {
    setStatus(this.status, tone, status);
    if (note !== undefined) fill(this.note, note);
  }

  add(progress: Progress): void {
    keepingUp(this.transcript, () => {
      if (progress.kind === "text") this.transcript.append(h("span", {}, ...withMarkedBreaks(progress.text)));
      if (progress.kind !== "token") return;
      const kind = progress.token.kind === "drafted" ? "sampled" : progress.token.kind;
      this.transcript.append(tokenSpan({ ...progress.token, kind }));
      this.tally[kind]++;
      if (progress.token.path === "gpu") this.tally.gpu++;
    });
  }

  conclude(
    { text, ending, tokenCount, firstTokenMs, totalMs, setupMs }: Outcome,
    draft: Draft,
    bundle: Bundle,
  ): void {
    this.transcript.scrollTop = 0;
    if (ending === "abort") this.say("warn", "Stopped");
    else if (isValid(text, draft, bundle)) this.say("good", "Valid");
    else this.say("bad", ending === "length" ? "Invalid: cut off" : "Invalid");
    fill(
      this.timings,
      figures([
        ["Set-up", setupMs === undefined ? "none" : duration(setupMs)],
        ["First token", duration(firstTokenMs)],
        ["Total", duration(totalMs)],
        ["Tokens", count(tokenCount)],
      ]),
    );
    if (this.side === "stock") return;
    const { sampled, forced, budget, gpu } = this.tally;
    const path = gpu ? `WebGPU classified for ${count(gpu, "mask")}.` : "The CPU computed every mask.";
    fill(this.note, `${sampled} sampled, ${forced} forced, ${budget} closed by the budget. ${path}`);
  }
}

/** Layout, key order and closed objects are choices of this page, so an answer is not held to them. */
function isValid(text: string, draft: Draft, bundle: Bundle): boolean {
  if (build(draft, bundle).grammar?.matches(text)) return true;
  const { grammar } = build({ ...draft, whitespace: "flexible", keyOrder: "any", strict: false }, bundle);
  // Flexible whitespace is capped, so runs between JSON's lexemes shrink to one space.
  const layoutFree = text.replace(/("(?:\\.|[^"\\])*")|[ \t\r\n]+/g, (_, string) => string ?? " ");
  return grammar?.matches(draft.kind === "schema" ? layoutFree.replace(/^ | $/g, "") : text) ?? false;
}
