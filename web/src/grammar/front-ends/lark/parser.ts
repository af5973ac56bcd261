/** Parses a Lark grammar into its definitions. Names may be used before they are defined, so they stay names here. */

import type { CharExpr } from "../../chars/char-expr.ts";
import { charRange, charsOf } from "../../chars/char-set.ts";
import { foldCase } from "../../chars/unicode.ts";
import { schemaToTerm } from "../json-schema/index.ts";
import { anyToken, tokens } from "../rules/literals.ts";
import type { Scanner } from "../rules/scanner.ts";
import { type Node, term } from "../rules/syntax.ts";
import { COMMON } from "./common.ts";

export type Item =
  | { kind: "seq" | "alt"; parts: Item[] }
  | { kind: "repeat"; body: Item; min: number; max: number }
  | { kind: "text"; expr: CharExpr }
  | { kind: "regex"; source: string; flags: string; offset: number }
  /** A token or a schema, which no terminal can hold. */
  | { kind: "node"; node: Node; offset: number }
  | Name;

export type Name = { kind: "name"; name: string; args: Item[]; offset: number };

export interface Definition {
  offset: number;
  body: Item;
  /** Those of a template. */
  parameters: string[];
  /** The rule is one terminal, which ends at its first match. */
  isLazy?: boolean;
}

export interface Definitions {
  byName: Map<string, Definition>;
  ignored: Definition[];
}

/** A line break ends a definition, so it is no space. */
export const SPACE = /[^\S\n]+|\\ *\r?\n|(?:#|\/\/)[^\n]*/y;
const NAME = /[a-zA-Z_](?:\w|-(?!>)){0,500}/y;
const SEQUENCE_END = /[|)\]\n]|->|$/y;
const STRING = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)"(i?)/y;
const REGEX = /\/([^/\\]*(?:\\[\s\S][^/\\]*)*)\/([imslux]*)/y;
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)/g;

