/** Makes a turn of each request, for one model. */

import { WebConstrainError } from "../errors.ts";
import type { Bundle, ChatTemplates } from "../types.ts";
import { PROSE, wrapped } from "./answers.ts";
import { constraintAsMeant, toolAsMeant } from "./as-meant.ts";
import type { WrittenCall } from "./calls/format.ts";
import { type AnswerConstraint, constraintOf, hasQuotes } from "./constraint.ts";
import { Continuation } from "./continuation.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { hostDialect } from "./dialects/host-dialect.ts";
import { templateDialect } from "./dialects/template-dialect.ts";
import { invalidRequest, shown } from "./errors.ts";
import type { Embedder } from "./examples/embedder.ts";
import { fewer, Pools, type Shown } from "./examples/pool.ts";
import type { HostTemplate } from "./host-template.ts";
import { answerWriter, exampleOfAbsence } from "./instructions/examples.ts";
import { withInstructions } from "./instructions/index.ts";
import type { AnswerForm } from "./instructions/wording.ts";
import { checkedMessages, mediaPath, textOf } from "./messages.ts";
import { type Offer, offeredTools, toolsOf } from "./offer.ts";
import type { Settings } from "./options.ts";
import { ReplyGrammars, type ReplyParts } from "./reply-grammars.ts";
import { type ChatRequest, maxTokensField } from "./request.ts";
import { templateSettings } from "./template-settings.ts";
import { type AnswerKind, decideThinking } from "./thinking.ts";
import { closerOf, readReply } from "./thought.ts";
import type { Prompt, Reading, Turn } from "./turn.ts";

/** What a host has to write a prompt with, besides the bundle. */
export interface HostPrompting {
  /** The host can fill in a template of its own, which serves where a Jinja template cannot. */
  hostTemplate?: HostTemplate;
}

/** The request has no constraint, no tools, no earlier calls, and nothing for the chat template. */
export function isPlain(request: ChatRequest): boolean {
  const { messages, reasoning_effort, continue_final_message, chat_template_kwargs } = request;
  if (reasoning_effort || continue_final_message || Object.keys(chat_template_kwargs ?? {}).length)
    return false;
  const recallsTools = Array.isArray(messages) && messages.some((message) => message?.tool_calls?.length);
  return !constraintOf(request) && !offeredTools(request) && !toolsOf(request).length && !recallsTools;
}

export class TurnBuilder {
  readonly pools: Pools;
  readonly #bundle: Bundle;
  readonly #templates?: ChatTemplates | null;
  readonly #hostTemplate?: HostTemplate;
  readonly #alwaysCompiles: boolean;
  readonly #grammars: ReplyGrammars;
  /** By the template's source. */
  readonly #dialects = new Map<string, Promise<Dialect>>();

  /** With `alwaysCompiles`, a reply that nothing constrains gets a grammar too. */
  constructor(
    bundle: Bundle,
    options: HostPrompting & { alwaysCompiles?: boolean; embedder?: Embedder } = {},
  ) {
    this.pools = new Pools(options.embedder);
    this.#bundle = bundle;
    this.#templates = bundle.manifest.chat_template;
    this.#hostTemplate = options.hostTemplate;
    this.#alwaysCompiles = options.alwaysCompiles ?? false;
    this.#grammars = new ReplyGrammars(bundle);
  }

