/** Turns requests into turns, for one model. */

import { WebConstrainError } from "../errors.ts";
import { resolveOptions } from "../grammar/front-ends/options.ts";
import { CompiledGrammar } from "../matcher/grammar.ts";
import type { Bundle, ChatTemplates, Grammar } from "../types.ts";
import {
  type AnswerSyntax,
  callsOrJson,
  constrained,
  onlyCalls,
  PROSE,
  proseOrCalls,
  type Wrapper,
  wrapped,
} from "./answers.ts";
import { Calls } from "./calls/calls.ts";
import type { CallFormat, WrittenCall } from "./calls/format.ts";
import { constraintOf, type PlainConstraint } from "./constraint.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { hostDialect } from "./dialects/host-dialect.ts";
import { invalidRequest } from "./errors.ts";
import type { HostTemplate } from "./host-template.ts";
import { withInstructions } from "./instructions/index.ts";
import { checkedMessages, mediaPath } from "./messages.ts";
import { type Offer, offeredTools } from "./offer.ts";
import type { Settings } from "./options.ts";
import type { ChatRequest } from "./request.ts";
import { closerOf, type PlannedThought, planThought, readReply, replyTerm } from "./thought.ts";
import type { Turn } from "./turn.ts";

const CACHED_GRAMMARS = 16;

export interface PlannerOptions {
  /** Stands in for a manifest with no `chat_template`. */
  templates?: ChatTemplates | null;
  /** The host can fill in a template of its own, which serves where a Jinja template cannot. */
  hostTemplate?: HostTemplate;
  /** A reply that nothing constrains gets a grammar too. */
  alwaysCompiles?: boolean;
}

/** All that a reply's grammar depends on, but for the compile options. */
interface Shape {
  answer?: PlainConstraint;
  calls?: { offer: Offer; format: CallFormat };
  wrapper: Wrapper;
  thought?: PlannedThought;
}

interface Compiled {
  syntax: AnswerSyntax;
  grammar: Grammar;
}

/** The request has no constraint, no tools and no earlier calls. */
export function isPlain(request: ChatRequest): boolean {
  const { tools, messages } = request;
  const recallsTools = Array.isArray(messages) && messages.some((message) => message?.tool_calls?.length);
  return !constraintOf(request) && !offeredTools(request) && !tools?.length && !recallsTools;
}

export class Planner {
  readonly #bundle: Bundle;
  readonly #options: PlannerOptions;
  /** By the template's source. */
  readonly #dialects = new Map<string, Promise<Dialect>>();
  /** Least recently used first. */
  readonly #compiled = new Map<string, Compiled>();

  constructor(bundle: Bundle, options: PlannerOptions = {}) {
    this.#bundle = bundle;
    this.#options = { ...options, templates: bundle.manifest.chat_template ?? options.templates };
  }

