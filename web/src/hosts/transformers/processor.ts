/** Constrains generation in Transformers.js (`@huggingface/transformers`) with a logits processor. */

import { checkChoice } from "../../chat/options.ts";
import { budgetCut, deniedByBudget } from "../../decode/denial.ts";
import { allows } from "../../decode/probabilities.ts";
import { ReplyText } from "../../decode/reply-text.ts";
import { checkTokenizerSample, missingLogit } from "../../decode/tokenizer-check.ts";
import { WebConstrainError } from "../../errors.ts";
import type { DecodingGrammar, DecodingMatcher } from "../../matcher/decoding.ts";
import { requireGrammar } from "../../matcher/require-grammar.ts";
import type { Bundle, Grammar, MatcherOptions } from "../../types.ts";
import { DEFAULT_MAX_TOKENS } from "./host.ts";
import type { Tokenizer } from "./library.ts";
import { describeTokenizer } from "./vocabulary.ts";

/** Models pad their logits to a round number, by a few thousand at most. */
const MAX_PADDING = 4096;

export interface ProcessorOptions extends MatcherOptions {
  /** The model's tokenizer, to check the bundle against. Without it, only the logits and the prompt can tell. */
  tokenizer?: object;
  /** With "error", the default, the call rejects if the budget cut an answer short. "report" lets the valid text pass. */
  onCut?: "error" | "report";
}

/** The part of `@huggingface/transformers` that is used. */
export interface Transformers<ProcessorList> {
  LogitsProcessor: new () => { _call(inputIds: bigint[][], logits: never): unknown };
  LogitsProcessorList: new () => ProcessorList & { push(processor: never): void };
}

/** To be spread into the arguments of `model.generate` or of a pipeline. */
export interface GenerationOptions<ProcessorList> {
  logits_processor: ProcessorList;
  /** The bundle's stop tokens, so that the library stops where the constraint does. */
  eos_token_id: number[];
  /** The budget, so that the library's own limit cannot cut an answer unnoticed. */
  max_new_tokens: number;
}

/** One sequence of a batch. */
interface Row {
  matcher: DecodingMatcher;
  reply: ReplyText;
  isCut: boolean;
}

interface Logits {
  dims: number[];
  data: Float32Array;
}

/**
 * The result serves any number of calls, also at once. `midText` defaults to whether the prompt holds text,
 * because pipelines decode the prompt and the answer together.
 */
export function constrain<ProcessorList>(
  transformers: Transformers<ProcessorList>,
  grammar: Grammar,
  processorOptions: ProcessorOptions = {},
): GenerationOptions<ProcessorList> {
  if (typeof transformers?.LogitsProcessorList !== "function") {
    throw new WebConstrainError(
      "invalid-argument",
      'The first argument has no LogitsProcessorList. Pass `import * as transformers from "@huggingface/transformers"`.',
    );
  }
  requireGrammar(grammar);
  // Refuses faulty options, and too small a budget, before the model runs.
  grammar.matcher(processorOptions);
  const {
    tokenizer,
    onCut = "error",
    midText,
    maxTokens = grammar.minTokens + DEFAULT_MAX_TOKENS,
  } = processorOptions;
  checkChoice("onCut", onCut, ["error", "report"]);
  const { bundle } = grammar;
  if (tokenizer)
    checkTokenizerSample(describeTokenizer(tokenizer as Tokenizer, "the model", Infinity), bundle);
  /** A call of `generate` keeps one array of ids and appends to its rows, so the array identifies the call. */
  const generations = new WeakMap<bigint[][], { rows: Row[]; idsSeen: number }>();

  function start(inputIds: bigint[][], logitCount: number) {
    checkFit(bundle, inputIds, logitCount);
    const rows = inputIds.map((prompt) => {
      const continues = midText ?? prompt.some((id) => hasText(bundle, Number(id)));
      const matcher = (grammar as DecodingGrammar).matcher({ maxTokens, midText: continues });
      return { matcher, reply: new ReplyText(bundle), isCut: false };
    });
    return { rows, idsSeen: inputIds[0].length };
  }

  class ConstraintProcessor extends transformers.LogitsProcessor {
    override _call(inputIds: bigint[][], logits: Logits): Logits {
      const width = logits.dims.at(-1) as number;
      const generation = generations.get(inputIds) ?? start(inputIds, width);
      generations.set(inputIds, generation);
      generation.rows.forEach((row, index) => {
        for (const id of inputIds[index].slice(generation.idsSeen)) advance(row, Number(id), index);
        const rowLogits = logits.data.subarray(index * width, (index + 1) * width);
        // The library goes on until every row has a stop token last, so a finished row repeats its own.
        if (row.matcher.done) rowLogits.fill(-Infinity)[Number(inputIds[index].at(-1))] = 0;
        else {
          const mask = row.matcher.mask();
          if (onCut === "error") refuseCut(bundle, row, rowLogits, mask);
          applyMask(rowLogits, mask);
        }
      });
      generation.idsSeen = inputIds[0].length;
      return logits;
    }
  }

  const processors = new transformers.LogitsProcessorList();
  processors.push(new ConstraintProcessor() as never);
  return {
    logits_processor: processors,
    eos_token_id: [...bundle.stopTokenIds],
    max_new_tokens: maxTokens,
  };
}

