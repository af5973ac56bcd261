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
      const options = Array.from(this.children, ([piece, child]) => terms.seq(piece, child.term));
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
    for (const [piece, after] of rest()) {
      children.set(piece, (children.get(piece) ?? new ContainerTrie(this.syntax)).adding(after));
    }
  }
}

function chain(pieces: Term[], next: Rest, index = 0): Rest {
  return index < pieces.length ? () => [[pieces[index], chain(pieces, next, index + 1)]] : next;
}

function spell(syntax: Syntax, value: unknown, next: Rest): Rest {
  const { terms, gap, comma, colon } = syntax;
  const byte = (char: string) => terms.bytes(char);
  if (typeof value === "string") {
    return chain([byte('"'), ...Array.from(value, (char) => anySpelling(syntax, char)), byte('"')], next);
  }
  if (typeof value === "number") {
    const text = plain(decimal(value));
    const zeros = terms.repeat(byte("0"), 0, Infinity);
    const padding = text.includes(".") ? zeros : terms.repeat(terms.seq(byte("."), zeros), 0, 1);
    return chain([terms.repeat(byte("-"), 0, Number(value === 0)), ...Array.from(text, byte), padding], next);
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
