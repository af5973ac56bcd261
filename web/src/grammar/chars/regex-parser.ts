/**
 * Parses ECMAScript patterns, on code points: by the grammar of the `u` or `v` flag, or by the older one. Source text
 * may also use the spellings of Python, PCRE, Go and Rust, none of which is valid under the `u` flag.
 */

import { isProperty, posixRanges, propertyNamed } from "./class-names.ts";

export type CharsNode =
  | { kind: "range"; first: number; last: number }
  /** The dot, or the letter of `\d`, `\s`, `\w`, `\p` or their capitals. */
  | { kind: "named"; letter: string; property?: string }
  | { kind: "class"; negate: boolean; operator: string; members: CharsNode[] }
  | Refused;

/** Valid, but beyond what an automaton enforces. */
type Refused = { kind: "refused"; what: string; raw: string };

export type PatternNode =
  | { kind: "chars"; chars: CharsNode; raw: string }
  /** `^`, `$`, `\b`, `\B`, `\A`, `\Z` or `\z`. */
  | { kind: "anchor"; sign: string }
  /** `look` is "=", "!", "<=" or "<!". `on` and `off` are the letters of modifiers. */
  | { kind: "group"; options: Element[][]; look?: string; on?: string; off?: string }
  | { kind: "repeat"; body: PatternNode; min: number; max: number; isLazy: boolean }
  | Refused;

/** What an alternative holds. Modifiers, as in `(?i)`, apply to the rest of their group. */
export type Element = PatternNode | { kind: "modifiers"; on: string; off?: string };