function hasText(bundle: Bundle, id: number): boolean {
  return id < bundle.vocabSize && bundle.tokenBytes(id).length > 0;
}

function checkFit(bundle: Bundle, prompts: bigint[][], logitCount: number): void {
  const missing = missingLogit(bundle, logitCount);
  const stranger = prompts
    .flat()
    .find((id) => !hasText(bundle, Number(id)) && !bundle.controlTokens.has(Number(id)));
  const name = `the bundle of ${bundle.manifest.model}`;
  let fault: string | undefined;
  if (missing !== undefined) fault = `The model has ${logitCount} logits, but ${name} uses token ${missing}`;
  else if (logitCount > bundle.vocabSize + MAX_PADDING) {
    fault = `The model has ${logitCount} logits, but ${name} has only ${bundle.vocabSize} tokens`;
  } else if (stranger !== undefined) fault = `The prompt holds token ${stranger}, which ${name} lacks`;
  if (fault)
    throw new WebConstrainError(
      "bundle-mismatch",
      `${fault}. Package the tokenizer of the model that you run.`,
    );
}

/** A processor is not called after the last token, so a cut answer is refused as soon as its text is valid. */
function refuseCut(bundle: Bundle, row: Row, logits: Float32Array, mask: Int32Array): void {
  const { matcher, reply } = row;
  const json = /^\s*(?:[[{]|$)/.test(reply.text) ? reply.text : undefined;
  row.isCut ||=
    matcher.lastMask.budgetShaped && deniedByBudget(bundle, logits, { matcher, mask }, json) !== undefined;
  if (row.isCut && bundle.stopTokenIds.some((id) => allows(mask, id)))
    throw budgetCut(reply.text, [""], "maxTokens");
}

function advance({ matcher, reply }: Row, id: number, row: number): void {
  if (matcher.done) return;
  reply.append(id);
  if (matcher.accept(id)) return;
  throw new WebConstrainError(
    "token-rejected",
    `Row ${row} sampled token ${id}, which the constraint forbids. ` +
      "Put the constraint after any other logits processor.",
  );
}

function applyMask(logits: Float32Array, mask: Int32Array): void {
  let anyLeft = false;
  for (let id = 0; id < logits.length; id++) {
    if (allows(mask, id)) anyLeft ||= logits[id] > -Infinity;
    else logits[id] = -Infinity;
  }
  if (anyLeft) return;
  // Earlier processors, such as no_repeat_ngram_size, banned all that the constraint allows. It overrules them.
  for (let id = 0; id < logits.length; id++) if (allows(mask, id)) logits[id] = 0;
}
