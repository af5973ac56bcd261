import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { HostTemplate } from "../../src/chat/host-template.ts";
import { renderTemplate } from "../../src/chat/jinja/index.ts";
import { DEFAULTS, withOptions } from "../../src/chat/options.ts";
import type { ToolDefinition } from "../../src/chat/request.ts";
import type { Turn } from "../../src/chat/turn.ts";
import { TurnBuilder } from "../../src/chat/turn-builder.ts";
import type { Grammar } from "../../src/types.ts";
import { BYTES, bundleFiles, decoded, type VocabularySpec } from "../support/bundles.ts";

function templatesIn(folder: string): Record<string, string> {
  const files = existsSync(folder) ? readdirSync(folder).sort() : [];
  return Object.fromEntries(
    files.map((file) => [file.replace(".jinja", ""), readFileSync(`${folder}/${file}`, "utf8")]),
  );
}

/** Families that no model has, written to test derivation. */
export const OWN = templatesIn(fileURLToPath(new URL("templates", import.meta.url)));
/** Real templates, if CORPUS names their folder. */
export const CORPUS = templatesIn(`${process.env.CORPUS}/chat-templates`);
export const TEMPLATES = { ...OWN, ...CORPUS };

export const SPECIAL_TOKENS = { bos_token: "<s>", eos_token: "</s>" };
export const USER = { role: "user", content: "Hi" } as const;
const CONTROL = /<\/?s>|<[|｜][^<>\s'+]+>|<\w+\|>|<\w+_of_turn>|\[\/?[A-Z_]+\]/g;

/** Bytes, and the template's markers as tokens: control tokens if they look it. The end of an answer stops. */
export function bundleFor(source: string, { stops = [] as string[], tokens = [] as string[] } = {}) {
  const messages = [USER, { role: "assistant", content: "@" }];
  const end = renderTemplate(source, { ...SPECIAL_TOKENS, messages })
    .split("@")
    .at(-1)
    ?.match(CONTROL)
    ?.at(-1);
  const allStops = [
    ...new Set([end ?? "</s>", ...stops, ...(source.match(/<\|(?:call|end)\|>(?=\n'|' }})/g) ?? [])]),
  ];
  const controls = [...new Set([...allStops, "<s>", "</s>", ...(source.match(CONTROL) ?? [])])];
  const words = new Set(
    [...(source.match(/<\/?\w+>/g) ?? []), ...tokens].filter((word) => !controls.includes(word)),
  );
  return withTemplate(source, { tokens: [...BYTES, ...words], controls, stops: allStops });
}

export function withTemplate(
  source: string | Record<string, string>,
  vocabulary: VocabularySpec = { tokens: BYTES },
) {
  const templates = typeof source === "string" ? { default: source } : source;
  const { manifest, content } = bundleFiles(vocabulary);
  return decoded({ ...manifest, chat_template: { templates, special_tokens: SPECIAL_TOKENS } }, content);
}

/** Small templates, each with one feature of a real one, and a request on which that shows. */
export const ODD = readFileSync(new URL("odd-templates.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export const oddBundle = ({ template, stop, control }, tokens: string[] = []) =>
  withTemplate(template, { tokens: [...BYTES, ...tokens], controls: [stop, ...control] });

export const tool = (name: string, parameters?: object | string): ToolDefinition => ({
  type: "function",
  function: { name, description: `Does ${name}.`, parameters: parameters as object },
});

export const objectOf = (properties: object, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});

export async function turnOf(builder: TurnBuilder, request: object, options = {}) {
  const turn = await builder.build(
    { messages: [USER], ...request },
    withOptions(DEFAULTS, { instructions: false, ...options }),
  );
  const text = "pieces" in turn.prompt ? turn.prompt.pieces.map((piece) => piece.text).join("") : "";
  // What the model writes first if its prompt opens a thought.
  const opening = turn.thought?.begin === "" ? turn.thought.end : "";
  return { ...turn, grammar: turn.grammar as Grammar, text, opening };
}

export const builderFor = (source: string) => new TurnBuilder(bundleFor(source));

/** Throws unless each start of the reply reads as a start of the whole. */
export function readGrowing({ read }: Pick<Turn, "read">, reply: string) {
  const whole = read(reply, true);
  let before = read("", false);
  for (let end = 1; end <= reply.length + 1; end++) {
    const now = end > reply.length ? whole : read(reply.slice(0, end), false);
    const grows =
      now.content.startsWith(before.content) &&
      (now.reasoning ?? "").startsWith(before.reasoning ?? "") &&
      before.calls.every(
        (call, at) => now.calls[at]?.name === call.name && now.calls[at].arguments.startsWith(call.arguments),
      );
    if (!grows)
      throw new Error(
        `At ${end} of ${JSON.stringify(reply)}, ${JSON.stringify(before)} became ${JSON.stringify(now)}`,
      );
    before = now;
  }
  return whole;
}

export const valuesOf = (calls: { name: string; arguments: string }[]) =>
  calls.map((call) => [call.name, JSON.parse(call.arguments)]);

export const HOST_TEMPLATE: HostTemplate = {
  defaultSystem: "",
  hasToolRole: false,
  replyHeader: "",
  stopStrings: ["<|stop|>"],
};

/** For a bundle with no chat template, on a host that has one. */
export function hostBuilder(tool_format: string, tokens: string[] = [], hostTemplate = HOST_TEMPLATE) {
  const { manifest, content } = bundleFiles({
    tokens: [...BYTES, ...tokens],
    controls: ["<eos>", "[TOOL_CALLS]", "<|python_tag|>"],
  });
  const template = { name: "toy", family: "toy", tool_format, reasoning: null };
  return new TurnBuilder(decoded({ ...manifest, template }, content), { hostTemplate });
}
