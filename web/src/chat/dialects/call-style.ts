/** Decides whose words tell a model of tools, calls and results: its template's as far as they go, and then ours. */

import { nextTask } from "../../bundle/slices.ts";
import type { Bundle, Finding } from "../../types.ts";
import type { Message } from "../request.ts";
import { type Derivation, readsBack } from "./check-calls.ts";
import { type CallWants, callWriter, deriveFormat, hasOwnFooter } from "./derive-calls.ts";
import type { CallStyle } from "./dialect.ts";
import { MARKS, PROBE_TOOLS, type Probe, QUESTION } from "./probe.ts";
import { PYTHON } from "./python-wording.ts";
import { EXAMPLE_CALL, exampleOf, GENERIC, HERMES, type Wording, writtenIn } from "./wordings.ts";

export interface DerivedStyle extends CallStyle {
  /** Present if the template writes calls and results, and otherwise `wording` is. */
  wants?: CallWants;
  wording?: Wording;
  /** The template can be given the results that `wording` writes as a tool's messages. */
  hasToolRole?: boolean;
  /** Present if we list the tools, and show this as a call. */
  example?: string;
}

interface Evidence extends Pick<Derivation, "probe" | "layout" | "stops"> {
  /** Absent if the template writes no calls. */
  wants?: CallWants;
  /** The vocabulary has the markers of `PYTHON`. */
  knowsPython: boolean;
}

/** It pauses between its steps, so that the page can draw. */
export async function deriveStyle(bundle: Bundle, evidence: Evidence): Promise<DerivedStyle> {
  const { probe, layout, stops, wants, knowsPython } = evidence;
  const listing = probe.whole([QUESTION], { tools: PROBE_TOOLS, addsHeader: true });
  const listsTools = listing.includes(MARKS.names[0]);
  if (wants) {
    await nextTask();
    const write = callWriter(probe, wants, layout, stops);
    const format = deriveFormat(write, hasOwnFooter(probe, wants, layout));
    if (format && (await readsBack(bundle, { ...evidence, wants, format, write }))) {
      if (listsTools) return { format, write, wants, findings: [] };
      const findings = [genericFinding("does not list tools, so they are")];
      return { format, write, wants, example: write([EXAMPLE_CALL]), findings };
    }
  }
  const problem = wants ? "writes calls that cannot be read back" : "writes no calls";
  const asked = listsTools && !wants ? /<\|?tool_call\|?>/.exec(listing)?.[0] : undefined;
  // A list that asks for calls in a form that is read anyway is better than ours.
  if (asked)
    return inWording(asked === "<tool_call>" ? HERMES : GENERIC, `${problem}, so calls and results are`);
  // A model that has markers for calls writes them, whatever it is asked for.
  const wording = knowsPython ? PYTHON : GENERIC;
  const hasToolRole = knowsPython && takesResults(probe);
  if (knowsPython && listsTools && !wants) return { ...inWording(wording), hasToolRole };
  const style = inWording(wording, `${problem}, so tools, calls and results are`);
  return { ...style, hasToolRole, example: exampleOf(wording) };
}

function takesResults(probe: Probe): boolean {
  const messages: Message[] = [
    { role: "assistant", content: MARKS.answer },
    { role: "tool", tool_call_id: MARKS.ids[0], content: MARKS.result },
  ];
  return probe.after(messages, { addsHeader: true }).includes(MARKS.result);
}

function inWording(wording: Wording, problem?: string): DerivedStyle {
  return {
    format: { ...wording.format, isContent: true },
    write: (calls) => writtenIn(wording, calls),
    wording,
    findings: problem ? [genericFinding(problem)] : [],
  };
}

function genericFinding(problem: string): Finding {
  const message = `The model's chat template ${problem} put in our own words. A model whose template knows tools does better.`;
  return { level: "warning", code: "generic-tools", path: "/tools", message };
}
