/** Reads the editor's text, which may be whatever an app holds, as the constraint that its author meant. */

import { jsonrepair } from "jsonrepair";
import type { ToolDefinition } from "../../src/chat/request.ts";
import { type Constraint, check } from "../../src/index.ts";
import { unfenced } from "../format.ts";
import { isObject, JsonTree, parsed } from "../json-tree.ts";
import type { Fix, Settings } from "../workspace/work.ts";
import { type Found, findConstraint, lastUserMessage, toolsIn } from "./wrappers.ts";

/** What a request to a model carries. */
export type Demand = { constraint: Constraint } | { tools: ToolDefinition[] };

export interface Remark {
  level: "error" | "warning" | "note";
  message: string;
  fix?: Fix;
}

export interface Paste {
  /** Undefined if the text holds no constraint; a remark then says why. */
  demand?: Demand;
  remarks: Remark[];
  /** Turns a path of the library's into a pointer into the editor's text, where that is JSON. */
  pathInSource?: (path: string) => string;
  /** Where a pattern starts in the editor's text. */
  offset?: number;
}

export type Pasted = Pick<Settings, "kind" | "source" | "ignoreCase" | "dotAll"> & { prompt?: string };

const REGEX_LITERAL = /^(\s*\/)((?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+)\/([dgimsuvy]*)[;,]?\s*$/;
const DECLARATION = /^\s*(?:export\s+)?(?:(?:const|let|var)\s+)?[\w$]+\s*(?::[^=\n{[]+)?=\s*/;
const NOUNS = { schema: "schema", ebnf: "grammar", regex: "pattern", structuralTag: "structural tag" };

export function readPaste(pasted: Pasted): Paste {
  const { kind, source } = pasted;
  if (!source.trim() && kind !== "regex")
    return refusal("The editor is empty. Paste a constraint, or choose a preset.");
  if (kind === "schema" || kind === "tools") return readJson(pasted);
  const value = parsed(source);
  if (isObject(value) && Object.keys(value).length > 0) {
    const found = findConstraint(value, "schema");
    if (found?.form === kind) return readFound(found, source);
    if (kind === "ebnf") return refusal("This is JSON. Paste it under JSON Schema or Tools.");
    const paste = readRegex(pasted);
    const message = "This is JSON, read here as a pattern. If it is a schema, paste it under JSON Schema.";
    return { ...paste, remarks: [...paste.remarks, { level: "warning", message }] };
  }
  return kind === "regex" ? readRegex(pasted) : { demand: { constraint: { ebnf: source } }, remarks: [] };
}

function refusal(message: string, fix?: Fix): Paste {
  return { remarks: [{ level: "error", message, fix }] };
}

function readRegex({ source, ignoreCase, dotAll }: Pasted): Paste {
  const literal = REGEX_LITERAL.exec(source);
  const [, opening = /^[\ufeff\r\n]*/.exec(source)?.[0] ?? "", body, given = ""] = literal ?? [];
  const pattern = body ?? source.slice(opening.length).replace(/[\r\n]+$/, "");
  const remarks: Remark[] = [];
  if (literal) {
    const flags = given && ` with the flag${given.length > 1 ? "s" : ""} ${given}`;
    remarks.push({
      level: "note",
      message: `Read as a RegExp literal${flags}. To match the first slash, write \\/.`,
    });
  } else if (pattern.length < source.length) {
    remarks.push({
      level: "note",
      message: "Line breaks around the pattern are left out. To match one, write \\n.",
    });
  }
  const flags = [
    ...new Set(given.replace(/[dgy]/g, "") + (ignoreCase ? "i" : "") + (dotAll ? "s" : "")),
  ].join("");
  return { demand: { constraint: { regex: withFlags(pattern, flags) } }, remarks, offset: opening.length };
}

/** Like a source given as text, a pattern that the `u` flag refuses is read without it. */
function withFlags(source: string, flags: string): RegExp | string {
  // Errors in a source name a column, which RegExp's do not.
  if (!flags || (!flags.includes("v") && !check({ regex: source }).ok)) return source;
  try {
    return new RegExp(source, /[uv]/.test(flags) ? flags : `${flags}u`);
  } catch {
    return new RegExp(source, flags);
  }
}

function readJson({ kind, source: withMark, prompt }: Pasted): Paste {
  // A space in its place keeps every offset.
  const source = withMark.replace(/^\ufeff/, " ");
  const value = parsed(source);
  if (value === undefined) return notJson(source);
  const found = findConstraint(value, kind === "tools" ? "tools" : "schema");
  if (!found)
    return refusal("This request constrains nothing. Give it tools, or a response_format with a schema.");
  const paste = readFound(found, source);
  const asked = lastUserMessage(value);
  if (asked && asked !== prompt && paste.remarks[0]) {
    paste.remarks[0].fix = { label: "Use its message as the prompt", change: { prompt: asked } };
  }
  return paste;
}

function readFound({ form, pointer, value, isForeign }: Found, source: string): Paste {
  const noun = form === "tools" ? (Array.isArray(value) ? "tools" : "tool") : NOUNS[form];
  const message = pointer
    ? `Using the ${noun} at ${pointer}.`
    : `Read as ${noun === "tools" ? "" : "a "}${noun}.`;
  const remarks: Remark[] = pointer || isForeign || noun === "tool" ? [{ level: "note", message }] : [];
  if (Array.isArray(value) && value.length === 0)
    return refusal("The list has no tools. Add one, or choose a preset.");
  if (form === "tools") return { ...toolsIn(value, pointer), remarks };
  const isEmbedded = typeof value === "string";
  const text = isEmbedded ? value : pointer ? new JsonTree(source).text(pointer) : source;
  return {
    demand: { constraint: constraintOf(form, value === undefined ? '{"type": "object"}' : text) },
    remarks,
    pathInSource: (path) => (/^\d+:\d+$/.test(path) ? `${pointer}:${path}` : pointer + path),
  };
}

function constraintOf(form: keyof typeof NOUNS, text: string): Constraint {
  const constraints = {
    schema: { schema: text },
    ebnf: { ebnf: text },
    regex: { regex: text },
    structuralTag: { structuralTag: text },
  };
  return constraints[form];
}

/** Says what the text seems to be instead, and offers it as JSON where it is only written otherwise. */
function notJson(source: string): Paste {
  const say = (message: string, fix?: Fix) => ({ ...refusal(message, fix), pathInSource: () => "" });
  if (/\bz\.\w+\(/.test(source) && !/^\s*[{[]\s*"/.test(source)) {
    return say(
      "This is zod code, which the page does not run. Paste JSON.stringify(z.toJSONSchema(schema)).",
    );
  }
  if (/^\s*[\w-]+\s*::=/m.test(source)) return say("This is a grammar. Paste it under EBNF.");
  if (REGEX_LITERAL.test(source)) return say("This is a regular expression. Paste it under Regex.");
  const repaired = asJson(source);
  const reason = "The text is not valid JSON, from the underlined place on.";
  if (!repaired) return say(reason);
  return say(`${reason} JSON has double quotes, no comments and no last comma.`, {
    label: "Convert to JSON",
    change: { source: repaired },
  });
}

/** From a JavaScript or Python literal, perhaps declared, fenced, or cut out of an object with its key. */
function asJson(source: string): string | undefined {
  const literal = unfenced(source)
    .replace(DECLARATION, "")
    .replace(/(?:\s+as const)?[;,]?$/, "");
  try {
    const repaired = jsonrepair(/^["']?\w+["']?\s*:/.test(literal) ? `{${literal}}` : literal);
    return typeof parsed(repaired) === "object" && /[{[]/.test(literal) ? repaired : undefined;
  } catch {
    return undefined;
  }
}