/** By what stands in the grammar. */
const WAYS_OUT: [RegExp, string][] = [
  [/%override|%extend/y, "Change the definition itself"],
  [/%declare/y, "Define the terminal"],
  [/%regex|%int_ranges/y, "Write a /pattern/"],
  [/%lark|@[\w-]+/y, "Write its rules in this grammar"],
  [/%if|::/y, "Write a rule for each case"],
  [/&|~(?!\s*[-+\d])/y, "Write one /pattern/, with (?=..) or (?!..)"],
  [/<\[[*^]/y, "List the tokens, or write a /pattern/"],
];

export const isTerminal = (name: string) => /^_*[A-Z]/.test(name);

/** With `isWhole`, the grammar is that of the output itself, and may name tokens and schemas. */
export function parseLark(scanner: Scanner, isWhole: boolean): Definitions {
  const { context, source } = scanner;
  const { exprs } = context.pool.text;
  const byName = new Map<string, Definition>();
  const ignored: Definition[] = [];
  const used: Name[] = [];
  const folded = new Map<string, CharExpr>();
  let parameters: string[] = [];

  function unsupported(what: string, wayOut: string, offset: number): never {
    return scanner.fail(`${what} is not supported. ${wayOut}.`, offset, "unsupported");
  }

  function expected(what: string): never {
    const offset = here();
    for (const [pattern, wayOut] of WAYS_OUT) {
      const found = scanner.take(pattern);
      if (found) unsupported(found[0], wayOut, offset);
    }
    return scanner.expected(what);
  }

  function here(): number {
    scanner.peek();
    return scanner.offset;
  }

  const name = (what = "a name") => (scanner.take(NAME) ?? expected(what))[0];

  /** What follows the opening bracket of a list with commas. */
  function list<T>(read: () => T, closer: string): T[] {
    const items: T[] = [];
    do {
      scanner.grow();
      items.push(read());
    } while (scanner.skip(","));
    scanner.expect(closer);
    return items;
  }

  function define(key: string, definition: Definition): void {
    if (byName.has(key)) scanner.fail(`"${key}" is defined twice. Join the two with |.`, definition.offset);
    byName.set(key, definition);
  }

  function statement(): void {
    const offset = here();
    parameters = [];
    scanner.grow();
    if (scanner.skip("%ignore")) ignored.push({ offset, parameters, body: choice() });
    else if (scanner.skip("%import")) imports(offset);
    else if (scanner.skip("%llguidance")) {
      if (/"ignore_once"\s*:\s*true/.test(json())) scanner.refuse("ignore_once", "Remove it", offset);
    } else definition(offset);
    if (!scanner.sees(/\n|$/y)) expected("the end of the line");
  }

  function definition(offset: number): void {
    scanner.take(/[?!]{1,2}/y);
    const key = name('a rule, as in start: "text", or a line that starts with |');
    const suffixes: Item[] = [];
    const isLazy = scanner.skip("[") && list(() => option(suffixes), "]").includes(true);
    if (!isTerminal(key) && scanner.skip("{")) parameters = list(name, "}");
    scanner.take(/\.\s*[-+]?\d+/y);
    if (scanner.sees(/::=/y))
      scanner.fail('this is EBNF, not Lark. Pass it as { ebnf }, or write rules as in start: "text".');
    if (!scanner.take(/:(?!:)/y)) expected('":", or a line that starts with |');
    const body = choice();
    define(key, {
      offset,
      parameters,
      isLazy,
      body: isLazy ? { kind: "seq", parts: [body, ...suffixes] } : body,
    });
  }

  /** Says whether the option makes its rule lazy. */
  function option(suffixes: Item[]): boolean {
    const offset = here();
    const key = name("an option");
    if (key === "suffix") {
      scanner.expect("=");
      suffixes.push(value());
    } else if (scanner.skip("=") && !scanner.take(/[\d.]+/y)) value();
    if (key === "suffix" || key === "lazy") return true;
    if (!/^(capture|stop_capture|temperature)$/.test(key))
      scanner.refuse(`the option ${key}`, "Use suffix=, or a count in the pattern", offset);
    return false;
  }

  function imports(offset: number): void {
    if (!scanner.take(/common\b/y))
      unsupported("an import from another grammar than common", "Copy its definitions here", offset);
    const one = (canRename?: boolean) => {
      const offset = here();
      const original = name();
      const source =
        COMMON.get(original) ??
        scanner.fail(`common has no ${original}. It has ${[...COMMON.keys()].join(", ")}.`, offset);
      const key = canRename && scanner.skip("->") ? name() : original;
      const known = byName.get(key)?.body;
      if (known?.kind !== "regex" || known.source !== source)
        define(key, { offset, parameters, body: { kind: "regex", source, flags: "", offset } });
    };
    if (scanner.skip("(")) list(one, ")");
    else {
      scanner.expect(".");
      one(true);
    }
  }

  function choice(): Item {
    const options: Item[] = [];
    do {
      const parts: Item[] = [];
      while (!scanner.sees(SEQUENCE_END)) parts.push(repeated());
      if (scanner.skip("->")) name();
      scanner.grow();
      options.push(parts.length === 1 ? parts[0] : { kind: "seq", parts });
    } while (goesOn());
    return options.length === 1 ? options[0] : { kind: "alt", parts: options };
  }

  /** Passes the next bar, which may start a later line. */
  function goesOn(): boolean {
    const offset = here();
    while (scanner.skip("\n"));
    if (scanner.skip("|")) return true;
    scanner.offset = offset;
    return false;
  }

  function repeated(): Item {
    const body = atom();
    const offset = here();
    const sign = scanner.take(/[*+?{]|~(?=\s*[-\d])/y)?.[0];
    if (!sign) return body;
    const least = sign === "~" && scanner.count();
    const [min, max] =
      least === false
        ? scanner.bounds(sign, true)
        : scanner.ordered(least, scanner.skip("..") ? scanner.count() : least, offset);
    return { kind: "repeat", body, min, max };
  }

  function atom(): Item {
    const opener = scanner.take(/[([]/y)?.[0];
    if (!opener) return value();
    const body = scanner.nested(choice);
    scanner.expect(opener === "(" ? ")" : "]");
    return opener === "(" ? body : { kind: "repeat", body, min: 0, max: 1 };
  }

  function value(): Item {
    const offset = here();
    scanner.grow();
    if (source[offset] === '"') return { kind: "text", expr: literal(offset) };
    if (source[offset] === "/") {
      const [, pattern, flags] = scanner.take(REGEX) ?? [];
      if (!pattern || (pattern.includes("\n") && !flags.includes("x")))
        scanner.fail("this / is not closed on its line. Inside a pattern, write \\/ and \\n.", offset);
      return { kind: "regex", source: (flags.includes("x") ? "(?x)" : "") + pattern, flags, offset };
    }
    if (scanner.sees(/%json|<(?!\[[*^])/y)) {
      if (!isWhole)
        unsupported("%json or a <token> in a custom tool", "Use a function, or plain text", offset);
      const node = scanner.skip("%json") ? schema(offset) : anyToken(context, tokens(scanner));
      return { kind: "node", node, offset };
    }
    const key = name('a "literal", a /pattern/, a name or a group');
    const args = scanner.take(/\{(?!\s*[\d,])/y) ? scanner.nested(() => list(value, "}")) : [];
    const item: Name = { kind: "name", name: key, args, offset };
    if (!parameters.includes(key)) used.push(item);
    return item;
  }

  function literal(offset: number): CharExpr {
    const [text, ignoresCase] = string();
    if (scanner.skip("..")) {
      const ends = [text, string()[0]].map((end) => ([...end].length === 1 ? end.codePointAt(0) : undefined));
      const [first = Infinity, last = -1] = ends;
      if (first > last)
        scanner.fail('a range goes from one character up to another, as in "a".."z".', offset);
      return exprs.set(charRange(first, last));
    }
    const exact = exprs.literal(text);
    if (!ignoresCase) return exact;
    return exprs.seqOf(
      Array.from(text, (char) => {
        if (!folded.has(char)) folded.set(char, exprs.set(foldCase(charsOf(char), true)));
        return folded.get(char) as CharExpr;
      }),
    );
  }

  /** As in Lark, an unknown escape keeps its backslash. */
  function string(): [text: string, flag: string] {
    const offset = here();
    const [, written, flag] = scanner.take(STRING) ?? scanner.expected('a "literal" that ends on its line');
    const text = written.replace(ESCAPE, (whole, code: string) => {
      if (code.length > 1 && /^[xuU]/.test(code)) return String.fromCodePoint(Number(`0x${code.slice(1)}`));
      if ("xuU".includes(code)) scanner.fail(`${whole} lacks digits. Write \\\\ for a backslash.`, offset);
      return '\n\r\t\f"\\'['nrtf"\\'.indexOf(code)] ?? whole;
    });
    return [text, flag];
  }

  function schema(offset: number): Node {
    const [path] = scanner.locate("", offset);
    return term(schemaToTerm(context, json(), { path, padded: false }));
  }

  /** The text of the JSON object that comes next. */
  function json(): string {
    while (scanner.skip("\n"));
    const start = here();
    scanner.expect("{");
    for (let depth = 1; depth > 0; ) {
      const [part] =
        scanner.take(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]|[^"{}]+/y) ??
        scanner.fail("this { is never closed.", start);
      depth += Number(part === "{") - Number(part === "}");
    }
    const text = source.slice(start, scanner.offset);
    try {
      JSON.parse(text);
    } catch (error) {
      scanner.fail(`this is not JSON: ${(error as Error).message}.`, start);
    }
    return text;
  }

  while (scanner.peek()) if (!scanner.skip("\n")) statement();
  for (const { name, offset } of used) {
    if (byName.has(name)) continue;
    const wayOut = COMMON.has(name)
      ? `Add %import common.${name}`
      : 'Define it, or write a "literal" or a /pattern/';
    scanner.fail(`"${name}" is not defined. ${wayOut}.`, offset);
  }
  return { byName, ignored };
}
