/** Reads the editor's text, which may be whatever an app holds, as the constraint that its author meant. */

import { escapeRegex } from "../../src/chat/calls/format.ts";
import type { ToolDefinition } from "../../src/chat/request.ts";
import { wrappedField } from "../../src/grammar/front-ends/json-schema/wrappers.ts";
import type { Constraint } from "../../src/index.ts";
import { placeOf } from "../format.ts";
import { isObject, JsonTree, parsed, syntaxErrorIn } from "../json-tree.ts";
import type { Fix, Settings } from "../workspace/work.ts";
import { readCode, type Unreadable } from "./code.ts";
import { readPattern } from "./pattern.ts";
import { constraintsIn, type Found, toolsIn } from "./wrappers.ts";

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

const TABS = { schema: "JSON Schema or Tools", regex: "Regex", ebnf: "EBNF" };
const NOUNS = {
  schema: "schema",
  json: "JSON mode",
  ebnf: "grammar",
  regex: "pattern",
  choice: "choices",
  structuralTag: "structural tag",
  tool: "tools",
};
const REQUEST_KEY = /^(?:messages|contents|response_format|tools|generation_?config|jsonrpc)$/i;
const TO_JSON =
  "For zod, paste JSON.stringify(z.toJSONSchema(schema)). For pydantic, paste json.dumps(Model.model_json_schema()).";

export function readPaste(pasted: Pasted): Paste {
  const { kind } = pasted;
  // A space in its place keeps every offset.
  const source = pasted.source.replace(/^\ufeff/, " ");
  if (!source.trim() && kind !== "regex")
    return refusal("The editor is empty. Paste a constraint, or choose a preset.");
  const value = parsed(source);
  const takesJson = kind === "schema" || kind === "tools";
  const isJson = isObject(value) && Object.keys(value).length > 0;
  if (takesJson ? value !== undefined : isJson && constraintsIn(value).some(({ form }) => form === kind))
    return readJson(source, value, pasted);
  const seems = isJson
    ? "schema"
    : /^\s*[\w-]+\s*::=/m.test(source)
      ? "ebnf"
      : /^\s*\/[^/*].*\/[a-z]*;?\s*$/.test(source) && "regex";
  const astray = seems && seems !== kind && `This seems to belong under ${TABS[seems]}. Paste it there.`;
  if (kind === "regex") {
    const paste = readPattern(pasted);
    if (astray) paste.remarks.push({ level: "warning", message: `${astray} Here it is read as a pattern.` });
    return paste;
  }
  if (!takesJson)
    return astray
      ? refusal(astray)
      : { demand: { constraint: { [kind]: source } as Constraint }, remarks: [] };
  return notJson(source, astray);
}

function refusal(message: string, offset?: number, fix?: Fix): Paste {
  return { remarks: [{ level: "error", message, offset, fix }] };
}

/** Of a request with both tools and another constraint, the tab decides. */
function readJson(source: string, value: unknown, { kind, prompt }: Pasted): Paste {
  const { messages, tool_choice, name, description } = Object(value);
  const isRequest = Object.entries(Object(value)).some(
    ([key, field]) => REQUEST_KEY.test(key) && field !== "string",
  );
  const all = constraintsIn(value);
  // Fields in shorthand may hold schemas too, but not under a wrapper's key.
  const isShorthand =
    !isRequest &&
    !wrappedField(value) &&
    all.every(({ form, pointer }) => form === "schema" && !/schema|json|format/i.test(pointer));
  if (isShorthand && !Array.isArray(value) && Object(value).type !== "text") {
    const form =
      kind !== "tools"
        ? "schema"
        : name && description
          ? "tool"
          : all[0]?.pointer === ""
            ? "schema"
            : "structuralTag";
    all.splice(0, all.length, { form, pointer: "", value });
  }
  const ofForm = (forms: RegExp) => all.filter(({ form }) => forms.test(form));
  const [tools, others] = [ofForm(/tool/), ofForm(/^(?!tool|json)/)];
  const [found, second] =
    kind === "tools" && tools.length > 0 ? tools : [...others, ...ofForm(/json/), ...tools];
  if (!found)
    return refusal(
      "This constrains nothing: it has no tools, and no schema, pattern or grammar that the page knows. Paste that part alone.",
    );
  if (others.includes(second))
    return refusal(`This has two constraints, at ${found.pointer} and ${second.pointer}. Remove one.`);

  const tree = new JsonTree(source);
  const isTools = found.form === "tool";
  const pointer = isTools ? found.pointer.replace(/\/\d+(?:\/.*)?$/, "") : found.pointer;
  const asked = Array.isArray(messages) && messages.findLast((each) => each?.role === "user")?.content;
  const fix =
    typeof asked === "string" && asked !== prompt
      ? { label: "Use its message as the prompt", change: { prompt: asked } }
      : undefined;
  const unused =
    isTools && tool_choice ? " The page asks for one call of any of them, whatever tool_choice says." : "";
  const message = `Using the ${NOUNS[found.form]}${pointer && ` at ${pointer}`}.${unused}`;
  const remarks: Remark[] =
    pointer ||
    ((found.form === "schema") !== (kind === "schema") &&
      !(isTools && kind === "tools") &&
      found.form !== "structuralTag")
      ? [{ level: "note", message, fix }]
      : [];
  if (isTools) return { ...toolsIn(tools, tree), remarks };
  const pathInSource = (path: string) => (/^\d+:\d+$/.test(path) ? `${pointer}:${path}` : pointer + path);
  return { demand: { constraint: constraintOf(found, tree) }, remarks, pathInSource };
}

function constraintOf({ form, pointer, value }: Found, tree: JsonTree): Constraint {
  if (form === "json") return { schema: '{"type": "object"}' };
  if (form === "choice")
    return { regex: (value as unknown[]).map((text) => escapeRegex(String(text))).join("|") };
  return { [form]: typeof value === "string" ? value : tree.text(pointer) } as Constraint;
}

/** Offers the text as JSON only where it is code that spells out an object or a list. */
function notJson(source: string, astray: string | false): Paste {
  const firstError = syntaxErrorIn(source);
  const notValid = (offset: number) => `The text is not valid JSON, from ${placeOf(source, offset)}.`;
  try {
    const json = readCode(source, (code, node) => {
      const text = code.json(node);
      return /^[{[]/.test(text) ? text : code.refuse(node, "is neither an object nor a list");
    });
    const fix = { label: "Convert to JSON", change: { source: json } };
    return refusal(
      `${notValid(firstError)} JSON has double quotes, no comments and no last comma.`,
      firstError,
      fix,
    );
  } catch (error) {
    const { message, offset } = error as Unreadable;
    if (astray) return refusal(astray);
    // Where it begins as JSON, a fault of syntax is JSON's.
    if (/^\s*[{[][\s{[]*"/.test(source))
      return refusal(`${notValid(firstError)} ${message}`.trim(), firstError);
    const reason = message || "The syntax is wrong.";
    const advice = /\bz\.|\bclass /.test(source) ? ` ${TO_JSON}` : "";
    return refusal(
      `This is not JSON, and cannot be read as JavaScript or Python at ${placeOf(source, offset)}: ${reason}${advice}`,
      offset,
    );
  }
}
