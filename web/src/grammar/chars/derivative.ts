/** Brzozowski derivatives of character expressions: what may follow once one character is read. */

import { AFTER, type CharExpr, type CharExprs } from "./char-expr.ts";
import { type CharSet, charRange, charsOf, fromCodePoints, has, intersect, subtract } from "./char-set.ts";
import { advance } from "./lookbehind.ts";

export const WORD_CHARS: CharSet = [0x30, 0x3a, 0x41, 0x5b, 0x5f, 0x60, 0x61, 0x7b];
export const LINE_BREAKS: CharSet = charsOf("\n\r\u2028\u2029");

/** The long s and the Kelvin sign, which the flags `i` and `u` together make word characters. */
const FOLDED_WORD_CHARS: CharSet = charsOf("\u017f\u212a");

/** A choice with more options than this is indexed, or a list of Chinese names would take quadratic time. */
const SCANNED_OPTIONS = 32;
/** By first character; under -1, the options that have several. */
const optionIndexes = new WeakMap<CharExpr, Map<number, CharExpr[]>>();

const isSingle = (chars: CharSet) => chars.length === 2 && chars[1] === chars[0] + 1;

function optionsFor(choice: CharExpr, codePoint: number): readonly CharExpr[] {
  if (choice.parts.length <= SCANNED_OPTIONS) return choice.parts;
  let index = optionIndexes.get(choice);
  if (!index) {
    index = new Map();
    for (const option of choice.parts) {
      let head = option;
      while (head.kind === "seq") head = head.parts[0];
      const key = isSingle(head.chars) ? head.chars[0] : -1;
      if (!index.get(key)?.push(option)) index.set(key, [option]);
    }
    optionIndexes.set(choice, index);
  }
  return [...(index.get(codePoint) ?? []), ...(index.get(-1) ?? [])];
}

export function contextAfter(codePoint: number): number {
  if (has(WORD_CHARS, codePoint)) return AFTER.word;
  if (has(FOLDED_WORD_CHARS, codePoint)) return AFTER.foldedWord;
  return has(LINE_BREAKS, codePoint) ? AFTER.newline : AFTER.other;
}

export function derive(exprs: CharExprs, root: CharExpr, context: number, codePoint: number): CharExpr {
  const { none, empty, anyText } = exprs;

  // The derivative of `expr` then `rest`, over the matches where `expr` itself takes the character.
  // `rest` is pushed inward because a lookahead constrains everything after it, not just its own group.
  function consume(expr: CharExpr, rest: CharExpr): CharExpr {
    exprs.spend(1);
    switch (expr.kind) {
      case "set":
        return has(expr.chars, codePoint) ? rest : none;
      case "seq": {
        const options: CharExpr[] = [];
        let condition = anyText;
        for (let chain = expr; condition !== none; chain = chain.parts[1]) {
          if (chain.kind !== "seq") {
            options.push(provided(condition, consume(chain, rest)));
            break;
          }
          const [first, next] = chain.parts;
          if (first.kind !== "set" || has(first.chars, codePoint)) {
            options.push(provided(condition, consume(first, exprs.seq(next, rest))));
          }
          condition = provided(condition, skip(first));
        }
        return either(options);
      }
      case "or":
        return either(optionsFor(expr, codePoint).map((part) => consume(part, rest)));
      case "repeat": {
        const [body] = expr.parts;
        const again = (min: number) => consume(body, exprs.seq(exprs.repeat(body, min, expr.max - 1), rest));
        const counted = again(Math.max(expr.min - 1, 0));
        const emptyRounds = expr.min > 1 ? skip(body) : none;
        return emptyRounds === none ? counted : either([counted, provided(emptyRounds, again(0))]);
      }
      case "and":
        return exprs.seq(exprs.and(expr.parts.map((part) => consume(part, empty))), rest);
      case "not":
        return exprs.seq(exprs.not(consume(expr.parts[0], empty)), rest);
      default:
        return none;
    }
  }

  // What the input after the character must satisfy for `expr` to match nothing before it.
  function skip(expr: CharExpr): CharExpr {
    if (expr.minLength > 0) return none;
    if (expr.isClassic) return anyText;
    switch (expr.kind) {
      case "ahead":
        return consume(expr.parts[0], empty);
      case "lookbehind":
        return skip(expr.parts[1]);
      case "seq":
        return exprs.and(expr.parts.map(skip));
      case "or":
        return either(expr.parts.map(skip));
      case "repeat":
        return expr.min === 0 ? anyText : skip(expr.parts[0]);
      default:
        return expr.nullableAfter & context ? anyText : none;
    }
  }

  function provided(condition: CharExpr, expr: CharExpr): CharExpr {
    if (condition === anyText || expr === none) return expr;
    return exprs.and([condition, expr]);
  }

  // These options are whole remainders, so one that matches any text absorbs the others.
  function either(options: CharExpr[]): CharExpr {
    if (options.includes(anyText)) return anyText;
    const live = options.filter((option) => option !== none);
    return live.length < 2 ? (live[0] ?? none) : exprs.or(live);
  }

  const rest = consume(root, empty);
  return rest.hasLookbehind
    ? advance(exprs, rest, (state) => derive(exprs, state, context, codePoint))
    : rest;
}

/** Splits the universe so that the characters of one class have one derivative. */
export function charClasses(exprs: CharExprs, root: CharExpr): CharSet[] {
  const tested: CharSet[] = root.looksBehind ? [WORD_CHARS, FOLDED_WORD_CHARS, LINE_BREAKS] : [];
  const singles: number[] = [];
  const reachable = new Set([root]);
  for (const expr of reachable) {
    if (isSingle(expr.chars)) singles.push(expr.chars[0]);
    else if (expr.kind === "set") tested.push(expr.chars);
    else if (expr.kind === "seq" && expr.parts[0].minLength > 0 && !expr.parts[1].hasLookbehind)
      reachable.add(expr.parts[0]);
    else for (const part of expr.parts) reachable.add(part);
  }
  exprs.spend(reachable.size);
  let classes = [subtract(exprs.universe, fromCodePoints(singles))].filter((chars) => chars.length > 0);
  for (const chars of tested) {
    exprs.spend(classes.length);
    const finer: CharSet[] = [];
    for (const members of classes) {
      const inside = intersect(members, chars);
      const outside = inside.length > 0 ? subtract(members, chars) : members;
      if (inside.length > 0) finer.push(inside);
      if (outside.length > 0) finer.push(outside);
    }
    classes = finer;
  }
  return [...singles.map((codePoint) => charRange(codePoint, codePoint)), ...classes];
}
