/** A model whose prompt the host fills in. Its family, as the bundle names it, says how it writes. */

import { WebConstrainError } from "../../errors.ts";
import type { Bundle, Manifest } from "../../types.ts";
import { writeCalls } from "../calls/calls.ts";
import { escapeRegex } from "../calls/format.ts";
import type { HostTemplate } from "../host-template.ts";
import { callsOf, isTextPart, textOf } from "../messages.ts";
import type { Message } from "../request.ts";
import { COMMON_MARKERS, markersOf } from "../thought.ts";
import { TOKEN_BREAK } from "../turn.ts";
import type { Dialect } from "./dialect.ts";
import { WORDINGS, type Wording, withSystemText, withTools } from "./wordings.ts";

/** Some vocabularies have these as ordinary tokens, which only the model's own words may hold. */
const WORDING_TAGS = ["<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"];
/** web-llm would cut it out of a message. */
const WEB_LLM_PLACEHOLDER = "{function_string}";

export function hostDialect({ manifest, controlTokens }: Bundle, template: HostTemplate): Dialect {
  const known = manifest.template?.reasoning;
  const sources = Object.values(manifest.chat_template?.templates ?? {});
  const hinted = sources.some((source) => source.includes("</think>")) ? COMMON_MARKERS : undefined;
  const thought = known ? markersOf(known.begin, known.end) : hinted;
  return {
    layout: { lead: "", trail: "", thought, readsThinkingFlag: false, isHosts: true },
    async callStyle() {
      const { format } = wordingOf(manifest);
      return { format, findings: [], write: (calls) => writeCalls(format, calls) };
    },
    async prompt(conversation) {
      const names = [...controlTokens.values(), ...WORDING_TAGS, WEB_LLM_PLACEHOLDER];
      const tools = withBreaks(conversation.tools, names);
      const messages = conversation.messages.map((message) =>
        withBreaks(withOneText(message), message.role === "assistant" ? [...controlTokens.values()] : names),
      );
      const speaksOfTools = tools.length > 0 || messages.some((message) => callsOf(message).length > 0);
      const written = speaksOfTools
        ? withTools(messages, tools, wordingOf(manifest), template)
        : [...messages];
      const dropsSystem = template.defaultSystem === null && written[0].role === "system";
      return {
        prompt: { messages: dropsSystem ? withSystemText(written, "", template) : written },
        header: template.replyHeader,
      };
    },
  };
}

/** The host's template takes one text in a message. */
function withOneText(message: Message): Message {
  const { content } = message;
  if (!Array.isArray(content)) return message;
  const media = content.filter((part) => !isTextPart(part));
  const text = textOf(content);
  return { ...message, content: media.length > 0 ? [...media, { type: "text", text }] : text } as Message;
}

function withBreaks<Data>(data: Data, names: readonly string[]): Data {
  const pattern = new RegExp(
    `(?=${
      names
        .filter((name) => name.length > 1)
        .map(escapeRegex)
        .join("|") || "[]"
    }).`,
    "gs",
  );
  const broken = (value: unknown): unknown => {
    if (typeof value === "string") return value.replace(pattern, `$&${TOKEN_BREAK}`);
    if (Array.isArray(value)) return value.map(broken);
    if (Object(value) !== value || ArrayBuffer.isView(value)) return value;
    return Object.fromEntries(Object.entries(value as object).map(([key, item]) => [key, broken(item)]));
  };
  return broken(data) as Data;
}

function wordingOf({ model, template }: Manifest): Wording {
  const name = template?.tool_format ?? "json";
  const wording = WORDINGS.get(name);
  if (wording) return wording;
  throw new WebConstrainError(
    "unknown-tool-format",
    `The bundle for "${model}" has the tool format "${name}". ` +
      `Package it with a template that names one of ${[...WORDINGS.keys()].join(", ")}.`,
  );
}
