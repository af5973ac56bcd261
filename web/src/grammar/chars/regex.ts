/** Turns ECMAScript regular expressions into character expressions. */

import { WebConstrainError } from "../../errors.ts";
import { LIMITS, limitError } from "../limits.ts";
import { AFTER, type CharExpr, type CharExprs } from "./char-expr.ts";
import {
  ALL_CHARS,
  type CharSet,
  charRange,
  charsOf,
  intersect,
  NON_ASCII_SPACES,
  subtract,
  union,
  unionOf,
} from "./char-set.ts";
import { LINE_BREAKS, WORD_CHARS } from "./derivative.ts";
import { lookbehind } from "./lookbehind.ts";
import { type CharsNode, type Element, type PatternNode, parsePattern } from "./regex-parser.ts";
import { foldCase, propertyChars } from "./unicode.ts";

export interface RegexSource {
  source: string;
  flags?: string;
  /** Match the whole text. Otherwise a match anywhere in it will do, as in JSON Schema. */
  anchored: boolean;
  /** The place to name in errors. */
  path: string;
  /** It came as a RegExp and not as text, so it has only JavaScript's meaning. */
  isRegExp?: boolean;
  /** Reads a slip as it was plainly meant, and refuses one that is unclear. */
  strict?: boolean;
  /**
   * The pattern is part of a terminal of Lark, and stands `before` the rest of it. Classes then mean what they
   * do in Python, and a lazy repeat stops as soon as the rest of the terminal can match.
   */
  inTerminal?: { before: CharExpr };
  warn?: (code: "ambiguous-escape" | "regex-slashes", message: string) => void;
}

const SPACES = union(charsOf("\t\n\v\f\r "), NON_ASCII_SPACES);
const ESCAPED_SETS: Record<string, CharSet> = { d: charRange(0x30, 0x39), s: SPACES, w: WORD_CHARS };

const LINE_FEED = charsOf("\n");

function escapedSet(letter: string, modes: string, isPython: boolean): CharSet {
  if (modes.includes("a")) return intersect(ESCAPED_SETS[letter], charRange(0, 0x7f));
  if (!isPython) return ESCAPED_SETS[letter];
  if (letter === "d") return propertyChars("Nd");
  if (letter === "w") return unionOf([propertyChars("L"), propertyChars("N"), charsOf("_")]);
  return union(subtract(SPACES, charsOf("\ufeff")), charsOf("\x1c\x1d\x1e\x1f\x85"));
}

const [START, END] = [/[A^]/, /[Zz$]/];
const isMultiline = (sign: string, modes: string) => sign.length === 1 && modes.includes("m");

/** A regex literal pasted into a string. A path such as `/api/v1/` is not one. */
const SLASHED = /^\/(?![\w-]+\/$)((?:\\.|\[(?:\\.|[^\]\\])*\]|[^\\/[])+)\/([gimsuy]*)$/;

/** What a pasted literal means. Undefined if it may as well be a path: `/api/img`, or `/\d+/` anywhere in a text. */
export function withoutSlashes(source: string, anchored: boolean): string | undefined {
  const [, body, flags] = SLASHED.exec(source) ?? [];
  if (!body) return source;
  const isPlain = flags === "i" || /^\^|\$$/.test(body) || (/[^\w-]/.test(body) && (flags || anchored));
  const modes = flags.replace(/[guy]/g, "");
  return isPlain ? (modes && `(?${modes})`) + body : undefined;
}

