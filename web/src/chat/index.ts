/** A request's prompt, grammar and reader, with no model and no host: for other runtimes, and for tests. */

import { requireBundle } from "../bundle/argument.ts";
import type { Bundle, Finding, Grammar } from "../types.ts";
import { invalidRequest } from "./errors.ts";
import { ignoredField, unreadFields } from "./fields.ts";
import { DEFAULTS, withOptions } from "./options.ts";
import { type CalledFunction, type CalledOf, messageOf, type ReadMessage } from "./reply-message.ts";
import type { AnyTools, ChatRequest, RequestOptions } from "./request.ts";
import { standardRequest } from "./standard-request.ts";
import type { PromptPiece } from "./turn.ts";
import { TurnBuilder } from "./turn-builder.ts";

export type { ReadMessage } from "./reply-message.ts";
export type { ChatRequest, CustomTool, Message, RequestOptions, ToolDefinition } from "./request.ts";
export type { PromptPiece } from "./turn.ts";

export interface Prepared<Called = CalledFunction> {
  /** The text that the model reads. */
  prompt: string;
  /** The same text. Where a piece is `literal`, the app's text spells a token's name: encode it as plain text. */
  pieces: PromptPiece[];
  /** Covers all that the model writes, thoughts included. */
  grammar: Grammar;
  /** The grammar's, and those of the request's fields and tools. */
  findings: readonly Finding[];
  /** Takes what the model wrote, with control tokens by their names and without its stop token. */
  read(text: string): ReadMessage<Called>;
}

const builders = new WeakMap<Bundle, TurnBuilder>();

export async function prepare<const Given extends AnyTools = AnyTools>(
  bundle: Bundle,
  given: ChatRequest & { tools?: Given },
  options?: RequestOptions,
): Promise<Prepared<CalledOf<Given>>> {
  requireBundle(bundle);
  if (Object(given) !== given) throw invalidRequest("", "A request is an object, as in { messages }.");
  const request = standardRequest(given);
  const settings = withOptions(withOptions(DEFAULTS, options), request.extra_body?.webconstrain);
  const builder = builders.get(bundle) ?? new TurnBuilder(bundle, { alwaysCompiles: true });
  builders.set(bundle, builder);
  const turn = await builder.build(request, settings);
  const { pieces } = turn.prompt as { pieces: PromptPiece[] };
  return {
    prompt: pieces.map(({ text }) => text).join(""),
    pieces,
    grammar: turn.grammar as Grammar,
    // The caller's own runtime may act on them.
    findings: [...unreadFields(request, true).map(ignoredField), ...turn.findings],
    read: (text) => messageOf(turn.read(text, true)) as ReadMessage<CalledOf<Given>>,
  };
}
