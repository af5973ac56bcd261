/**
 * A persistent set of arrays and objects, as a term that recognises each in every spelling and key order. It is a
 * trie over pieces of text, and is expanded only where it is read: an object has too many orders to list.
 */

import { utf8 } from "../../lexemes/bytes.ts";
import type { Term } from "../../terms/term.ts";
import { decimal, plain } from "./decimal.ts";
import type { Syntax } from "./syntax.ts";

/** The rest of one value: each piece that can come next, and what follows it. */
type Rest = () => [Term, Rest][];

interface Pending {
  readonly rest: Rest;
  readonly others: Pending | undefined;
}

export class ContainerTrie {
  private recognizer: Term | undefined;

  /** A node holds either its values, unread, or its children. */
  constructor(
    private readonly syntax: Syntax,
    private readonly pending?: Pending,
    private children?: Map<Term, ContainerTrie>,
  ) {}

  with(value: object): ContainerTrie {
    return this.adding(spell(this.syntax, value, () => []));
  }

  get term(): Term {
    const { terms } = this.syntax;
    this.recognizer ??= terms.lazy(() => {
      if (!this.children) {
        this.children = new Map();
        for (let list = this.pending; list; list = list.others) this.insert(this.children, list.rest);
      }
      const options = Array.from(this.children, ([start, child]) => terms.seq(start, child.term));
      return options.length > 0 ? terms.alt(options) : terms.empty;
    });
    return this.recognizer;
  }

  private adding(rest: Rest): ContainerTrie {
    if (!this.children) return new ContainerTrie(this.syntax, { rest, others: this.pending });
    const children = new Map(this.children);
    this.insert(children, rest);
    return new ContainerTrie(this.syntax, undefined, children);
  }

  private insert(children: Map<Term, ContainerTrie>, rest: Rest): void {
    for (const [start, after] of rest()) {
      children.set(start, (children.get(start) ?? new ContainerTrie(this.syntax)).adding(after));
    }
  }
}

function chain(parts: Term[], next: Rest, index = 0): Rest {
  return index < parts.length ? () => [[parts[index], chain(parts, next, index + 1)]] : next;
}

/** Equal pieces must be one branch, and `Terms` tells equal terms only within an epoch. */
const pieces = new WeakMap<Syntax, Map<string, Term>>();

function piece(syntax: Syntax, name: string, build: () => Term): Term {
  const known = pieces.get(syntax) ?? new Map<string, Term>();
  if (!known.has(name)) pieces.set(syntax, known.set(name, build()));
  return known.get(name) as Term;
}

function spell(syntax: Syntax, value: unknown, next: Rest): Rest {
  const { terms, gap, comma, colon } = syntax;
  const byte = (text: string) => piece(syntax, text, () => terms.bytes(text));
  const times = (name: string, body: Term, most: number) =>
    piece(syntax, name, () => terms.repeat(body, 0, most));
  if (typeof value === "string") {
    return chain(
      [
        byte('"'),
        ...Array.from(value, (char) => piece(syntax, `"${char}`, () => anySpelling(syntax, char))),
        byte('"'),
      ],
      next,
    );
  }
  if (typeof value === "number") {
    const text = plain(decimal(value));
    const zeros = times("zeros", byte("0"), Infinity);
    const padding = text.includes(".") ? zeros : times("fraction", terms.seq(byte("."), zeros), 1);
    return chain(
      [value === 0 ? times("sign", byte("-"), 1) : terms.empty, ...Array.from(text, byte), padding],
      next,
    );
  }
  if (typeof value !== "object" || !value) return chain([byte(String(value))], next);

  const isArray = Array.isArray(value);
  const members =
    (left: [string, unknown][], separator: Term): Rest =>
    () => {
      if (left.length === 0) return chain([gap, byte(isArray ? "]" : "}")], next)();
      return left.slice(0, isArray ? 1 : undefined).map(([key, item], index): [Term, Rest] => {
        const others: Rest = () =>
          members(
            left.filter((_, at) => at !== index),
            comma,
          )();
        const rest: Rest = () => spell(syntax, item, left.length > 1 ? chain([gap], others) : others)();
        return [separator, isArray ? rest : spell(syntax, key, chain([colon], rest))];
      });
    };
  return chain([byte(isArray ? "[" : "{")], members(Object.entries(value), gap));
}

function anySpelling({ terms }: Syntax, char: string): Term {
  const hex = Array.from({ length: char.length }, (_, at) =>
    char.charCodeAt(at).toString(16).padStart(4, "0"),
  );
  const inEitherCase = (digit: string) => terms.alt([terms.bytes(digit), terms.bytes(digit.toUpperCase())]);
  return terms.alt([
    terms.bytes(utf8(JSON.stringify(char).slice(1, -1))),
    char === "/" ? terms.bytes("\\/") : terms.never,
    terms.seqOf(hex.flatMap((digits) => [terms.bytes("\\u"), ...Array.from(digits, inEitherCase)])),
  ]);
}
