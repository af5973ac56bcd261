/** Puts one question to the engine, and keeps the sum of the reports. */

import type { Confidence } from "../../decode/value-report.ts";
import type { Constraint } from "../../types.ts";
import { stream } from "../helpers.ts";
import type { Answer, ChatEngine } from "../types.ts";
import type { Written } from "./evidence.ts";
import type { FieldQuestion, Question } from "./questions.ts";
import type { ExtractOptions } from "./types.ts";

export type Reply = Written & Pick<Answer<unknown>, "text" | "cut">;

export class Asker {
  readonly report = {
    budgetShaped: false,
    cut: [] as string[],
    forcedTokens: 0,
    draftedTokens: 0,
    passes: 0,
    findings: [] as Answer<unknown>["findings"],
    usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
  };

  constructor(
    private readonly engine: ChatEngine,
    private readonly options: ExtractOptions,
  ) {}

  /** `onValue` hears of the answer so far, whenever one more of its values is finished. */
  async ask(
    { schema, shown, message, key, maxTokens }: Question & Partial<FieldQuestion>,
    quotes: { text: string; unquoted: readonly string[] },
    onValue?: (written: Written) => void,
  ): Promise<Reply> {
    const { examples, unquoted, onProgress, extra_body, ...fields } = this.options;
    // Examples are answers to the whole form.
    const shownRows = key === undefined ? examples && { examples } : { examples: [] };
    // With the budget off, a second look that ran on would be an error.
    const budget = maxTokens === undefined ? {} : { budget: true };
    const ours = { ...shownRows, ...budget, confidence: true, onCut: "report" } as const;
    const request = {
      ...fields,
      max_tokens: maxTokens ? Math.min(maxTokens, fields.max_tokens ?? Infinity) : fields.max_tokens,
      temperature: fields.temperature ?? 0,
      messages: [{ role: "user", content: message } as const],
      extra_body: { ...extra_body, webconstrain: { ...extra_body?.webconstrain, ...ours } },
    };
    const constraint = { schema, quotes, shown } as Constraint;
    let finishedCount = 0;
    for await (const update of stream(this.engine, constraint, request)) {
      const { partial: value, finished, confidence = {} } = update;
      if (update.done) {
        this.#count(update);
        return { value, finished, confidence: unmasked(confidence), text: update.text, cut: update.cut };
      }
      if (finished.size > finishedCount) onValue?.({ value, finished, confidence: unmasked(confidence) });
      finishedCount = finished.size;
    }
    throw new Error("A stream ends with its answer.");
  }

  #count(answer: Answer<unknown>): void {
    const { report } = this;
    for (const name of ["forcedTokens", "draftedTokens", "passes"] as const) report[name] += answer[name];
    for (const name of ["prompt_tokens", "completion_tokens", "total_tokens"] as const)
      report.usage[name] += answer.usage[name];
    const isNew = (finding: Answer<unknown>["findings"][number]) =>
      !report.findings.some(({ code, message }) => code === finding.code && message === finding.message);
    report.findings = [...report.findings, ...answer.findings.filter(isNew)];
    if (answer.prompt && !("prompt" in report)) Object.assign(report, { prompt: answer.prompt });
  }
}

function unmasked(confidence: Record<string, Confidence>): Record<string, Confidence> {
  return Object.fromEntries(
    Object.entries(confidence).map(([pointer, { probability, masked }]) => [
      pointer,
      { probability: probability * (1 - masked), masked },
    ]),
  );
}