/** Patterns that the `u` flag forbids, such as `\-` or `[\w-.]`, are read by the older grammar. */
function parse({
  source: written,
  flags = "",
  anchored,
  isRegExp,
  path,
  strict,
  warn,
}: RegexSource): Element[][] {
  const pattern = `The pattern /${written.slice(0, 200)}/`;
  const isForeign = !isRegExp;
  const meant = isForeign ? withoutSlashes(written, anchored) : written;
  if (meant !== written) {
    const message = `The pattern ${written.slice(0, 200)} has slashes around it. Remove them, and write a flag as in (?i). For a slash, write [/].`;
    if (strict && !meant) throw new WebConstrainError("invalid-regex", message, path);
    warn?.("regex-slashes", message);
  }
  const source = (strict && meant) || written;
  const onLiteral = (raw: string) => {
    const wayOut = isRegExp ? "Pass its source as a string" : "Rewrite it without one";
    const message = `${pattern} has ${raw}, which JavaScript reads as plain text. ${wayOut}.`;
    if (strict) throw new WebConstrainError("invalid-regex", message, path);
    warn?.("ambiguous-escape", message);
  };
  try {
    try {
      return parsePattern(source, flags.includes("v") ? "v" : "u", { isForeign });
    } catch (error) {
      // In a RegExp, the older grammar would read these escapes, and POSIX classes, as letters, which nobody means.
      if (isRegExp && (/[uv]/.test(flags) || /(?<!\\)(\\\\)*(\\[pPu]\{|\[:[a-z]+:\])/.test(source)))
        throw error;
      return parsePattern(source, "", { isForeign, onLiteral });
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new WebConstrainError("invalid-regex", `${pattern} is not valid: ${error.message}.`, path);
  }
}

const withModifiers = (modes: string, { on = "", off = "" }) =>
  [..."aims"].filter((mode) => (modes + on).includes(mode) && !off.includes(mode)).join("");

type Scoped = [node: PatternNode, modes: string];

/** Pairs each node with its modes. A modifier such as `(?i)` also holds in the alternatives after its own. */
function scoped(options: Element[][], outer: string): Scoped[][] {
  let modes = outer;
  return options.map((nodes) =>
    nodes.flatMap((node): Scoped[] => {
      if (node.kind !== "modifiers") return [[node, modes]];
      modes = withModifiers(modes, node);
      return [];
    }),
  );
}

/** Throughout, `modes` holds those of the flags `i`, `m` and `s`, and of Python's `a`, that are in force. */
export function regexToExpr(exprs: CharExprs, regex: RegexSource): CharExpr {
  const { flags = "", anchored, path, inTerminal } = regex;
  if (regex.source.length > LIMITS.patternLength) {
    throw limitError(`The pattern is longer than ${LIMITS.patternLength} characters`, path);
  }
  const alternatives = parse(regex);
  exprs.resetWork();
  // A pattern with no flags of its own is folded as under `u`; a RegExp is folded as it would be.
  const unicodeFolding = /[uv]/.test(flags) || !flags.includes("i");
  /** Folding a class takes a scan of every cased character, so each is folded once. */
  const sets = new Map<string, CharExpr>();

  function refuse({ what, raw }: { what: string; raw: string }): never {
    const message = `The pattern uses ${what} (${raw}), which cannot be enforced. Rewrite it without one.`;
    throw new WebConstrainError("unsupported", message, path);
  }

  function fold(chars: CharSet, modes: string): CharSet {
    const folds = modes.includes("i");
    exprs.spend(folds ? chars.length * 4 : chars.length >> 2);
    return folds ? foldCase(chars, unicodeFolding) : chars;
  }

  const invert = (chars: CharSet, negate: boolean) => (negate ? subtract(ALL_CHARS, chars) : chars);
  const startsWith = (expr: CharExpr) => exprs.seq(expr, exprs.anyText);

  function charsIn(node: CharsNode, modes: string): CharSet {
    switch (node.kind) {
      case "range":
        return fold(charRange(node.first, node.last), modes);
      case "class": {
        const members = node.members.map((member) => charsIn(member, modes));
        const chars = node.operator
          ? members.reduce(node.operator === "&&" ? intersect : subtract)
          : unionOf(members);
        return invert(chars, node.negate);
      }
      case "named": {
        const { letter, property } = node;
        if (letter === ".")
          return modes.includes("s") ? ALL_CHARS : subtract(ALL_CHARS, inTerminal ? LINE_FEED : LINE_BREAKS);
        const lower = letter.toLowerCase();
        const chars = property ? propertyChars(property) : escapedSet(lower, modes, Boolean(inTerminal));
        const negate = letter < "a";
        // The `u` flag folds the complement of a property, where `v` takes the complement of its folding.
        return property && !flags.includes("v")
          ? fold(invert(chars, negate), modes)
          : invert(fold(chars, modes), negate);
      }
      default:
        return refuse(node);
    }
  }

  function anchor(sign: string, modes: string): CharExpr {
    const multiline = isMultiline(sign, modes);
    if (START.test(sign)) return exprs.behind(AFTER.start | (multiline ? AFTER.newline : 0));
    if (END.test(sign)) {
      return exprs.ahead(
        exprs.or([exprs.empty, multiline ? startsWith(exprs.set(LINE_BREAKS)) : exprs.none]),
      );
    }
    const afterWordChar = AFTER.word | (modes.includes("i") && unicodeFolding ? AFTER.foldedWord : 0);
    const word = startsWith(exprs.set(fold(WORD_CHARS, modes)));
    const [afterWord, afterOther] = sign === "\\B" ? [word, exprs.not(word)] : [exprs.not(word), word];
    return exprs.or([
      exprs.seq(exprs.behind(afterWordChar), exprs.ahead(afterWord)),
      exprs.seq(exprs.behind(AFTER.any & ~afterWordChar), exprs.ahead(afterOther)),
    ]);
  }

  /** `rest` is what follows the node, where that decides how far a lazy repeat goes. */
  function element(node: PatternNode, modes: string, rest?: CharExpr): CharExpr {
    switch (node.kind) {
      case "anchor":
        return anchor(node.sign, modes);
      case "repeat": {
        const { min, max, isLazy } = node;
        const body = element(node.body, modes, rest);
        if (!isLazy || !rest?.minLength) return exprs.repeat(body, min, max);
        const unlessEnding = exprs.seq(exprs.ahead(exprs.not(startsWith(rest))), body);
        return exprs.seq(exprs.repeat(body, min, min), exprs.repeat(unlessEnding, 0, max - min));
      }
      case "group": {
        const { options, look } = node;
        const body = exprs.or(
          scoped(options, withModifiers(modes, node)).map((nodes) =>
            sequence(nodes, look ? undefined : rest),
          ),
        );
        if (!look) return body;
        if (look[0] === "<") return lookbehind(exprs, body, look === "<!");
        return exprs.ahead(look === "!" ? exprs.not(startsWith(body)) : startsWith(body));
      }
      case "chars": {
        const key = `${modes} ${node.raw}`;
        const set = sets.get(key) ?? exprs.set(charsIn(node.chars, modes));
        sets.set(key, set);
        return set;
      }
      default:
        return refuse(node);
    }
  }

  function sequence(nodes: readonly Scoped[], rest?: CharExpr): CharExpr {
    if (!rest) return exprs.seqOf(nodes.map(([node, modes]) => element(node, modes)));
    return nodes.reduceRight(
      (tail, [node, modes]) => exprs.seq(element(node, modes, exprs.seq(tail, rest)), tail),
      exprs.empty,
    );
  }

  const padding = anchored ? exprs.empty : exprs.anyText;
  // Outer anchors are taken off here, which keeps the usual pattern classic and so free of searches.
  const isAnchor = (outer: Scoped | undefined, signs: RegExp) =>
    outer?.[0].kind === "anchor" && signs.test(outer[0].sign) && !isMultiline(outer[0].sign, outer[1]);
  return exprs.or(
    scoped(alternatives, flags).map((nodes) => {
      const atStart = isAnchor(nodes[0], START);
      const atEnd = isAnchor(nodes.at(-1), END);
      const body = sequence(nodes.slice(Number(atStart), nodes.length - Number(atEnd)), inTerminal?.before);
      return exprs.seqOf([atStart ? exprs.empty : padding, body, atEnd ? exprs.empty : padding]);
    }),
  );
}
