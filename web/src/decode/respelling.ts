/** What a token says in JSON, apart from its layout and from slips such as `007`, `$12` or a raw line break. */

import { type ByteString, bytesOf, longestTokenAt, tokensWith, utf8 } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";

export interface Respelling {
  /** The same JSON with a space after each comma and colon that something follows, and with none. */
  spaced: ByteString;
  compact: ByteString;
  /** What it adds to the string that is open, with the quote if it closes it. */
  content: ByteString;
  /** The brackets among the JSON. */
  brackets: string;
  /** What it ends with that JSON drops, and that hints at what follows. */
  hint?: "space" | "sign";
}

/** The tokens that JSON in one fixed layout might spell otherwise. Each mask is widened by these, so the lists are flat. */
export interface RespeltTokens {
  byId: Map<number, Respelling>;
  /** Pairs of a token and an anchor: a token that would begin it in one of the layouts. */
  anchored: number[];
  /** Those that are only white space between values, or a sign such as `$`. */
  blanks: number[];
  /** Those that would end a number after its digits, or begin a fraction. */
  numberEnds: number[];
}

export type Setting = "inString" | "outside";

const WORDS: Record<string, string> = { None: "null", True: "true", False: "false" };
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const SIGNS = ["+", "$", "€", "£", "¥", "₹"].map(utf8);
const ALPHABET = ` \t\r\n,:[]{}0123456789.-truefalsnNoTF${SIGNS.join("")}`;

export const NUMBER_END = /^[\s,\]}.]/;
const CONTENT = /^(?:[^"\\]|\\.)*(?:"|$)/s;
const PARTS = /"[^"\\\t\r\n]*(?:"|$)|[,:[\]{}]|-?[\d.]+|-$|[A-Za-z]+|[^ \t\r\n]/g;
const isWord = (part: string, isLast: boolean) =>
  ["true", "false", "null"].some((word) => (isLast ? word.startsWith(part) : word === part));

/** Undefined if the bytes are no JSON in any layout. */
function respell(bytes: ByteString, setting: Setting): Respelling | undefined {
  const raw = setting === "inString" ? CONTENT.exec(bytes)?.[0] : "";
  if (raw === undefined) return undefined;
  const content = raw.replace(/[\n\r\t]/g, (char) => ESCAPES[char]);
  const rest = bytes.slice(raw.length);
  const sign = SIGNS.find((each) => setting === "outside" && rest.replace(/^ /, "") === each);
  const parts = sign ? [] : (rest.match(PARTS) ?? []).map(plainPart);
  const isJson = (part: string, index: number) =>
    /^(?:"|[,:[\]{}]$|[-\d])/.test(part) || isWord(part, index === parts.length - 1);
  if (!parts.every(isJson) || /[\w.]\s+[\w.]/.test(rest.replace(/".*/s, ""))) return undefined;
  const spaced = parts.map((part, index) => (/^[,:]$/.test(parts[index - 1]) ? ` ${part}` : part));
  const endsInSpace = /[ \t\r\n]$/.test(rest) && !/^"[^"]*$/.test(parts.at(-1) ?? "");
  return {
    spaced: content + spaced.join(""),
    compact: content + parts.join(""),
    content,
    brackets: parts.filter((part) => /^[[\]{}]$/.test(part)).join(""),
    hint: sign ? "sign" : endsInSpace ? "space" : undefined,
  };
}

function plainPart(part: string): string {
  if (Object.hasOwn(WORDS, part)) return WORDS[part];
  return /^-?(?:\d+\.?|\.)\d*$/.test(part)
    ? part.replace(/^(-?)0+(?=\d)/, "$1").replace(/^(-?)\./, "$10.")
    : part;
}

const tables = new WeakMap<Bundle, Partial<Record<Setting, RespeltTokens>>>();

export function respeltTokens(bundle: Bundle, setting: Setting): RespeltTokens {
  const known = tables.get(bundle) ?? {};
  tables.set(bundle, known);
  known[setting] ??= findRespelt(bundle, setting);
  return known[setting];
}

function findRespelt(bundle: Bundle, setting: Setting): RespeltTokens {
  const table: RespeltTokens = { byId: new Map(), anchored: [], blanks: [], numberEnds: [] };
  const inString = setting === "inString";
  for (const id of inString ? tokensWith(bundle, '"\n\r\t', "") : tokensWith(bundle, '"', ALPHABET)) {
    const bytes = bytesOf(bundle, id);
    const respelt = respell(bytes, setting);
    if (!respelt) continue;
    const { spaced, compact, content } = respelt;
    table.byId.set(id, respelt);
    if (NUMBER_END.test(bytes)) table.numberEnds.push(id);
    if (spaced === "") table.blanks.push(id);
    const texts = spaced === "" ? [] : [spaced, compact, inString ? content : ` ${spaced}`];
    for (const anchor of new Set(texts.map((text) => longestTokenAt(bundle, text))))
      if (anchor >= 0 && anchor !== id) table.anchored.push(id, anchor);
  }
  const [comma, lineBreak] = [",", "\\n"].map((text) => longestTokenAt(bundle, text));
  if (inString && comma >= 0 && lineBreak >= 0) {
    table.byId.set(comma, { spaced: " ", compact: " ", content: " ", brackets: "" });
    table.anchored.push(comma, lineBreak);
  }
  return table;
}
