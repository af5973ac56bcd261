/**
 * Our own words for tools, calls and results, written into plain messages. `GENERIC` serves a template that knows no
 * tools. The others are named by bundles that carry no template.
 */

import { writeCalls } from "../calls/calls.ts";
import { type CallFormat, NAME, type WrittenCall } from "../calls/format.ts";
import type { HostTemplate } from "../host-template.ts";
import { callsOf, isTextPart, spacedJson, textOf } from "../messages.ts";
import type { Tool } from "../offer.ts";
import type { Message } from "../request.ts";

export interface Wording {
  format: CallFormat;
  /** Needed where the arguments are not JSON. */
  write?(calls: readonly WrittenCall[]): string;
  /** `definitions` are JSON texts; `example` is a call with placeholders. */
  describe(definitions: string[], example: string): string;
  /** Whether results go in the template's tool role, where it has one. */
  usesToolRole: boolean;
  result(content: string, call: { id: string; name?: string }, inToolRole: boolean): string;
}

function jsonFormat(opener: string, joint: string, rest: Partial<CallFormat> = {}): CallFormat {
  const head = `${NAME}", "arguments": `;
  return {
    openers: [opener],
    head,
    arguments: {},
    tail: "}",
    joint,
    closers: [""],
    ...rest,
  };
}

const START = '{"name": "';

export const GENERIC: Wording = {
  format: jsonFormat(START, `\n${START}`),
  describe: (definitions, example) =>
    `You can call these functions:\n${definitions.join("\n")}\n\nTo call one, reply with only ${example}`,
  usesToolRole: false,
  result: (content, { name }) => `Result of ${name ?? "the function"}: ${content}`,
};

export const HERMES: Wording = {
  format: jsonFormat(`<tool_call>\n${START}`, `\n<tool_call>\n${START}`, { tail: "}\n</tool_call>" }),
  describe: (definitions, example) =>
    `# Tools\n\nYou can call the functions in these XML tags:\n<tools>\n${definitions.join("\n")}\n</tools>\n\n` +
    `Write each call as a JSON object in tool_call tags:\n${example}`,
  usesToolRole: true,
  result: (content) => `<tool_response>\n${content}\n</tool_response>`,
};

const llama3: Wording = {
  format: jsonFormat(START, `; ${START}`, {
    openers: [START, `<|python_tag|>${START}`],
    head: `${NAME}", "parameters": `,
  }),
  describe: (definitions, example) => `Environment: ipython\n\n${GENERIC.describe(definitions, example)}`,
  usesToolRole: true,
  result: (content, call, inToolRole) => (inToolRole ? content : GENERIC.result(content, call, false)),
};

const mistral: Wording = {
  // The SentencePiece models put a space after a control token; the Tekken ones do not.
  format: jsonFormat("", `, ${START}`, {
    openers: [`[TOOL_CALLS][${START}`, `[TOOL_CALLS] [${START}`],
    closers: ["]"],
  }),
  describe: (definitions) => `[AVAILABLE_TOOLS][${definitions.join(", ")}][/AVAILABLE_TOOLS]`,
  usesToolRole: false,
  result: (content, { id }) =>
    `[TOOL_RESULTS]{"content": ${JSON.stringify(content)}, "call_id": ${JSON.stringify(id)}}[/TOOL_RESULTS]`,
};

const mistralArgs: Wording = {
  ...mistral,
  format: jsonFormat("[TOOL_CALLS]", "[TOOL_CALLS]", { head: `${NAME}[ARGS]`, tail: "" }),
  result: (content) => `[TOOL_RESULTS]${content}[/TOOL_RESULTS]`,
};

export const WORDINGS: ReadonlyMap<string, Wording> = new Map(
  Object.entries({ json: GENERIC, hermes: HERMES, llama3, mistral, "mistral-args": mistralArgs }),
);

type Slots = Pick<HostTemplate, "defaultSystem" | "hasToolRole">;

export function withTools(
  messages: readonly Message[],
  tools: readonly Tool[],
  wording: Wording,
  template: Slots,
): Message[] {
  const written = writeHistory(messages, wording, template);
  if (tools.length === 0) return written;
  return withSystemText(written, wording.describe(tools.map(definitionOf), exampleOf(wording)), template);
}

export const writtenIn = ({ format, write }: Wording, calls: readonly WrittenCall[]) =>
  write ? write(calls) : writeCalls(format, calls);

/** For a syntax in which the arguments cannot be one placeholder. */
export const EXAMPLE_CALL = { name: "function_name", arguments: '{"parameter": "value"}' };

export const exampleOf = (wording: Wording) =>
  writtenIn(wording, [
    wording.write ? EXAMPLE_CALL : { name: "<function name>", arguments: "<arguments object>" },
  ]);

export function definitionOf({ name, description, parameters }: Tool): string {
  const start = JSON.stringify({ type: "function", function: { name, description } }).slice(0, -2);
  return spacedJson(`${start},"parameters":${parameters}}}`);
}

/** Adds to the system message, or to the first user message if the template has no place for one. */
export function withSystemText(messages: readonly Message[], text: string, template: Slots): Message[] {
  const hasSystem = messages[0].role === "system" || messages[0].role === "developer";
  const rest = messages.slice(Number(hasSystem));
  const role = template.defaultSystem === null ? "user" : "system";
  const lead = paragraphs(hasSystem ? textOf(messages[0].content) : template.defaultSystem, text);
  if (role === "system") return [{ role, content: lead }, ...rest];
  const first = rest.findIndex((message) => message.role === "user");
  return first < 0
    ? [{ role, content: lead }, ...rest]
    : rest.map((message, index) => (index === first ? withLead(message, lead) : message));
}

function writeHistory(messages: readonly Message[], wording: Wording, template: Slots): Message[] {
  const inToolRole = wording.usesToolRole && template.hasToolRole;
  const resultRole = inToolRole ? "tool" : "user";
  const names = new Map<string, string>();
  const written: Message[] = [];
  messages.forEach((message, index) => {
    const calls = callsOf(message);
    // Templates expect turns to alternate, so results share one with each other and with the user's next words.
    const followsResult = messages[index - 1]?.role === "tool";
    if (calls.length > 0) {
      for (const { id, function: call } of calls) names.set(id, call.name);
      const texts = [
        textOf(message.content),
        writtenIn(
          wording,
          calls.map((call) => call.function),
        ),
      ];
      written.push({
        role: "assistant",
        content: texts.filter(Boolean).join("\n"),
      });
    } else if (message.role === "tool") {
      const call = { id: message.tool_call_id, name: names.get(message.tool_call_id) };
      const result = wording.result(textOf(message.content), call, inToolRole);
      const earlier = followsResult ? `${written.pop()?.content}\n` : "";
      written.push({ role: resultRole, content: earlier + result, tool_call_id: call.id } as Message);
    } else if (followsResult && message.role === resultRole) {
      written.push(withLead(message, written.pop()?.content as string));
    } else written.push(message);
  });
  return written;
}

function withLead(message: Message, lead: string): Message {
  const { content } = message;
  if (!Array.isArray(content)) return { ...message, content: paragraphs(lead, content as string) };
  // web-llm allows one text part in a message.
  const text = paragraphs(lead, ...content.filter(isTextPart).map((part) => part.text));
  return { ...message, content: [...content.filter((part) => !isTextPart(part)), { type: "text", text }] };
}

export function paragraphs(...texts: (string | null | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}
