/** One side's answer: its text as it streams, then its validity, its timings and how sure the model was. */

import { jsonSpans } from "../../src/decode/json-spans.ts";
import { faultsOf } from "../check/validity.ts";
import type { Compiled } from "../constraint/build.ts";
import { figures, fill, h, meter, setStatus, type Tone } from "../dom.ts";
import { count, duration, percent, shortened } from "../format.ts";
import { parsed } from "../json-tree.ts";
import { keepingUp, tokenSpan, withMarkedBreaks } from "../transcript.ts";
import type { Outcome, Progress, Side } from "./protocol.ts";

const KINDS = { sampled: "sampled", forced: "forced", drafted: "drafted", budget: "closed by the budget" };

export class Answer {
  readonly element: HTMLElement;
  outcome?: Outcome;
  private readonly status = h("output", { class: "status" });
  private readonly transcript = h("div", { class: "transcript", tabindex: "0" });
  private readonly timings = h("div");
  private readonly note = h("p", { class: "hint" });
  private readonly tally = new Map<string, number>();
  private edition = 0;

  constructor(side: Side, title: string) {
    const heading = h("div", { class: "heading" }, h("h2", {}, title), this.status);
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
    this.say(
      "",
      progress.kind === "prompt" ? `Reading the prompt: ${percent(progress.fraction)}` : "Generating",
    );
    keepingUp(this.transcript, () => {
      if (progress.kind === "text") this.transcript.append(h("span", {}, ...withMarkedBreaks(progress.text)));
      if (progress.kind !== "token") return;
      this.transcript.append(tokenSpan(progress.token));
      this.tally.set(progress.token.kind, (this.tally.get(progress.token.kind) ?? 0) + 1);
    });
  }

  conclude(outcome: Outcome): void {
    const { tokenCount, firstTokenMs, totalMs, msPerToken } = outcome;
    this.outcome = outcome;
    this.transcript.scrollTop = 0;
    fill(
      this.timings,
      figures([
        ["Total", duration(totalMs)],
        ["First token", duration(firstTokenMs)],
        ["Then each", msPerToken === undefined ? "none" : duration(msPerToken)],
        ["Tokens", count(tokenCount)],
      ]),
    );
    const kinds = Object.entries(KINDS).filter(([kind]) => this.tally.has(kind));
    if (kinds.length)
      fill(this.note, `${kinds.map(([kind, name]) => `${this.tally.get(kind)} ${name}`).join(", ")}.`);
  }

  /** Given no constraint, the answer is out of date, and no verdict stands. */
  async judge(compiled: Compiled | null): Promise<void> {
    const began = ++this.edition;
    if (!this.outcome) return;
    const { text, ending, isCut } = this.outcome;
    if (ending === "abort") return this.say("warn", "Stopped");
    if (!compiled) return this.say("", "Out of date");
    const faults = await faultsOf(text, compiled).catch(() => undefined);
    if (began !== this.edition) return;
    if (!faults) this.say("warn", "Not checked");
    else if (faults.length === 0 && isCut) this.say("warn", "Valid, but cut short");
    else if (faults.length === 0) this.say("good", "Valid");
    else this.say("bad", ending === "length" ? "Invalid: cut off" : "Invalid");
  }
}

/** Only the innermost values, since a container says no more than its members, and none that was broken off. */
export function ratedValues({ text, ending, confidence = {} }: Outcome) {
  // Pointers to calls lead into a list of them, and a call's last brace is the page's.
  const root = "/0/name" in confidence ? "/0" : "";
  const pointers = Object.keys(confidence);
  const isBrokenOff = ending === "abort" || ending === "length";
  if (pointers.length === 1) return isBrokenOff ? [] : [{ pointer: "(all)", value: text, ...confidence[""] }];
  const written = root && isBrokenOff ? text.slice(0, -1) : text;
  return jsonSpans(written, root).flatMap(({ pointer, start, end, isNumber }) => {
    const value = written.slice(start, end);
    const isWhole = end + Number(isNumber) <= written.length && parsed(value) !== undefined;
    const isShown =
      isWhole && confidence[pointer] && !pointers.some((each) => each.startsWith(`${pointer}/`));
    return isShown ? { pointer: pointer.slice(root.length), value, ...confidence[pointer] } : [];
  });
}

export function confidenceTable(outcome: Outcome): HTMLElement {
  const columns = ["Field", "Value", "Likelihood", "Masked"].map((name) => h("th", { scope: "col" }, name));
  const rows = ratedValues(outcome).map(({ pointer, value, probability, masked }) => {
    const texts = [pointer, shortened(value, 40)].map((text) => h("td", {}, h("code", {}, text)));
    return h("tr", {}, ...texts, h("td", {}, ...meter(probability)), h("td", {}, percent(masked)));
  });
  return h(
    "table",
    { id: "confidence", class: "values" },
    h("thead", {}, h("tr", {}, ...columns)),
    h("tbody", {}, ...rows),
  );
}
