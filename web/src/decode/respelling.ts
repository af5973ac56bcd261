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

export interface RespeltToken extends Respelling {
  id: number;
  /** The tokens that would begin it in either layout. A mask that has none of them has no use for it. */
  anchors: number[];
  /** After digits, it would end their number or begin a fraction. */
  endsNumber: boolean;
}

export type Setting = "inString" | "outside";

const WORDS: Record<string, string> = { None: "null", True: "true", False: "false" };
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const SIGNS = ["+", "$", "€", "£", "¥", "₹"].map(utf8);
const ALPHABET = ` \t\r\n,:[]{}0123456789.-truefalsnNoTF${SIGNS.join("")}`;

const CONTENT = /^(?:[^"\\]|\\.)*(?:"|$)/s;
const PARTS = /"[^"\\\t\r\n]*(?:"|$)|[,:[\]{}]|-?[\d.]+|-$|[A-Za-z]+|[^ \t\r\n]/g;
const isWord = (part: string, isLast: boolean) =>
  ["true", "false", "null"].some((word) => (isLast ? word.startsWith(part) : word === part));

/** Undefined if the bytes are no JSON in any layout. */
export function respell(bytes: ByteString, setting: Setting): Respelling | undefined {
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

const tables = new WeakMap<Bundle, Record<Setting, Map<number, RespeltToken>>>();

/** By id: the tokens that JSON in one fixed layout might spell otherwise. */
export function respeltTokens(bundle: Bundle, setting: Setting): ReadonlyMap<number, RespeltToken> {
  let table = tables.get(bundle);
  if (!table) {
    table = { inString: new Map(), outside: new Map() };
    for (const id of tokensWith(bundle, '"\n\r\t', ALPHABET)) {
      const bytes = bytesOf(bundle, id);
      for (const each of ["inString", "outside"] as const) {
        if (each === "inString" && !/["\n\r\t]/.test(bytes)) continue;
        const respelt = respell(bytes, each);
        if (!respelt) continue;
        const { spaced, compact, content } = respelt;
        const texts = [spaced, compact, each === "inString" ? content : spaced && ` ${spaced}`];
        const anchors = new Set(texts.map((text) => longestTokenAt(bundle, text)));
        anchors.delete(-1);
        table[each].set(id, { ...respelt, id, anchors: [...anchors], endsNumber: /^[\s,\]}.]/.test(bytes) });
      }
    }
    tables.set(bundle, table);
  }
  return table[setting];
}
