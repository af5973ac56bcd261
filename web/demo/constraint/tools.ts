/** What the page asks of a list of tools: exactly one call, as the bundle's model writes it. */

import type { WrittenCall } from "../../src/chat/calls/format.ts";
import { type Offer, offeredTools, type Tool } from "../../src/chat/offer.ts";
import { DEFAULTS, withOptions } from "../../src/chat/options.ts";
import type { ToolDefinition } from "../../src/chat/request.ts";
import type { Turn } from "../../src/chat/turn.ts";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import { type Bundle, type CompileOptions, check, type Finding } from "../../src/index.ts";

export const ONE_CALL = { tool_choice: "required", parallel_tool_calls: false } as const;

/** With this, a bundle that has no chat template writes calls in its family's format, as it would on web-llm. */
const HOST_TEMPLATE = { defaultSystem: "", hasToolRole: false, replyHeader: "", stopStrings: [] };

const builders = new WeakMap<Bundle, TurnBuilder>();

function builderOf(bundle: Bundle): TurnBuilder {
  const builder = builders.get(bundle) ?? new TurnBuilder(bundle, { hostTemplate: HOST_TEMPLATE });
  builders.set(bundle, builder);
  return builder;
}

function requestFor(tools: ToolDefinition[]) {
  return { messages: [{ role: "user", content: "Call a tool." }] as const, tools, ...ONE_CALL };
}

/** Throws if the list itself is at fault. */
export function checkedTools(tools: ToolDefinition[]): Tool[] {
  return (offeredTools(requestFor(tools)) as Offer).tools;
}

/** All of them, with no bundle, and with paths into a request. */
export function toolFindings(tools: ToolDefinition[], options: CompileOptions): Finding[] {
  return checkedTools(tools).flatMap(({ parameters, path }) => {
    const { findings } = check({ schema: parameters }, options);
    return findings.map((finding) => ({ ...finding, path: path + finding.path }));
  });
}

export function planCall(bundle: Bundle, tools: ToolDefinition[], options: CompileOptions): Promise<Turn> {
  return builderOf(bundle).build(requestFor(tools), withOptions(DEFAULTS, options));
}

export function writeCall(bundle: Bundle, call: WrittenCall): Promise<string> {
  return builderOf(bundle).writeCalls([call]);
}