const QUANTIFIER = /(?:([*+?])|\{(\d+)(?:,(\d*))?\})\??/y;
const GROUP_OPENING = /\((?:\?(?:(<?[=!])|([ims]*)(?:-([ims]*))?:|<([^>]*)>))?/y;
const FOREIGN_QUANTIFIER = /(?:([*+?])|\{(\d+|(?=,))(?:,(\d*))?\})\??/y;
/** `u` and `U` are read, and change nothing here. */
const FOREIGN_OPENING = /\((?:\?(?:(<?[=!]|>)|([aimsuUx]*)(?:-([imsx]*))?:|P?[<']([^>']*)[>']))?/y;
/** Finds the groups that capture, and passes over escapes and classes. */
const CAPTURES = /\\.|\[(?:\\.|[^\]\\])*|\((?!\?)|\(\?P?<(?![=!])/gs;
const IDENTIFIER = /^[$_\p{IDS}](?:[$\p{IDC}]|\u200c|\u200d)*$/u;

export interface PatternOptions {
  /** Reads the spellings of other languages. A RegExp does not: it must mean here what it means to its owner. */
  readonly isForeign?: boolean;
  /** Told of what the older grammar reads as plain characters, though it hardly means them. */
  readonly onLiteral?: (raw: string) => void;
}

/**
 * `mode` is "u", "v", or "" for the older grammar. Throws a `SyntaxError` with the reason and the place. Only a
 * RegExp can carry the `v` flag, so its classes are known to be valid.
 */
export function parsePattern(
  source: string,
  mode: string,
  { isForeign, onLiteral }: PatternOptions = {},
): Element[][] {
  const captures = source.match(CAPTURES)?.filter((found) => found[0] === "(") ?? [];
  const hasNames = mode !== "" || captures.some((found) => found.endsWith("<"));
  /** Where each name was last defined, and where each is referred to. */
  const names = new Map<string, number>();
  const references = new Map<string, number>();
  /** For each open choice, the span of its earlier alternatives. */
  const earlier: [from: number, to: number][] = [];
  let offset = 0;
  let isVerbose = false;

  function fail(reason: string, at = offset): never {
    throw new SyntaxError(`${reason} at character ${at + 1}`);
  }

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = offset;
    const match = pattern.exec(source);
    if (match) offset = pattern.lastIndex;
    return match;
  }

  const takeForeign = (pattern: RegExp) => (isForeign ? take(pattern) : null);
  const skipComments = () =>
    takeForeign(isVerbose ? /(?:\(\?#[^)]*\)|[\t-\r ]|#.*)*/y : /(?:\(\?#[^)]*\))*/y);
  const takeQuantifier = () => take(isForeign ? FOREIGN_QUANTIFIER : QUANTIFIER);
  const refused = (what: string, start: number): Refused => ({
    kind: "refused",
    what,
    raw: source.slice(start, offset),
  });
  const single = (codePoint: number): CharsNode => ({ kind: "range", first: codePoint, last: codePoint });
  const hex = (digits: string) => Number.parseInt(digits, 16);

  function choice(): Element[][] {
    const span: [number, number] = [offset, offset];
    const options: Element[][] = [];
    earlier.push(span);
    do {
      span[1] = offset;
      const parts: Element[] = [];
      for (skipComments(); offset < source.length && !"|)".includes(source[offset]); skipComments()) {
        const quoted = takeForeign(/\\Q(.+?)(?:\\E|$)/sy);
        if (quoted) parts.push(...quotation(quoted));
        else parts.push(term());
      }
      options.push(parts);
    } while (take(/\|/y));
    earlier.pop();
    return options;
  }

  function term(): Element {
    const start = offset;
    if (takeQuantifier()) fail("Nothing to repeat", start);
    const anchor = take(/[$^]|\\[bB]/y) ?? takeForeign(/\\[AZz]/y);
    if (anchor) return { kind: "anchor", sign: anchor[0] };
    const modifiers = takeForeign(/\(\?(?!\))([aimsuUx]*)(?:-([imsx]+))?\)/y);
    if (modifiers) {
      const [, on, off] = modifiers;
      setVerbose(on, off);
      return { kind: "modifiers", on, off };
    }
    if (takeForeign(/\(\?P=\w+\)/y)) return repeated(refused("a backreference", start), start);
    const opening = take(isForeign ? FOREIGN_OPENING : GROUP_OPENING);
    const body = opening ? group(opening, start) : atom(start);
    const look = opening?.[1];
    return look && look !== ">" && (mode || look[0] === "<") ? body : repeated(body, start);
  }

  /** What stands between `\Q` and `\E`. A count after it applies to its last character. */
  function quotation({ 1: text, index }: RegExpExecArray): PatternNode[] {
    const nodes = Array.from(text, (char): PatternNode => {
      return { kind: "chars", chars: single(char.codePointAt(0) as number), raw: `\\Q${char}` };
    });
    return [...nodes.slice(0, -1), repeated(nodes[nodes.length - 1], index)];
  }

  function setVerbose(on = "", off = ""): void {
    isVerbose = (isVerbose || on.includes("x")) && !off.includes("x");
  }

  function repeated(body: PatternNode, start: number): PatternNode {
    skipComments();
    const bounds = takeQuantifier();
    if (!bounds) return body;
    if (takeForeign(/\+/y)) return refused("a possessive repeat", start);
    const [, sign, least = sign === "+" ? 1 : 0, most = sign === "?" ? 1 : sign ? "" : least] = bounds;
    const [min, max] = [Number(least), most === "" ? Infinity : Number(most)];
    if (min > max) fail("Counts out of order", bounds.index);
    return { kind: "repeat", body, min, max, isLazy: /.\?$/.test(bounds[0]) };
  }

  function group([opening, look, on, off, name]: RegExpExecArray, start: number): PatternNode {
    const isUnknown = opening === "(" && source[offset] === "?";
    if (isUnknown || opening === "(?-:" || /(.).*\1/.test(`${on ?? ""}${off ?? ""}`))
      fail("Invalid group", start);
    if (name !== undefined) {
      const key = groupName(name, start);
      const previous = names.get(key);
      if (previous !== undefined && !earlier.some(([from, to]) => from <= previous && previous < to)) {
        fail("Duplicate group name", start);
      }
      names.set(key, start);
    }
    const wasVerbose = isVerbose;
    setVerbose(on, off);
    const options = choice();
    isVerbose = wasVerbose;
    if (!take(/\)/y)) fail("Unterminated group", start);
    return look === ">" ? refused("an atomic group", start) : { kind: "group", options, look, on, off };
  }

  function groupName(written: string, start: number): string {
    const name = written.replace(/\\u(?:([\da-fA-F]{4})|\{0*([\da-fA-F]{1,5})\})/g, (_, unit, codePoint) =>
      String.fromCodePoint(hex(unit ?? codePoint)),
    );
    return IDENTIFIER.test(name) ? name : fail("Invalid group name", start);
  }

  function atom(start: number): PatternNode {
    const number = take(/\\([1-9]\d*)/y);
    const named = !number && hasNames && take(/\\k<([^>]*)>/y);
    if (named) references.set(groupName(named[1], start), start);
    if (named || (number && Number(number[1]) <= captures.length)) return refused("a backreference", start);
    offset = start;
    if (mode && take(/[\]{}]/y)) fail("Lone bracket", start);
    const count = take(/\{,\d+\}/y);
    if (count) onLiteral?.(count[0]);
    offset = start;
    const chars: CharsNode = take(/\./y)
      ? { kind: "named", letter: "." }
      : take(/\[/y)
        ? charClass()
        : char(false);
    return { kind: "chars", chars, raw: source.slice(start, offset) };
  }

  function charClass(): CharsNode {
    const start = offset - 1;
    const negate = take(/\^/y) !== null;
    const members: CharsNode[] = [];
    let operator = "";
    // Elsewhere a class may start with its bracket, as in `[^]]`. Here that leaves a lone one, which `u` forbids.
    if (takeForeign(/\](?=(?:\\.|\[:\w+:\]|[^[\]\\])*\])/sy)) members.push(single(0x5d));
    while (!take(/\]/y)) {
      if (offset === source.length) fail("Unterminated class", start);
      if (mode === "v") operator = take(/&&|--/y)?.[0] ?? operator;
      const at = offset;
      if (!mode && source.startsWith("&&[", at)) onLiteral?.("&&[");
      const low = mode === "v" && take(/\[/y) ? charClass() : char(true);
      const high = take(mode === "v" ? /-(?!-)/y : /-(?=[^\]])/y) && char(true);
      if (!high) members.push(low);
      else if (low.kind === "range" && high.kind === "range") {
        if (low.first > high.last) fail("Range out of order", at);
        members.push({ ...low, last: high.last });
      } else if (mode) fail("Invalid range", at);
      else members.push(low, single(0x2d), high);
    }
    return { kind: "class", negate, operator, members };
  }

  /** One character, or an escape that stands for a set of them. */
  function char(inClass: boolean): CharsNode {
    const start = offset;
    const posix = inClass && takeForeign(/\[:(\^?)([a-z]+):\](?=.*\])/sy);
    if (posix) return posixClass(posix[2], posix[1] !== "") ?? fail("Unknown POSIX class", start);
    const plain = take(/[^\\]/uy);
    if (plain) return single(plain[0].codePointAt(0) as number);
    const set = take(/\\([dsw])/iy);
    if (set) return { kind: "named", letter: set[1] };
    const named =
      takeForeign(/\\([pP])(?:\{(\^?)([^}]*)\}|([CLMNPSZ]))/y) ??
      (mode ? take(/\\(p)\{()([\w=]*)\}/iy) : null);
    if (named) return property(named, start);
    if (mode === "v" && take(/\\q\{(?:\\.|[^\\}])*\}/sy)) return refused("a class of strings", start);
    return single(escapedChar(inClass) ?? fail("Invalid escape", start));
  }

  function property([, sign, caret, braced, name = braced]: RegExpExecArray, start: number): CharsNode {
    const negate = (sign === "P") !== (caret === "^");
    const named = (property?: string): CharsNode | undefined =>
      property ? { kind: "named", letter: negate ? "P" : "p", property } : undefined;
    const found = isProperty(name)
      ? named(name)
      : isForeign && (posixClass(name, negate) ?? named(propertyNamed(name)));
    if (found) return found;
    return mode === "v" ? refused("a property of strings", start) : fail("Invalid property name", start);
  }

  function escapedChar(inClass: boolean): number | undefined {
    const bellOrEscape = takeForeign(/\\[ae]/y);
    if (bellOrEscape) return bellOrEscape[0] === "\\a" ? 0x07 : 0x1b;
    const long = takeForeign(/\\(?:U([\da-fA-F]{8})|[xu]\{([\da-fA-F]+)\})/y);
    if (long) return hex(long[1] ?? long[2]) <= 0x10ffff ? hex(long[1] ?? long[2]) : undefined;
    const letter = take(/\\([btnvfr])/y);
    if (letter) return 8 + "btnvfr".indexOf(letter[1]);
    const control = take(inClass && !mode ? /\\c(\w)/y : /\\c([a-zA-Z])/y);
    if (control) return control[1].charCodeAt(0) % 32;
    const octal = take(mode ? /\\(0)(?!\d)/y : /\\([0-3][0-7]{0,2}|[4-7][0-7]?)/y);
    if (octal) return Number.parseInt(octal[1], 8);
    // Classes of the older grammar list ranges of surrogates side by side, and those are no pairs.
    const pair = (mode || !inClass) && take(/\\u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})/y);
    if (pair) return String.fromCharCode(hex(pair[1]), hex(pair[2])).codePointAt(0);
    const digits =
      take(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4}))/y) ??
      (mode ? take(/\\u\{0*((?:10|[\da-fA-F])?[\da-fA-F]{1,4})\}/y) : null);
    if (digits) return hex(digits[1] ?? digits[2]);
    if (!mode && take(/\\(?=c)/y)) return 0x5c;
    const escaped = take(/\\(.)/suy)?.[1] ?? "";
    const isAllowed =
      mode === "u"
        ? /[$(-+./?[-^{-}]/.test(escaped) || (inClass && escaped === "-")
        : !hasNames || escaped !== "k";
    if (!mode && /[a-z]/i.test(escaped)) onLiteral?.(`\\${escaped}`);
    return isAllowed ? escaped.codePointAt(0) : undefined;
  }

  const options = choice();
  if (offset < source.length) fail("Unmatched )");
  for (const [name, at] of references) if (!names.has(name)) fail("Unknown group name", at);
  return options;
}

function posixClass(name: string, negate: boolean): CharsNode | undefined {
  const members = posixRanges(name)?.map(([first, last]): CharsNode => ({ kind: "range", first, last }));
  return members && { kind: "class", negate, operator: "", members };
}
