/** Turns ECMAScript regular expressions into character expressions. */

import { type AST, RegExpParser } from "@eslint-community/regexpp";
import { WebConstrainError } from "../../errors.ts";
import { LIMITS, limitError } from "../limits.ts";
import { AFTER, type CharExpr, type CharExprs } from "./char-expr.ts";
import {
  ALL_CHARS,
  type CharSet,
  charRange,
  charsOf,
  intersect,
  subtract,
  union,
  unionOf,
} from "./char-set.ts";
import { LINE_BREAKS, WORD_CHARS } from "./derivative.ts";
import { foldCase, propertyChars } from "./unicode.ts";

export interface RegexSource {
  source: string;
  flags?: string;
  /** Match the whole text. Otherwise a match anywhere in it will do, as in JSON Schema. */
  anchored: boolean;
  /** The place to name in errors. */
  path: string;
}

interface Modes {
  ignoreCase: boolean;
  dotAll: boolean;
  multiline: boolean;
}

const SPACES = union(
  charsOf("\t\n\v\f\r \u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"),
  charRange(0x2000, 0x200a),
);
const parser = new RegExpParser();

/** Patterns that the `u` flag forbids, such as `\-` or `[\w-.]`, are read by the older grammar. */
function parse({ source, flags = "", path }: RegexSource): { pattern: AST.Pattern; unicode: boolean } {
  const attempt = (unicode: boolean) =>
    parser.parsePattern(source, 0, source.length, { unicode, unicodeSets: flags.includes("v") });
  try {
    try {
      return { pattern: attempt(!flags.includes("v")), unicode: true };
    } catch (error) {
      // The older grammar would read these escapes as plain letters, which nobody means.
      if (/[uv]/.test(flags) || /(?<!\\)(\\\\)*\\[pPu]\{/.test(source)) throw error;
      return { pattern: attempt(false), unicode: false };
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = error.message.slice(error.message.lastIndexOf(": ") + 2);
    const place = "index" in error ? ` at character ${error.index}` : "";
    throw new WebConstrainError(
      "invalid-regex",
      `The pattern ${JSON.stringify(source.slice(0, 200))} is not valid ECMAScript: ${reason}${place}.`,
      path,
    );
  }
}

export function regexToExpr(exprs: CharExprs, regex: RegexSource): CharExpr {
  const { flags = "", anchored, path } = regex;
  if (regex.source.length > LIMITS.patternLength) {
    throw limitError(`The pattern is longer than ${LIMITS.patternLength} characters`, path);
  }
  const { pattern, unicode } = parse(regex);
  exprs.resetWork();
  // A pattern with no flags of its own is folded as under `u`; a RegExp is folded as it would be.
  const unicodeFolding = /[uv]/.test(flags) || !flags.includes("i");

  function refuse(node: AST.Node, what: string): never {
    const message = `The pattern uses ${what} (${node.raw}), which cannot be enforced. Rewrite it without one.`;
    throw new WebConstrainError("unsupported", message, path);
  }

  function fold(chars: CharSet, modes: Modes): CharSet {
    exprs.spend(chars.length >> 2);
    return modes.ignoreCase ? foldCase(chars, unicodeFolding) : chars;
  }

  const invert = (chars: CharSet, negate: boolean) => (negate ? subtract(ALL_CHARS, chars) : chars);

  function charsIn(node: AST.Node, modes: Modes): CharSet {
    switch (node.type) {
      case "Character":
        return fold(charRange(node.value, node.value), modes);
      case "CharacterClassRange":
        return fold(charRange(node.min.value, node.max.value), modes);
      case "CharacterClass":
        return invert(unionOf(node.elements.map((member) => charsIn(member, modes))), node.negate);
      case "ExpressionCharacterClass":
        return invert(charsIn(node.expression, modes), node.negate);
      case "ClassIntersection":
        return intersect(charsIn(node.left, modes), charsIn(node.right, modes));
      case "ClassSubtraction":
        return subtract(charsIn(node.left, modes), charsIn(node.right, modes));
      case "CharacterSet": {
        if (node.kind === "any") return modes.dotAll ? ALL_CHARS : subtract(ALL_CHARS, LINE_BREAKS);
        if (node.kind !== "property") {
          const chars = { digit: charRange(0x30, 0x39), space: SPACES, word: WORD_CHARS }[node.kind];
          return invert(fold(chars, modes), node.negate);
        }
        if (node.strings) return refuse(node, "a property of strings");
        const chars = propertyChars(node.value ? `${node.key}=${node.value}` : node.key);
        if (flags.includes("v")) return invert(fold(chars, modes), node.negate);
        return fold(invert(chars, node.negate), modes);
      }
      default:
        return refuse(node, "a class of strings");
    }
  }

  function assertion(node: AST.Assertion, modes: Modes): CharExpr {
    const startsWith = (expr: CharExpr) => exprs.seq(expr, exprs.anyText);
    switch (node.kind) {
      case "start":
        return exprs.behind(AFTER.start | (modes.multiline ? AFTER.newline : 0));
      case "end":
        return exprs.ahead(
          exprs.or([exprs.empty, modes.multiline ? startsWith(exprs.set(LINE_BREAKS)) : exprs.none]),
        );
      case "word": {
        const afterWordChar = AFTER.word | (modes.ignoreCase && unicodeFolding ? AFTER.foldedWord : 0);
        const word = startsWith(exprs.set(fold(WORD_CHARS, modes)));
        const [afterWord, afterOther] = node.negate ? [word, exprs.not(word)] : [exprs.not(word), word];
        return exprs.or([
          exprs.seq(exprs.behind(afterWordChar), exprs.ahead(afterWord)),
          exprs.seq(exprs.behind(AFTER.any & ~afterWordChar), exprs.ahead(afterOther)),
        ]);
      }
      case "lookahead": {
        const rest = startsWith(choice(node.alternatives, modes));
        return exprs.ahead(node.negate ? exprs.not(rest) : rest);
      }
      default:
        return refuse(node, "a lookbehind");
    }
  }

  const sets = new Map<string, CharExpr>();

  function element(node: AST.Element, modes: Modes): CharExpr {
    switch (node.type) {
      case "Assertion":
        return assertion(node, modes);
      case "Quantifier":
        return exprs.repeat(element(node.element, modes), node.min, node.max);
      case "CapturingGroup":
        return choice(node.alternatives, modes);
      case "Group": {
        const { add, remove } = node.modifiers ?? {};
        const mode = (name: keyof Modes) => add?.[name] || (modes[name] && !remove?.[name]);
        const inner = {
          ignoreCase: mode("ignoreCase"),
          dotAll: mode("dotAll"),
          multiline: mode("multiline"),
        };
        return choice(node.alternatives, inner);
      }
      case "Backreference":
        return refuse(node, "a backreference");
      default: {
        // Folding a class takes a scan of every cased character, so each is folded once.
        const key = `${modes.ignoreCase} ${modes.dotAll} ${node.type === "Character" ? node.value : `=${node.raw}`}`;
        const set = sets.get(key) ?? exprs.set(charsIn(node, modes));
        sets.set(key, set);
        return set;
      }
    }
  }

  function sequence(nodes: readonly AST.Element[], modes: Modes): CharExpr {
    const elements = unicode ? nodes : joinSurrogates(nodes);
    return exprs.seqOf(elements.map((node) => element(node, modes)));
  }

  function choice(alternatives: readonly AST.Alternative[], modes: Modes): CharExpr {
    return exprs.or(alternatives.map((alternative) => sequence(alternative.elements, modes)));
  }

  const modes = {
    ignoreCase: flags.includes("i"),
    dotAll: flags.includes("s"),
    multiline: flags.includes("m"),
  };
  const padding = anchored ? exprs.empty : exprs.anyText;
  // Outer anchors are taken off here, which keeps the usual pattern classic and so free of searches.
  const isAnchor = (node: AST.Element | undefined, kind: string) =>
    !modes.multiline && node?.type === "Assertion" && node.kind === kind;
  return exprs.or(
    pattern.alternatives.map(({ elements }) => {
      const atStart = isAnchor(elements[0], "start");
      const atEnd = isAnchor(elements.at(-1), "end");
      const body = sequence(elements.slice(Number(atStart), elements.length - Number(atEnd)), modes);
      return exprs.seqOf([atStart ? exprs.empty : padding, body, atEnd ? exprs.empty : padding]);
    }),
  );
}

/** The older grammar reads an emoji as two halves. */
function joinSurrogates(nodes: readonly AST.Element[]): AST.Element[] {
  const joined: AST.Element[] = [];
  for (const node of nodes) {
    const last = joined.at(-1);
    if (
      node.type === "Character" &&
      last?.type === "Character" &&
      node.value >> 10 === 0x37 &&
      last.value >> 10 === 0x36
    ) {
      joined[joined.length - 1] = {
        ...node,
        value: String.fromCharCode(last.value, node.value).codePointAt(0) as number,
      };
    } else joined.push(node);
  }
  return joined;
}
