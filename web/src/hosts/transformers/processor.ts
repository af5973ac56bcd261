/** Constrains generation in Transformers.js (`@huggingface/transformers`) with a logits processor. */

import { allows } from "../../decode/probabilities.ts";
import { checkTokenizerSample, missingLogit } from "../../decode/tokenizer-check.ts";
import { WebConstrainError } from "../../errors.ts";
import { requireGrammar } from "../../matcher/grammar.ts";
import type { Bundle, Grammar, Matcher, MatcherOptions } from "../../types.ts";
import type { Tokenizer } from "./library.ts";
import { describeTokenizer } from "./vocabulary.ts";

/** Models pad their logits to a round number, by a few thousand at most. */
const MAX_PADDING = 4096;

export interface ProcessorOptions extends MatcherOptions {
  /** The model's tokenizer, to check the bundle against. Without it, only the logits and the prompt can tell. */
  tokenizer?: object;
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
  /** `maxTokens`, if it was given. */
  max_new_tokens?: number;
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
  const { tokenizer, ...options }: ProcessorOptions = Object(processorOptions);
  // Refuses faulty options, and too small a budget, before the model runs.
  grammar.matcher(tokenizer ? options : processorOptions);
  const { bundle } = grammar;
  if (tokenizer)
    checkTokenizerSample(
      describeTokenizer(tokenizer as Tokenizer, "the model", bundle.vocabSize + 1),
      bundle,
    );
  /** A call of `generate` keeps one array of ids and appends to its rows, so the array identifies the call. */
  const generations = new WeakMap<bigint[][], { matchers: Matcher[]; idsSeen: number }>();

  function start(inputIds: bigint[][], logitCount: number) {
    checkFit(bundle, inputIds, logitCount);
    const matchers = inputIds.map((prompt) => {
      const midText = options.midText ?? prompt.some((id) => hasText(bundle, Number(id)));
      return grammar.matcher({ ...options, midText });
    });
    return { matchers, idsSeen: inputIds[0].length };
  }

  class ConstraintProcessor extends transformers.LogitsProcessor {
    override _call(inputIds: bigint[][], logits: Logits): Logits {
      const width = logits.dims.at(-1) as number;
      const generation = generations.get(inputIds) ?? start(inputIds, width);
      generations.set(inputIds, generation);
      generation.matchers.forEach((matcher, row) => {
        for (const id of inputIds[row].slice(generation.idsSeen)) advance(matcher, Number(id), row);
        const rowLogits = logits.data.subarray(row * width, (row + 1) * width);
        // The library goes on until every row has a stop token last, so a finished row repeats its own.
        if (matcher.done) rowLogits.fill(-Infinity)[Number(inputIds[row].at(-1))] = 0;
        else applyMask(rowLogits, matcher.mask());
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
    ...(options.maxTokens !== undefined && { max_new_tokens: options.maxTokens }),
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

function advance(matcher: Matcher, id: number, row: number): void {
  if (matcher.done || matcher.accept(id)) return;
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
