/** Turns requests into turns, for one model. */

import { constraintToTerm } from "../grammar/front-ends/constraint.ts";
import { delimiter, freeText } from "../grammar/front-ends/delimiters.ts";
import { resolveOptions } from "../grammar/front-ends/options.ts";
import { CompiledGrammar } from "../matcher/grammar.ts";
import type { Bundle, ChatTemplates, Grammar } from "../types.ts";
import { constraintOf, fromPlain, type PlainConstraint, toPlain } from "./constraint.ts";
import { invalidOption, invalidRequest } from "./errors.ts";
import type { HostTemplate } from "./host-template.ts";
import { withInstructions } from "./instructions/index.ts";
import type { Settings } from "./options.ts";
import type { ChatRequest, Message } from "./request.ts";
import { withoutPartial } from "./text.ts";
import { toolFormatOf } from "./tools/formats.ts";
import { replyTag } from "./tools/grammar.ts";
import { offeredTools } from "./tools/offer.ts";
import { withTools } from "./tools/prompt.ts";
import { readReply } from "./tools/read.ts";
import type { Answer, Prompt, Reading, Thought, Turn } from "./turn.ts";

const CACHED_GRAMMARS = 16;

export interface PlannerOptions {
  /** Stands in for a manifest with no `chat_template`. */
  templates?: ChatTemplates | null;
  /** The host can fill in a template of its own, which serves where a Jinja template cannot. */
  hostTemplate?: HostTemplate;
}

/** The request has no constraint, no tools and no earlier calls. */
export function isPlain(request: ChatRequest): boolean {
  return !constraintOf(request) && !offeredTools(request) && !speaksOfTools(request);
}

function speaksOfTools({ tools, messages }: ChatRequest): boolean {
  return (
    Boolean(tools?.length) ||
    messages.some((message) => "tool_calls" in message && message.tool_calls?.length)
  );
}

export class Planner {
  readonly #bundle: Bundle;
  readonly #templates?: ChatTemplates | null;
  readonly #host?: HostTemplate;
  /** Least recently used first. */
  readonly #grammars = new Map<string, Grammar>();

  constructor(bundle: Bundle, { templates, hostTemplate }: PlannerOptions = {}) {
    this.#bundle = bundle;
    this.#templates = bundle.manifest.chat_template ?? templates;
    this.#host = hostTemplate;
  }

  async plan(request: ChatRequest, settings: Settings): Promise<Turn> {
    const answer = constraintOf(request);
    const offer = offeredTools(request);
    if (request.ignore_eos && (answer || offer)) {
      throw invalidRequest("/ignore_eos", "A constrained answer ends with a stop token. Remove ignore_eos.");
    }
    const answerForm = answer && {
      constraint: answer,
      grammar: () => this.#grammar(answer, undefined, settings),
      besideTools: Boolean(request.tools?.length),
    };
    const instructed = withInstructions(request.messages, offer?.required ? undefined : answerForm, settings);
    let { messages } = instructed;
    if (speaksOfTools(request)) {
      const plainest = {
        defaultSystem: "",
        hasToolRole: false,
        replyHeader: "",
        stopStrings: [],
        literal: (_: string, text: string) => text,
      };
      messages = withTools(messages, offer, toolFormatOf(this.#bundle), this.#host ?? plainest);
    }
    const prompt = await this.#prompt(messages, request);
    const header = "pieces" in prompt ? prompt.pieces[0].text : (this.#host?.replyHeader ?? "");
    const thought =
      request.extra_body?.enable_thinking === false ? undefined : this.#thought(settings, header);
    const stop = [request.stop ?? []].flat().filter(Boolean);
    let constraint = answer;
    let readAnswer = (content: string, _final: boolean): Answer => ({
      content,
      calls: [],
      freeText: !answer,
    });
    if (offer) {
      const format = toolFormatOf(this.#bundle);
      const schema = answer && "schema" in answer && !offer.required ? answer.schema : undefined;
      constraint = toPlain({ structuralTag: replyTag(offer, format, schema) });
      readAnswer = (text, final) => readReply(format, text, final);
      if (!answer && !offer.required) stop.push(...(this.#host?.stopStrings.filter(Boolean) ?? []));
    }
    const grammar = constraint && this.#grammar(constraint, thought, settings);
    return {
      prompt,
      grammar,
      findings: grammar?.findings ?? [],
      thought,
      stop,
      answersInJson: answer !== undefined && "schema" in answer,
      hasInstructions: instructed.hasInstructions,
      read(text, final): Reading {
        if (!thought) return { thinking: false, answerStart: 0, ...readAnswer(text, final) };
        const { begin, end } = thought;
        const close = text.indexOf(end, begin.length);
        const answerStart = close < 0 ? text.length : close + end.length;
        const reasoning = withoutPartial(text.slice(begin.length, answerStart), [end]).trim();
        const thinking = !text.includes(end.trimEnd(), begin.length);
        return { reasoning, thinking, answerStart, ...readAnswer(text.slice(answerStart), final) };
      },
    };
  }

  async #prompt(messages: readonly Message[], request: ChatRequest): Promise<Prompt> {
    const source = this.#templates?.templates.default;
    const hasMedia = messages.some(
      ({ role, content }) =>
        role === "user" && Array.isArray(content) && content.some((part) => part.type !== "text"),
    );
    if (this.#host && (!source || hasMedia)) return { messages: [...messages] };
    if (!source) throw invalidRequest("/messages", "The model has no chat template.");
    const { renderTemplate } = await import("./jinja/index.ts");
    const enable_thinking = request.extra_body?.enable_thinking;
    const variables = { ...this.#templates?.special_tokens, messages, add_generation_prompt: true };
    const text = renderTemplate(
      source,
      enable_thinking == null ? variables : { ...variables, enable_thinking },
    );
    return { pieces: [{ text, literal: false }] };
  }

  #thought({ reasoning }: Settings, header: string): Thought | undefined {
    if (!reasoning) return undefined;
    const { model, template } = this.#bundle.manifest;
    const { maxTokens, begin = template?.reasoning?.begin, end = template?.reasoning?.end } = reasoning;
    if (begin === undefined || end === undefined) {
      throw invalidOption(
        `The bundle for "${model}" names no reasoning markers. ` +
          'Give them, as in reasoning: { maxTokens, begin: "<think>", end: "</think>" }.',
      );
    }
    return {
      begin: header.trimEnd().endsWith(begin) ? "" : begin,
      end: end.startsWith("</") ? `${end}\n\n` : end,
      maxTokens,
    };
  }

  #grammar(constraint: PlainConstraint, thought: Thought | undefined, settings: Settings): Grammar {
    const options = resolveOptions(settings);
    const key = JSON.stringify([constraint, thought?.begin, thought?.end, options]);
    const grammar =
      this.#grammars.get(key) ??
      new CompiledGrammar(
        this.#bundle,
        (context) => {
          const { terms } = context;
          const answer =
            "labels" in constraint
              ? terms.alt(constraint.labels.map((label) => context.literal(label)))
              : constraintToTerm(context, fromPlain(constraint));
          if (!thought) return answer;
          const { begin, end } = thought;
          const text = context.text(freeText(context, [end.trimEnd() || end])(end));
          return terms.seqOf([delimiter(context, begin), text, delimiter(context, end), answer]);
        },
        options,
      );
    this.#grammars.delete(key);
    this.#grammars.set(key, grammar);
    if (this.#grammars.size > CACHED_GRAMMARS)
      this.#grammars.delete(this.#grammars.keys().next().value as string);
    return grammar;
  }
}
