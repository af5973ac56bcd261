/** Plans a request that offers tools: its grammar, and how to read what comes back. */

import { type ErrorCode, WebConstrainError } from "../../../errors.ts";
import { resolveOptions } from "../../../grammar/front-ends/options.ts";
import { check } from "../../../index.ts";
import type { Binding } from "../binding.ts";
import { type PlainConstraint, toPlain } from "../constraint.ts";
import { invalidRequest } from "../errors.ts";
import type { Plan } from "../generation.ts";
import type { Settings } from "../options.ts";
import type { ReadAnswer } from "../reply.ts";
import type { ChatRequest } from "../types.ts";
import { toolFormatOf } from "./formats.ts";
import { replyTag } from "./grammar.ts";
import type { Offer } from "./offer.ts";
import { readReply } from "./read.ts";

/** `answer` constrains a reply that calls nothing. */
export function planTools(
  offer: Offer,
  answer: PlainConstraint | undefined,
  binding: Binding,
  request: ChatRequest,
  settings: Settings,
): { plan: Plan; read: ReadAnswer } {
  const format = toolFormatOf(binding.bundle);
  let answerSchema: unknown;
  if (answer && !offer.required) {
    if (!("schema" in answer)) {
      throw invalidRequest(
        "/response_format",
        'Beside tools, only a JSON schema can constrain the answer. Use one, or set tool_choice: "none".',
      );
    }
    // Compiled alone first, so that an error points into the schema.
    binding.grammar(answer, settings);
    answerSchema = JSON.parse(answer.schema.trim());
  }

  const tagOf = (some: Offer) => toPlain({ structuralTag: replyTag(some, format, answerSchema) });
  let plan: Plan;
  try {
    plan = binding.plan(tagOf(offer), request, settings);
  } catch (error) {
    throw faultyTool(offer, settings) ?? error;
  }
  plan.findings = plan.findings.map((finding) => ({ ...finding, path: requestPath(offer, finding.path) }));
  if (answerSchema === undefined) {
    // Prose ends where it would without tools. No stop string can cut a call.
    if (!offer.required) plan.stop = [...plan.stop, ...binding.model.template.stopStrings.filter(Boolean)];
    return { plan, read: (reply, final) => readReply(format, reply, final) };
  }

  // A JSON answer can begin just like a call, and only the whole of it tells the two apart.
  const calls = binding.grammar(tagOf({ ...offer, required: true }), settings);
  const read: ReadAnswer = (reply, final) => {
    if (final && calls.matches(reply)) return readReply(format, reply, true);
    const undecided =
      !final && format.triggers.some((text) => text.startsWith(reply) || reply.startsWith(text));
    return { content: undecided ? "" : reply, calls: [], freeText: false };
  };
  return { plan, read };
}

/** The caller never saw the structural tag, so a path into it becomes one into a tool or the answer's schema. */
function requestPath({ tools }: Offer, path: string): string {
  const inTag = /^.*?(?:\/tags\/(\d+)\/content)?\/json_schema/;
  return path.replace(inTag, (_start, index) => tools[index]?.path ?? "");
}

/** Checks each tool alone, so that the message too speaks of the caller's schema. */
function faultyTool({ tools }: Offer, settings: Settings): WebConstrainError | undefined {
  for (const { name, parameters, path } of tools) {
    const { findings } = check({ schema: parameters }, resolveOptions(settings));
    const fault = findings.find((finding) => finding.level === "error");
    if (fault)
      return new WebConstrainError(
        fault.code as ErrorCode,
        `Tool "${name}": ${fault.message}`,
        path + fault.path,
      );
  }
  return undefined;
}
