/** A loaded model together with its bundle: turns a request's constraint into a plan for generating it. */

import { type Classifier, createClassifier } from "../../gpu/index.ts";
import { resolveOptions } from "../../grammar/front-ends/options.ts";
import { compile } from "../../index.ts";
import type { Bundle, Grammar } from "../../types.ts";
import { fromPlain, type PlainConstraint, toPlain } from "./constraint.ts";
import type { Plan, Reasoning } from "./generation.ts";
import type { Model } from "./hooks.ts";
import { invalidOption, type Settings } from "./options.ts";
import { checkTokenizer } from "./tokenizer-check.ts";
import type { AttachOptions, ChatRequest } from "./types.ts";

const CACHED_GRAMMARS = 16;

export class Binding {
  readonly model: Model;
  readonly bundle: Bundle;
  readonly #classifier: Classifier;
  /** Least recently used first. */
  readonly #grammars = new Map<string, Grammar>();

  constructor(model: Model, bundle: Bundle, path: AttachOptions["classifier"]) {
    checkTokenizer(model, bundle);
    // The first mask indexes the vocabulary, which is better done now than in the middle of an answer.
    compile(bundle, { schema: true }).matcher().mask();
    this.model = model;
    this.bundle = bundle;
    this.#classifier = createClassifier(model.device, bundle, { path });
  }

  plan(constraint: PlainConstraint, request: ChatRequest, settings: Settings): Plan {
    const { model } = this;
    const began = performance.now();
    const jumps = settings.jumpForward && model.canJump && !request.logprobs;
    const grammar = this.grammar(constraint, settings);
    return {
      grammar,
      findings: grammar.findings,
      reasoning: request.extra_body?.enable_thinking === false ? undefined : this.#reasoning(settings),
      budget: settings.budget,
      encode: jumps ? (text) => model.tokenizer.encode(text) : undefined,
      stop: [request.stop ?? []].flat().filter((stop) => stop !== ""),
      compileSeconds: (performance.now() - began) / 1000,
      trace: settings.trace,
    };
  }

  grammar(constraint: PlainConstraint, settings: Settings): Grammar {
    const options = resolveOptions(settings);
    const key = JSON.stringify([constraint, options]);
    const grammar = this.#grammars.get(key) ?? compile(this.bundle, fromPlain(constraint), options);
    this.#grammars.delete(key);
    this.#grammars.set(key, grammar);
    if (this.#grammars.size > CACHED_GRAMMARS)
      this.#grammars.delete(this.#grammars.keys().next().value as string);
    return grammar;
  }

  /** Runs beside the prefill. The CPU walks whatever is not classified, so a failure costs only time. */
  classify({ grammar, reasoning }: Plan): void {
    for (const each of reasoning ? [reasoning.grammar, grammar] : [grammar]) {
      this.#classifier.classify(each).catch(() => {});
    }
  }

  destroy(): void {
    this.#classifier.destroy();
  }

  #reasoning(settings: Settings): Reasoning | undefined {
    if (!settings.reasoning) return undefined;
    const known = this.bundle.manifest.template?.reasoning;
    const { maxTokens, begin: opening = known?.begin, end: closing = known?.end } = settings.reasoning;
    if (opening === undefined || closing === undefined) {
      throw invalidOption(
        `The bundle for "${this.bundle.manifest.model}" names no reasoning markers. ` +
          'Give them, as in reasoning: { maxTokens, begin: "<think>", end: "</think>" }.',
      );
    }
    // Some templates open the block themselves.
    const begin = this.model.template.replyHeader.trimEnd().endsWith(opening) ? "" : opening;
    // Families with a closing tag, such as </think>, leave a blank line after it; Mistral's [/THINK] has none.
    const end = closing.startsWith("</") ? `${closing}\n\n` : closing;
    const elements = [
      ...(begin ? [{ type: "const_string", value: begin }] : []),
      { type: "any_text", excludes: [closing] },
      { type: "const_string", value: end },
    ];
    const structuralTag = { type: "structural_tag", format: { type: "sequence", elements } };
    return { grammar: this.grammar(toPlain({ structuralTag }), settings), begin, end, maxTokens };
  }
}