  /** `constraint` is the request's own, unless the job has another. `picked` stands in for our pick of examples. */
  async build(
    request: ChatRequest,
    settings: Settings,
    constraint: AnswerConstraint | undefined = constraintOf(request),
    picked?: readonly Shown[],
  ): Promise<Turn> {
    const given = checkedMessages(request.messages);
    const offer = offeredTools(request);
    const answer = offer?.required ? undefined : constraint;
    refuseClashes(request, answer, offer);
    const continued = request.continue_final_message ? new Continuation(given, answer) : undefined;

    const dialect = await this.#dialect(offer !== undefined, mediaPath(given));
    const style = offer && (await dialect.callStyle());
    const { asked, reasoning, kwargs, findings } = templateSettings(
      request,
      settings.prompt.reasoning,
      dialect,
    );
    const { enableThinking, after } = decideThinking(dialect.layout, {
      asked,
      reasoning,
      answer: kindOf(answer, offer),
      emptyThought: this.#hostTemplate?.emptyThought,
    });
    const { strict } = settings.compile;
    const told = hasQuotes(answer)
      ? { schema: answer.shown ?? answer.schema, quotes: answer.quotes }
      : answer;
    // Examples quote texts of their own.
    const free = hasQuotes(told) ? { schema: told.schema } : told;
    const form = told && {
      // A faulty constraint is refused in the compiler's words, before the instructions read it.
      grammar: this.#grammars.get({ answer: free, wrapper: { lead: "", trail: "" } }, settings.compile)
        .grammar,
      constraint: strict ? constraintAsMeant(told) : told,
      besideTools: offer !== undefined,
    };
    const message = textOf(given.findLast(({ role }) => role === "user")?.content);
    const input = hasQuotes(answer) ? answer.quotes.text : message;
    const examples = picked ?? (form ? await this.#examples(input, form, settings) : []);
    const messages = form ? withInstructions(given, form, settings, examples) : given;
    const tools = (offer?.listed ?? []).map((tool) => (strict ? toolAsMeant(tool) : tool));
    const { prompt, header } = await dialect.prompt({
      messages: continued?.marked(messages) ?? messages,
      tools,
      enableThinking,
      kwargs,
    });
    const { thought, addition } = continued?.after(dialect.layout.thought, reasoning) ?? after(header);

    const { lead, trail } = dialect.layout;
    const wrapper = { lead: continued || header.endsWith(lead) ? "" : lead, trail };
    const parts = { answer, calls: offer && style && { offer, format: style.format }, wrapper, thought };
    const { syntax, grammar } = this.#needsGrammar(parts)
      ? this.#grammars.get(parts, settings.compile)
      : { syntax: wrapped(PROSE, wrapper), grammar: undefined };
    // Prose ends where it would without tools. No stop string can cut a call.
    const hostStops = offer && !offer.required && !answer ? (this.#hostTemplate?.stopStrings ?? []) : [];
    return {
      prompt: continued?.cut(prompt) ?? (addition ? ending(prompt, addition) : prompt),
      continuesProse: Boolean(continued?.text) && !answer,
      input,
      examples: examples[0] && {
        longestAnswer: examples.reduce((a, b) => (b.answer.length > a.answer.length ? b : a)).answer,
        withFewer: () => this.build(request, settings, constraint, fewer(examples)),
      },
      grammar,
      findings: [
        ...findings,
        ...(offer?.findings ?? []),
        ...(style?.findings ?? []),
        ...(grammar?.findings ?? []),
      ],
      thought,
      maxTokens: maxTokensOf(request),
      stop: [...stopsOf(request), ...hostStops].filter(Boolean),
      ignoresStops: request.ignore_eos === true,
      answersInJson: answer !== undefined && "schema" in answer,
      holdsJson: Boolean(offer || (answer && ("schema" in answer || "structuralTag" in answer))),
      read: (text, final) => withCustomCalls(readReply(text, final, syntax, thought), offer),
    };
  }

  /** Whether the model has markers for a thought. The first call reads its chat template. */
  async canThink(): Promise<boolean> {
    return (await this.#dialect(false)).layout.thought !== undefined;
  }

  /** The calls as this model would write them. */
  async writeCalls(calls: readonly WrittenCall[]): Promise<string> {
    return (await (await this.#dialect(true)).callStyle()).write(calls);
  }

  async #examples(input: string, { constraint, grammar }: AnswerForm, settings: Settings): Promise<Shown[]> {
    const writer = answerWriter(constraint, grammar, settings);
    const picked = await this.pools.of(settings.prompt.examples).pick(input, writer, settings.prompt);
    const showsAbsence =
      picked.length === 0 && hasQuotes(constraint) && settings.prompt.instructions === true;
    return showsAbsence ? exampleOfAbsence(constraint.schema, writer, settings.compile.strict) : picked;
  }

  /** `media` is the place of an image or a sound in the messages. */
  async #dialect(hasTools: boolean, media?: string): Promise<Dialect> {
    const { manifest } = this.#bundle;
    const hostTemplate = this.#hostTemplate;
    const named = this.#templates?.templates ?? {};
    const source = (hasTools ? named.tool_use : undefined) ?? named.default ?? Object.values(named)[0];
    if (hostTemplate && (source === undefined || media || hostTemplate.customised))
      return hostDialect(this.#bundle, hostTemplate);
    if (media)
      throw invalidRequest(
        media,
        "This engine reads only text. Send images and sounds to a web-llm model that takes them.",
      );
    if (source === undefined) {
      throw new WebConstrainError(
        "no-chat-template",
        `The bundle for "${manifest.model}" has no chat template. Package the model again, with --chat-template FILE if it has none of its own.`,
      );
    }
    if (!this.#dialects.has(source)) {
      const loading = templateDialect(this.#bundle, source, this.#templates?.special_tokens ?? {});
      this.#dialects.set(source, loading);
      loading.catch(() => this.#dialects.delete(source));
    }
    return this.#dialects.get(source) as Promise<Dialect>;
  }

  /** Free text needs one only if its thought has a limit, or the model must pass markers on its way to the answer. */
  #needsGrammar({ answer, calls, wrapper, thought }: ReplyParts): boolean {
    const { controlTokens, stopTokenIds } = this.#bundle;
    const endsOnStop = thought && stopTokenIds.some((id) => controlTokens.get(id) === closerOf(thought.end));
    const isLimited = thought && thought.maxTokens < Infinity;
    return Boolean(answer || calls || wrapper.lead || endsOnStop || isLimited || this.#alwaysCompiles);
  }
}

function refuseClashes(request: ChatRequest, answer?: AnswerConstraint, offer?: Offer): void {
  if (request.ignore_eos && (answer || offer)) {
    throw invalidRequest("/ignore_eos", "A constrained answer ends with a stop token. Remove ignore_eos.");
  }
  if (offer && answer && !("schema" in answer)) {
    const message =
      'Beside tools, only a JSON schema can constrain the answer. Use one, or set tool_choice: "none".';
    throw invalidRequest("/response_format", message);
  }
}

function withCustomCalls(reading: Reading, offer?: Offer): Reading {
  for (const call of reading.calls)
    if (offer?.tools.find(({ name }) => name === call.name)?.input) call.isCustom = true;
  return reading;
}

function kindOf(answer?: AnswerConstraint, offer?: Offer): AnswerKind {
  if (!answer) return offer ? "calls" : "prose";
  return "schema" in answer ? "json" : "labels" in answer ? "labels" : "other";
}

function ending(prompt: Prompt, text: string): Prompt {
  return "pieces" in prompt
    ? { pieces: [...prompt.pieces, { text, literal: false }] }
    : { ...prompt, replyStart: text };
}

function maxTokensOf(request: ChatRequest): number | undefined {
  const field = maxTokensField(request);
  const value = request[field];
  if (value == null) return undefined;
  if (typeof value === "number" && value >= 1) return Math.floor(value);
  throw invalidRequest(`/${field}`, `${field} must be at least 1, but is ${shown(value)}.`);
}

function stopsOf({ stop }: ChatRequest): readonly string[] {
  const stops = [stop ?? []].flat();
  if (stops.every((each) => typeof each === "string")) return stops;
  throw invalidRequest("/stop", "stop must be a text, or a list of texts.");
}
