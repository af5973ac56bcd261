/** Shapes one generation as a choice of a completion, or as the choices of a stream's chunks. */

import { inputOf } from "../chat/custom-tool.ts";
import { messageOf, toolCall } from "../chat/reply-message.ts";
import type { Call, Reading } from "../chat/turn.ts";
import { budgetCut } from "../decode/denial.ts";
import type { Generation } from "../decode/generation.ts";
import { jsonSpans } from "../decode/json-spans.ts";
import { ValueReport } from "../decode/value-report.ts";
import type { Choice, ChunkChoice, Delta, FinishReason, Report } from "./types.ts";

type CallPart = NonNullable<Delta["tool_calls"]>[number];

export function wholeChoice(index: number, generation: Generation): Choice {
  const { decoder, logprobs } = generation;
  return {
    index,
    message: messageOf(shown(generation, true)) as Choice["message"],
    logprobs: logprobs ? { content: logprobs } : null,
    ...finishOf(generation),
    ...(generation.fitted.settings.trace && { tokens: decoder.tokens }),
  };
}

/** Gives what a generation has added since it was last asked. */
export class Deltas {
  #sent: Pick<Reading, "reasoning" | "content" | "calls"> = { content: "", calls: [] };
  #sentTokens = 0;
  #sentLogprobs = 0;

  constructor(
    private readonly index: number,
    private readonly generation: Generation,
  ) {}

  next(final = this.generation.decoder.finishReason !== undefined): ChunkChoice {
    const { index, generation } = this;
    const reading = shown(generation, final);
    const tokens = generation.decoder.tokens.slice(this.#sentTokens);
    const logprobs = generation.logprobs?.slice(this.#sentLogprobs);
    const delta = this.#difference(reading);
    this.#sent = reading;
    this.#sentTokens += tokens.length;
    this.#sentLogprobs += logprobs?.length ?? 0;
    return {
      index,
      delta,
      finish_reason: null,
      logprobs: logprobs ? { content: logprobs } : null,
      ...(generation.fitted.settings.trace && { tokens }),
      ...this.#newConfidence(reading, delta),
    };
  }

  /** Of the values of a JSON answer that this delta finishes. */
  #newConfidence(reading: Reading, { content }: Delta): Pick<ChunkChoice, "confidence"> {
    const { decoder, observations, fitted } = this.generation;
    if (!fitted.settings.confidence || !fitted.turn.answersInJson || !/[",\]}]/.test(content ?? ""))
      return {};
    const { length } = reading.content;
    const from = length - (content as string).length;
    const finished = jsonSpans(reading.content).filter(({ end }) => end >= from && end <= length);
    const all = new ValueReport(fitted.turn, decoder.tokens, reading, observations).confidence();
    return { confidence: Object.fromEntries(finished.map(({ pointer }) => [pointer, all[pointer]])) };
  }

  /** Whatever was held back, and then the finish reason. */
  *last(): Generator<ChunkChoice> {
    const { index, generation } = this;
    const rest = this.next(true);
    const { content, tool_calls, reasoning_content } = rest.delta;
    if (content || tool_calls || reasoning_content || rest.tokens?.length) yield rest;
    yield {
      index,
      delta: {},
      ...finishOf(generation),
      ...(generation.fitted.settings.trace && { tokens: [] }),
    };
  }

  #difference(now: Reading): Delta {
    const sent = this.#sent;
    const delta: Delta = { role: "assistant", content: now.content.slice(sent.content.length) };
    const reasoning = now.reasoning?.slice(sent.reasoning?.length);
    if (reasoning) delta.reasoning_content = reasoning;
    now.calls.forEach((call, index) => {
      const part = addedTo(sent.calls[index], call);
      if (part) delta.tool_calls = [...(delta.tool_calls ?? []), { index, ...part }];
    });
    return delta;
  }
}

function addedTo(before: Call | undefined, call: Call): Omit<CallPart, "index"> | undefined {
  if (!before) return toolCall(call) as Omit<CallPart, "index">;
  const [sent, now] = [before, call].map(({ arguments: text }) => (call.isCustom ? inputOf(text) : text));
  const added = now.slice(sent.length);
  if (!added) return undefined;
  return call.isCustom ? { custom: { input: added } } : { function: { arguments: added } };
}

/** An app runs whatever calls it is given. So they end where the budget first overruled the model, as if unfinished. */
function shown({ decoder, observations, fitted: { turn, settings } }: Generation, final: boolean): Reading {
  const reading = decoder.read(final);
  if (reading.calls.length === 0 || settings.onCut === "report") return reading;
  for (const [index, { denied }] of observations) {
    if (denied === undefined) continue;
    const before = turn.read(
      decoder.tokens
        .slice(0, index)
        .map(({ text }) => text)
        .join(""),
      false,
    );
    if (!before.thinking) return { ...reading, calls: before.calls };
  }
  return reading;
}

function finishOf(generation: Generation): { finish_reason: FinishReason; webconstrain: Report } {
  const { decoder, observations, passCount, fitted } = generation;
  const { turn, settings } = fitted;
  const reading = decoder.read(true);
  const values = new ValueReport(turn, decoder.tokens, reading, observations);
  const cut = values.cut();
  if (cut.length > 0 && settings.onCut === "error") throw budgetCut(decoder.text, cut);
  const reason =
    decoder.finishReason && cut.length > 0 && settings.onCut === "length" ? "length" : decoder.finishReason;
  const count = (kind: string) => decoder.tokens.filter((token) => token.kind === kind).length;
  const prompt = "pieces" in turn.prompt ? turn.prompt.pieces.map(({ text }) => text).join("") : undefined;
  return {
    finish_reason: reason === "stop" && reading.calls.length > 0 ? "tool_calls" : (reason ?? "abort"),
    webconstrain: {
      budgetShaped: decoder.budgetShaped,
      cut,
      forcedTokens: count("forced"),
      draftedTokens: count("drafted"),
      passes: passCount,
      findings: turn.findings,
      ...(settings.confidence && { confidence: values.confidence() }),
      ...(settings.trace && { prompt }),
    },
  };
}
