/** Reads JSON text, and remembers the two things that `JSON.parse` loses: long numbers and the order of numeric keys. */

import { WebConstrainError } from "../../errors.ts";
import { LIMITS, limitError } from "../limits.ts";

/** For each container, the first token of each member's value, in the order written. */
const written = new WeakMap<object, Map<string, string>>();

const LOSES_DETAIL = /[\d.]{16}|\d[eE][+-]?\d{3}|"\d+"\s*:/;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s",:[\]{}]+|[[\]{}]/g;

export function parseJson(source: string, path: string): unknown {
  if (source.length > LIMITS.sourceLength) {
    throw limitError(`The JSON text is longer than ${LIMITS.sourceLength} characters`, path);
  }
  const text = source.replace(/^\ufeff/, "");
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reason = error.message.replace(/at position (\d+).*/, (_, offset) => {
      const lines = text.slice(0, Number(offset)).split("\n");
      return `at line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
    });
    throw new WebConstrainError("invalid-json", `The text is not valid JSON: ${reason}.`, path);
  }
  if (LOSES_DETAIL.test(text)) recordTokens(text, value);
  return value;
}

/** Walks valid text beside its parsed value. Of two equal keys the later wins, here as there. */
function recordTokens(text: string, root: unknown): void {
  const open = (value: unknown, isArray: boolean) => {
    const tokens = new Map<string, string>();
    if (typeof value === "object" && value !== null) written.set(value, tokens);
    return { members: Object(value), isArray, tokens };
  };
  const stack = [open([root], true)];
  let key: string | undefined;
  for (const [token] of text.matchAll(TOKEN)) {
    const { members, isArray, tokens } = stack[stack.length - 1];
    if (token === "]" || token === "}") stack.pop();
    else if (!isArray && key === undefined) key = JSON.parse(token);
    else {
      key ??= String(tokens.size);
      tokens.set(key, token);
      const value = Object.hasOwn(members, key) ? members[key] : undefined;
      if (token === "[" || token === "{") stack.push(open(value, token === "["));
      key = undefined;
    }
  }
}

/** The keys that JSON text would hold, in the order written. */
export function keysOf(object: object): string[] {
  const tokens = written.get(object);
  if (tokens) return [...tokens.keys()];
  return Object.keys(object).filter((key) => (object as Record<string, unknown>)[key] !== undefined);
}

/** The digits of the number at `container[key]`, as written if `parseJson` read it. */
export function numberText(container: object, key: string): string {
  return written.get(container)?.get(key) ?? String((container as Record<string, unknown>)[key]);
}

/** An object that keeps the order of numeric keys. Its members must be no numbers. */
export function objectOf(members: ReadonlyMap<string, unknown>): Record<string, unknown> {
  const object = Object.fromEntries(members);
  written.set(object, new Map(Array.from(members.keys(), (key) => [key, ""])));
  return object;
}

export function pointerTo(path: string, key: string): string {
  return `${path}/${/[~/]/.test(key) ? key.replaceAll("~", "~0").replaceAll("/", "~1") : key}`;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
