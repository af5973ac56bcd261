/** Finds the syntax of arguments that are not JSON, by comparing how a template writes values of each kind. */

import {
  type Container,
  type Delimiters,
  fill,
  isPython,
  type JsonLayout,
  KEY,
  type Notation,
} from "../calls/format.ts";
import { between, MARKS, withoutEnd } from "./probe.ts";

/** The text of a call's arguments, from just after its name to its end. */
export type WriteArguments = (value: object) => string;

const [KEY_A, KEY_B] = MARKS.keys;
const [TEXT_A, TEXT_B] = MARKS.values;
const NUMBERS = [7_310_001, 7_310_002];

/** `text` holds both marked values, each after its key unless it is a list. */
function delimitersOf(
  text: string,
  [first, second]: readonly (string | number)[],
  isList: boolean,
): Delimiters | undefined {
  const [a, b] = [String(first), String(second)];
  const last = between(text, b);
  const open = isList ? between(text, "[", a) : between(text, KEY_A, a);
  const next = between(text, a, isList ? b : KEY_B);
  if (open === undefined || next === undefined || last === undefined) return undefined;
  return {
    open,
    next: isList ? withoutEnd(next, open) : fill(next, KEY_A, KEY),
    last: fill(last, KEY_B, KEY),
  };
}

/** Undefined unless the template puts more around an awkward string, and leaves the string itself as it is. */
function quotedOf(write: WriteArguments, plain: Delimiters): Delimiters | undefined {
  const values = MARKS.values.map((mark) => `${mark} <&>,"\n${mark}`);
  const quoted = delimitersOf(write({ [KEY_A]: values[0], [KEY_B]: values[1] }), values, false);
  return quoted && quoted.open !== plain.open && quoted.open.startsWith(plain.open) ? quoted : undefined;
}

function containerOf(write: WriteArguments, isList: boolean): Container | undefined {
  const of = ([a, b]: readonly unknown[]) => write(isList ? [a, b] : { [KEY_A]: a, [KEY_B]: b });
  const [text, other] = [MARKS.values, NUMBERS].map((values) => delimitersOf(of(values), values, isList));
  if (!text || !other) return undefined;
  const escaped = of([`${TEXT_A}\\\n`, TEXT_B]).includes(`${TEXT_A}\\\\\\n`);
  const backwards = isList ? "" : write({ [KEY_B]: TEXT_B, [KEY_A]: TEXT_A });
  return {
    empty: write(isList ? [] : {}),
    first: isList ? "[" : (between(of(NUMBERS), "", KEY_A) as string),
    text: escaped && text.open === `${other.open}"` ? undefined : text,
    quoted: isList ? undefined : quotedOf(write, text),
    other,
    escapes: escaped ? "required" : undefined,
    sortsKeys: backwards.indexOf(KEY_A) < backwards.indexOf(KEY_B),
  };
}

/** Undefined unless the text is JSON. `text` holds an object of both marked keys, given in backward order. */
export function jsonLayoutOf(text: string): JsonLayout | undefined {
  const pair = String.raw`"(${KEY_A}|${KEY_B})":\s*"\w+"`;
  const match = new RegExp(String.raw`\{\s*${pair},\s*${pair}\s*\}`).exec(text);
  if (!match) return undefined;
  const spaces = match[0].match(/\s+/g)?.join("|");
  const whitespace = spaces === undefined ? "compact" : spaces === " | | " ? "spaced" : "flexible";
  return { whitespace, sortsKeys: match[1] === KEY_A };
}

export const BACKWARDS = { [KEY_B]: TEXT_B, [KEY_A]: TEXT_A };

export function deriveNotation(write: WriteArguments): Notation | undefined {
  const root = containerOf(write, false);
  if (!root) return undefined;
  const { open, last } = root.other;
  const writeValue = (value: unknown) =>
    withoutEnd(between(write({ [KEY_A]: value }), KEY_A + open) ?? "", fill(last, KEY, KEY_A));
  const words = Object.fromEntries(
    [true, false, null].map((word) => [word, writeValue(word) || String(word)]),
  );
  const [asArgument, inList] = [BACKWARDS, [BACKWARDS]].map((value) => jsonLayoutOf(writeValue(value)));
  const list = inList ? undefined : containerOf(writeValue, true);
  const writeDict = asArgument ? (value: object) => writeValue([value]).slice(1, -1) : writeValue;
  const dict = asArgument && inList ? undefined : containerOf(writeDict, false);
  // JSON in the place of a list is read as that list.
  if (list && (list.other.open !== "" || list.other.last !== "]")) return undefined;
  const json = inList ?? { whitespace: list?.other.next === "," ? "compact" : "spaced" };
  // Such a template only puts quotes around a string, but the model has learned from Python itself.
  const quote = root.text?.open.slice(open.length);
  if (isPython(root) && (quote === "'" || quote === '"')) root.escapes ??= "optional";
  return { root, list, dict, hasJsonDicts: asArgument !== undefined, json, words };
}
