/** Compiles the grammar of a whole reply, and keeps those that were used last. */

import { WebConstrainError } from "../errors.ts";
import type { DecodingGrammar } from "../matcher/decoding.ts";
import { CompiledGrammar } from "../matcher/grammar.ts";
import type { Bundle, CompileOptions, Grammar } from "../types.ts";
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
import type { CallFormat } from "./calls/format.ts";
import { type AnswerConstraint, hasQuotes } from "./constraint.ts";
import type { Offer } from "./offer.ts";
import { once } from "./once.ts";
import { replyTerm } from "./thought.ts";
import type { Thought } from "./turn.ts";

const KEPT_COUNT = 16;

/** All that a reply's grammar depends on, but for the compile options. */
export interface ReplyParts {
  answer?: AnswerConstraint;
  calls?: { offer: Offer; format: CallFormat };
  wrapper: Wrapper;
  thought?: Thought;
}

interface CompiledReply {
  syntax: AnswerSyntax;
  grammar: DecodingGrammar;
}

export class ReplyGrammars {
  /** Least recently used first. */
  readonly #kept = new Map<string, CompiledReply>();

  constructor(private readonly bundle: Bundle) {}

  get(parts: ReplyParts, options: CompileOptions): CompiledReply {
    // A text seldom comes twice, and its grammar would keep it alive.
    if (hasQuotes(parts.answer)) return this.#compile(parts, options);
    const key = JSON.stringify([
      { ...parts, thought: parts.thought && { ...parts.thought, maxTokens: 0 } },
      options,
    ]);
    const compiled = this.#kept.get(key) ?? this.#compile(parts, options);
    this.#kept.delete(key);
    this.#kept.set(key, compiled);
    if (this.#kept.size > KEPT_COUNT) this.#kept.delete(this.#kept.keys().next().value as string);
    return compiled;
  }

  #compile(parts: ReplyParts, options: CompileOptions): CompiledReply {
    const grammarOf = (syntax: AnswerSyntax, thought?: Thought) =>
      new CompiledGrammar(this.bundle, (context) => replyTerm(context, syntax, thought), options);
    const syntax = syntaxOf(parts, grammarOf);
    try {
      return { syntax, grammar: grammarOf(syntax, parts.thought) };
    } catch (error) {
      throw namingTool(error, parts.calls?.offer);
    }
  }
}

function syntaxOf(
  { answer, calls: offered, wrapper }: ReplyParts,
  grammarOf: (syntax: AnswerSyntax) => Grammar,
): AnswerSyntax {
  const plain = wrapped(answer ? constrained(answer) : PROSE, wrapper);
  if (!offered) return plain;
  if (offered.format.isContent && (wrapper.lead || wrapper.trail))
    return wrapped(
      syntaxOf({ answer, calls: offered, wrapper: { lead: "", trail: "" } }, grammarOf),
      wrapper,
    );
  const calls: Calls = new Calls(
    offered.format,
    offered.offer,
    once(() => grammarOf(onlyCalls(calls))),
  );
  if (offered.offer.required) return onlyCalls(calls);
  return answer ? callsOrJson(calls, plain, wrapper, grammarOf) : proseOrCalls(calls, wrapper);
}

function namingTool(error: unknown, offer?: Offer): unknown {
  if (!(error instanceof WebConstrainError)) return error;
  const tool = offer?.tools.find(({ path }) => `${error.path.replace(":", "/")}/`.startsWith(`${path}/`));
  return tool
    ? new WebConstrainError(error.code, `Tool "${tool.name}": ${error.message}`, error.path)
    : error;
}
