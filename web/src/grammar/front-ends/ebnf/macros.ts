/** XGrammar's macros, written out as plain grammar. */

import { ALL_CHARS, subtract } from "../../chars/char-set.ts";
import { NEEDS_ESCAPE } from "../../lexemes/speller.ts";
import { freeText } from "../delimiters.ts";
import { anyToken, literal, tokenTexts } from "../rules/literals.ts";
import type { Scanner } from "../rules/scanner.ts";
import { alt, type Node, repeat, seq, text } from "../rules/syntax.ts";

/** A node is a reference to a rule; an array is a tuple. */
export type Argument = string | number | boolean | Node | Argument[];

export interface Arguments {
  readonly list: Argument[];
  readonly named: Map<string, Argument>;
  readonly offset: number;
}

type Check<T> = (value: Argument) => value is Argument & T;

const isString: Check<string> = (value) => typeof value === "string";
const isNumber: Check<number> = (value) => typeof value === "number";
const isBoolean: Check<boolean> = (value) => typeof value === "boolean";
const isMarker: Check<string> = (value): value is string => isString(value) && value !== "";
const isMarkers: Check<string[]> = (value): value is string[] =>
  Array.isArray(value) && value.every(isMarker);
const isBranch: Check<[string, Node]> = (value): value is [string, Node] =>
  Array.isArray(value) && value.length === 2 && isMarker(value[0]) && (value[1] as Node).kind === "rule";

/** Checks a macro's arguments. A wrong one is answered with `usage`, an example of a right call. */
function reader(scanner: Scanner, { list, named, offset }: Arguments, usage: string) {
  const fail = () => scanner.fail(`these arguments do not fit. Write it as in ${usage}.`, offset);
  for (const name of named.keys()) if (!usage.includes(` ${name}=`)) fail();
  return {
    fail,
    list: <T>(check: Check<T>): T[] => (list.every(check) ? list : fail()),
    option<T>(name: string, check: Check<T>, fallback: T): T {
      const value = named.get(name);
      return value === undefined ? fallback : check(value) ? value : fail();
    },
  };
}

function tagDispatch(scanner: Scanner, args: Arguments): Node {
  const read = reader(
    scanner,
    args,
    'TagDispatch(("<a>", rule), loop_after_dispatch=true, excludes=("x"), stop_str=("</a>"), stop_eos=false)',
  );
  const branches = read.list(isBranch);
  const stops = read.option("stop_str", isMarkers, []);
  const excludes = read.option("excludes", isMarkers, []);
  const triggers = branches.map(([trigger]) => trigger);
  if (triggers.some((trigger) => excludes.some((exclude) => trigger.startsWith(exclude)))) read.fail();
  // With `stop_eos`, web-xgrammar ends anywhere and pays no heed to `stop_str`.
  const ends = read.option("stop_eos", isBoolean, true) ? [""] : stops;
  if (ends.length === 0) read.fail();
  const markers = [...triggers, ...ends, ...excludes];
  const before = freeText(scanner.context, markers);
  if (branches.length === 0 && ends[0] === "") return text(before());
  const upTo = (marker: string) => seq(text(before(marker)), literal(scanner.context, marker));
  const reachable = branches.filter(([trigger]) => !excludes.some((exclude) => trigger.includes(exclude)));
  const round = alt(reachable.map(([trigger, rule]) => seq(upTo(trigger), rule)));
  const last = alt(ends.map(upTo));
  return read.option("loop_after_dispatch", isBoolean, true)
    ? seq(repeat(round, 0, Infinity), last)
    : alt([seq(round, alt(ends.map((end) => literal(scanner.context, end)))), last]);
}

function regex(scanner: Scanner, args: Arguments): Node {
  const read = reader(scanner, args, 'Regex("[a-z]+", flags="is", json_string=false)');
  const { exprs } = scanner.context.pool.text;
  const [source, extra] = read.list(isString);
  const flags = read.option("flags", isString, "s");
  if (source === undefined || extra !== undefined || /[^isu]/.test(flags)) read.fail();
  const [path] = scanner.locate("", args.offset);
  const expr = scanner.context.regex({ source, flags, path });
  if (!read.option("json_string", isBoolean, false)) return text(expr);
  return text(exprs.and([expr, exprs.repeat(exprs.set(subtract(ALL_CHARS, NEEDS_ESCAPE)), 0, Infinity)]));
}

/** Any run of neighbouring chunks. */
function substring(scanner: Scanner, args: Arguments): Node {
  const { exprs } = scanner.context.pool.text;
  const runs = [exprs.empty];
  for (const chunk of reader(scanner, args, 'Substring("a", "b")').list(isString).reverse()) {
    runs.push(exprs.seq(exprs.literal(chunk), exprs.repeat(runs[runs.length - 1], 0, 1)));
  }
  return text(exprs.or(runs));
}

function token(scanner: Scanner, args: Arguments): Node {
  const read = reader(scanner, args, "Token(7, 8)");
  return args.list.length > 0
    ? anyToken(scanner.context, tokenTexts(scanner, read.list(isNumber), args.offset))
    : read.fail();
}

function overTokens(scanner: Scanner, { offset }: Arguments): Node {
  scanner.refuse("this macro", "Use TagDispatch, with the tokens' texts", offset);
  return text(scanner.context.pool.text.exprs.anyText);
}

export const MACROS: Record<string, (scanner: Scanner, args: Arguments) => Node> = {
  TagDispatch: tagDispatch,
  Regex: regex,
  Substring: substring,
  Token: token,
  ExcludeToken: overTokens,
  TokenTagDispatch: overTokens,
};