  async plan(request: ChatRequest, settings: Settings): Promise<Turn> {
    const given = checkedMessages(request.messages);
    const offer = offeredTools(request);
    const constraint = constraintOf(request);
    const answer = offer?.required ? undefined : constraint;
    if (request.ignore_eos && (answer || offer)) {
      throw invalidRequest("/ignore_eos", "A constrained answer ends with a stop token. Remove ignore_eos.");
    }
    if (offer && answer && !("schema" in answer)) {
      const message =
        'Beside tools, only a JSON schema can constrain the answer. Use one, or set tool_choice: "none".';
      throw invalidRequest("/response_format", message);
    }
    const kind = kindOf(answer, offer);
    const { reasoning } = settings;
    const enableThinking =
      request.extra_body?.enable_thinking ?? (kind === "labels" ? false : reasoning ? true : undefined);

    const dialect = await this.#dialect(offer !== undefined, mediaPath(given));
    const style = offer && (await dialect.callStyle());
    const form = answer && {
      constraint: answer,
      grammar: () => this.#compile({ answer, wrapper: { lead: "", trail: "" } }, settings).grammar,
      besideTools: Boolean(request.tools?.length),
    };
    const { messages, hasInstructions } = withInstructions(given, form, settings);
    const { prompt, header } = await dialect.prompt({ messages, tools: offer?.listed ?? [], enableThinking });
    const { lead, trail, thought: markers } = dialect.layout;
    const thought = planThought({ markers, header, reasoning, enableThinking, answer: kind });
    const wrapper = { lead: header.endsWith(lead) ? "" : lead, trail };
    const shape = { answer, calls: offer && style && { offer, format: style.format }, wrapper, thought };
    const { syntax, grammar } = this.#needsGrammar(shape)
      ? this.#compile(shape, settings)
      : { syntax: wrapped(PROSE, wrapper), grammar: undefined };
    // Prose ends where it would without tools. No stop string can cut a call.
    const stopStrings =
      offer && !offer.required && !answer ? (this.#options.hostTemplate?.stopStrings ?? []) : [];
    return {
      prompt,
      grammar,
      findings: [...(offer?.findings ?? []), ...(style?.findings ?? []), ...(grammar?.findings ?? [])],
      thought,
      stop: [stopsOf(request), stopStrings].flat().filter(Boolean),
      answersInJson: answer !== undefined && "schema" in answer,
      hasInstructions,
      read: (text, final) => readReply(text, final, syntax, thought),
    };
  }

  /** The calls as this model would write them. */
  async writeCalls(calls: readonly WrittenCall[]): Promise<string> {
    return (await (await this.#dialect(true)).callStyle()).write(calls);
  }

  /** `media` is the place of an image or a sound in the messages. */
  async #dialect(hasTools: boolean, media?: string): Promise<Dialect> {
    const { manifest } = this.#bundle;
    const { templates: own, hostTemplate } = this.#options;
    const named = own?.templates ?? {};
    const source = (hasTools ? named.tool_use : undefined) ?? named.default ?? Object.values(named)[0];
    if (hostTemplate && (source === undefined || media || hostTemplate.customised))
      return hostDialect(manifest, hostTemplate);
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
      const loading = import("./dialects/template-dialect.ts").then(({ templateDialect }) =>
        templateDialect(this.#bundle, source, own?.special_tokens ?? {}),
      );
      this.#dialects.set(source, loading);
      loading.catch(() => this.#dialects.delete(source));
    }
    return this.#dialects.get(source) as Promise<Dialect>;
  }

  /** Free text needs one only if its thought has a limit, or the model must pass markers on its way to the answer. */
  #needsGrammar({ answer, calls, wrapper, thought }: Shape): boolean {
    const { controlTokens, stopTokenIds } = this.#bundle;
    const endsOnStop = thought && stopTokenIds.some((id) => controlTokens.get(id) === closerOf(thought.end));
    const isLimited = thought && thought.maxTokens < Infinity;
    return Boolean(
      answer || calls || wrapper.lead || endsOnStop || isLimited || this.#options.alwaysCompiles,
    );
  }

  #compile(shape: Shape, settings: Settings): Compiled {
    const options = resolveOptions(settings);
    const key = JSON.stringify([
      { ...shape, thought: shape.thought && { ...shape.thought, maxTokens: 0 } },
      options,
    ]);
    let compiled = this.#compiled.get(key);
    if (!compiled) {
      const grammarOf = (syntax: AnswerSyntax, thought?: PlannedThought) =>
        new CompiledGrammar(this.#bundle, (context) => replyTerm(context, syntax, thought), options);
      const syntax = syntaxOf(shape, grammarOf);
      try {
        compiled = { syntax, grammar: grammarOf(syntax, shape.thought) };
      } catch (error) {
        throw namingTool(error, shape.calls?.offer);
      }
    }
    this.#compiled.delete(key);
    this.#compiled.set(key, compiled);
    if (this.#compiled.size > CACHED_GRAMMARS)
      this.#compiled.delete(this.#compiled.keys().next().value as string);
    return compiled;
  }
}

function kindOf(answer: PlainConstraint | undefined, offer: Offer | undefined) {
  if (!answer) return offer ? "calls" : "prose";
  return "schema" in answer ? "json" : "labels" in answer ? "labels" : "other";
}

function syntaxOf(
  { answer, calls: offered, wrapper }: Shape,
  grammarOf: (syntax: AnswerSyntax) => Grammar,
): AnswerSyntax {
  const plain = wrapped(answer ? constrained(answer) : PROSE, wrapper);
  if (!offered) return plain;
  const calls = new Calls(offered.format, offered.offer);
  if (offered.offer.required) return onlyCalls(calls);
  return answer ? callsOrJson(calls, plain, grammarOf) : proseOrCalls(calls, wrapper);
}

function namingTool(error: unknown, offer?: Offer): unknown {
  if (!(error instanceof WebConstrainError)) return error;
  const tool = offer?.tools.find(({ path }) => `${error.path}/`.startsWith(`${path}/`));
  return tool
    ? new WebConstrainError(error.code, `Tool "${tool.name}": ${error.message}`, error.path)
    : error;
}

function stopsOf({ stop }: ChatRequest): readonly string[] {
  const stops = [stop ?? []].flat();
  if (stops.every((each) => typeof each === "string")) return stops;
  throw invalidRequest("/stop", "stop must be a text, or a list of texts.");
}
