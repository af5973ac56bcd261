/** Reads the editor's text, which may be whatever an app holds, as the constraint that its author meant. */

import { escapeRegex } from "../../src/chat/calls/format.ts";
import type { ToolDefinition } from "../../src/chat/request.ts";
import type { Constraint } from "../../src/index.ts";
import { placeOf } from "../format.ts";
import { JsonTree, parsed, syntaxErrorIn } from "../json-tree.ts";
import { type Fix, type Settings, takesJson } from "../workspace/work.ts";
import { readCode, type Unreadable } from "./code.ts";
import { readPattern } from "./pattern.ts";
import { constraintsIn, exactTool, type Found } from "./wrappers.ts";

/** What a request to a model carries. */
export type Demand = { constraint: Constraint } | { tools: ToolDefinition[] };

export interface Remark {
  level: "error" | "warning" | "note";
  message: string;
  fix?: Fix;
  /** Of its cause in the editor's text. */
  offset?: number;
}

export interface Paste {
  /** Undefined if the text holds no constraint; a remark then says why. */
  demand?: Demand;
  remarks: Remark[];
  /** Turns a path of the library's into a pointer into the editor's text, where that is JSON. */
  pathInSource?: (path: string) => string;
  /** Where a pattern starts in the editor's text; -1 if escapes spell it there. */
  offset?: number;
}

export type Pasted = Pick<Settings, "kind" | "source" | "ignoreCase" | "dotAll"> & { prompt?: string };

/** How a text for each tab starts, or a line of it. */
const SIGNS = [
  ["EBNF", "ebnf", /^\s*[\w-]+\s*::=/m],
  ["Lark", "lark", /^(?:\??start\s*: |%(?:import|ignore) )/m],
  ["Regex", "regex", /^\s*(?:const \w+ = )?\/[^/*].*\/[a-z]*;?\s*$/],
  ["JSON Schema or Tools", "schema", /^\s*(?:\[\s*)?\{\s*"[^"]*"\s*:.*[}\]]\s*$/s],
] as const;
const NOUNS = {
  json: "JSON mode",
  ebnf: "grammar",
  lark: "grammar",
  structuralTag: "structural tag",
  tool: "tools",
};
const NOTHING = "This constrains nothing: it has no tools, schema, pattern or grammar. Paste one of those.";
const NOT_JSON = "JSON has double quotes, no comments and no last comma.";
const TO_JSON =
  " Paste JSON.stringify(z.toJSONSchema(schema)) for zod, or json.dumps(Model.model_json_schema()) for pydantic.";

export function readPaste(pasted: Pasted): Paste {
  const { kind } = pasted;
  // A space in its place keeps every offset.
  const source = pasted.source.replace(/^\ufeff/, " ");
  if (!source.trim() && kind !== "regex")
    return refusal("The editor is empty. Paste a constraint, or choose a preset.");
  const value = parsed(source);
  const all = constraintsIn(value, kind === "tools");
  if (takesJson(kind) ? value !== undefined : all.some(({ form }) => form === kind))
    return readJson(all, new JsonTree(source), pasted);

  const [tab, seems] = SIGNS.find(([, , sign]) => sign.test(source)) ?? [];
  const isAstray = seems && seems !== kind && (seems !== "schema" || value !== undefined);
  const message = `This seems to belong under ${tab}. Paste it there.`;
  if (kind === "regex") {
    const paste = readPattern(pasted);
    if (isAstray) paste.remarks.push({ level: "warning", message: `${message} Here it is a pattern.` });
    return paste;
  }
  // A grammar may also be a string inside code, and the library itself tells EBNF from Lark.
  if (isAstray && (takesJson(kind) ? !/^\s*(?:[{[]|\w[\w ]*= *[{[])/.test(source) : seems === "schema"))
    return refusal(message);
  if (takesJson(kind)) return notJson(source);
  return { demand: { constraint: kind === "lark" ? { lark: source } : { ebnf: source } }, remarks: [] };
}

function refusal(message: string, offset?: number, fix?: Fix): Paste {
  return { remarks: [{ level: "error", message, offset, fix }] };
}

/** Of a request with both tools and another constraint, the tab decides. */
function readJson(all: Found[], tree: JsonTree, { kind, prompt }: Pasted): Paste {
  const ofForm = (forms: RegExp) => all.filter(({ form }) => forms.test(form));
  const [tools, others] = [ofForm(/tool/), ofForm(/^(?!tool|json)/)];
  const [found, second] = kind === "tools" && tools[0] ? tools : [...others, ...ofForm(/json/), ...tools];
  if (!found) return refusal(NOTHING);
  const { form } = found;
  if (others.includes(second))
    return refusal(`This has two constraints, at ${found.pointer} and ${second.pointer}. Remove one.`);

  const pointer = form === "tool" ? found.pointer.replace(/\/\d+(?:\/.*)?$/, "") : found.pointer;
  const { messages, tool_choice } = Object(parsed(tree.source));
  const asked = [messages].flat().findLast((each) => each?.role === "user")?.content;
  const fix = { label: "Use its message as the prompt", change: { prompt: asked } };
  const unused = form === "tool" && tool_choice ? " Here, one call of any of them is asked for." : "";
  const message = `Using the ${Object(NOUNS)[form] ?? form}${pointer && ` at ${pointer}`}.${unused}`;
  const note = {
    level: "note",
    message,
    ...(typeof asked === "string" && asked !== prompt && { fix }),
  } as const;
  const remarks = pointer || (form === "schema" ? kind !== form : kind === "schema") ? [note] : [];
  if (form !== "tool") {
    const pathInSource = (path: string) => pointer + path.replace(/^(?=\d+:\d+$)/, ":");
    return { demand: { constraint: constraintOf(found, tree) }, remarks, pathInSource };
  }
  const pathInSource = (path: string) =>
    path.replace(/^\/tools(?:\/(\d+))?/, (_, i) => tools[i]?.pointer ?? pointer);
  return { demand: { tools: tools.map((tool) => exactTool(tool, tree)) }, remarks, pathInSource };
}

function constraintOf({ form, pointer, value }: Found, tree: JsonTree): Constraint {
  if (form === "json") return { schema: '{"type": "object"}' };
  if (form === "choice") return { regex: [value].flat().map(String).map(escapeRegex).join("|") };
  return { [form as "schema"]: typeof value === "string" ? value : tree.text(pointer) };
}

/** Offers the text as JSON only where it is code that spells out an object or a list. */
function notJson(source: string): Paste {
  const notValid = (offset: number, more: string, fix?: Fix) =>
    refusal(`This is not JSON, from ${placeOf(source, offset)}. ${more}`.trim(), offset, fix);
  try {
    const json = readCode(source, (code, node) => {
      const text = code.json(node);
      return /^[{[]/.test(text) ? text : code.refuse(node, "is neither an object nor a list");
    });
    return notValid(syntaxErrorIn(source), NOT_JSON, { label: "Convert to JSON", change: { source: json } });
  } catch (error) {
    const { message, offset } = error as Unreadable;
    if (/^\s*[{[][\s{[]*"/.test(source)) return notValid(syntaxErrorIn(source), message);
    const reason = (message || "its syntax is wrong.") + (/\bz\.|\bclass /.test(source) ? TO_JSON : "");
    return refusal(
      `This is not JSON. As JavaScript or Python, it fails at ${placeOf(source, offset)}: ${reason}`,
      offset,
    );
  }
}
