/**
 * Spells a text's automaton as the inside of a string literal of JSON or Python. The speller's own strings end with
 * their quote, so a grammar could not join several. ASCII keeps to its usual spelling, whose tokens can be forced.
 */

import type { CharEdge, CharState } from "../../grammar/chars/automaton.ts";
import { ALL_CHARS, charRange, charsOf, subtract, union } from "../../grammar/chars/char-set.ts";
import { hexEscape, hexRange, narrow } from "../../grammar/lexemes/speller.ts";
import { once } from "../once.ts";

export type Quote = '"' | "'";

const IN_HEX = subtract(ALL_CHARS, union(charRange(0x20, 0x7f), charsOf("\b\f\n\r\t")));
const HEX_DIGITS = Array.from("0123456789abcdef", (digit) => digit + digit.toUpperCase());

function escaper(quote: Quote): (state: CharState) => CharState {
  const raw = subtract(ALL_CHARS, union(charRange(0, 0x1f), charsOf(`${quote}\\`)));
  /** The letter after a backslash, and the character that it stands for. */
  const letters = Object.entries({
    b: "\b",
    f: "\f",
    n: "\n",
    r: "\r",
    t: "\t",
    "\\": "\\",
    '"': '"',
    [quote]: quote,
  });
  /** Equal states stay equal, so that they share what is cached about them. */
  const known = new WeakMap<CharState, CharState>();

  function spell(text: string): string {
    const json = JSON.stringify(text).slice(1, -1);
    return quote === '"' ? json : json.replaceAll("'", "\\'");
  }

  function escaped(state: CharState): CharState {
    const { accepting, isFleeting } = state;
    const edges = () => [
      ...narrow(state.edges(), raw).map(({ chars, target }) => ({ chars, target: escaped(target) })),
      ...into("\\", [
        ...letters.flatMap(([letter, char]) => onto(letter, narrow(state.edges(), charsOf(char)))),
        ...hex("u", narrow(state.edges(), IN_HEX), ""),
      ]),
    ];
    const result = known.get(state) ?? {
      accepting,
      isFleeting,
      edges: isFleeting ? edges : once(edges),
      shortest: () => spell(state.shortest()),
      standInWithin: (length, anyShortest) => escaped(state.standInWithin?.(length, anyShortest) ?? state),
    };
    known.set(state, result);
    return result;
  }

  /** The last character of an escape. `edges` holds what it stands for, if that can come here. */
  const onto = (written: string, edges: CharEdge[]): CharEdge[] =>
    edges.map(({ target }) => ({ chars: charsOf(written), target: escaped(target) }));

  /** The backslash. */
  function into(written: string, edges: CharEdge[]): CharEdge[] {
    const ways = () => edges.map(({ chars, target }) => String.fromCharCode(chars[0]) + target.shortest());
    return within(written, edges, () => edges, ways);
  }

  /** One more character of a `\u` escape, after which `typed` has followed the first `\u`. */
  function hex(written: string, all: CharEdge[], typed: string): CharEdge[] {
    const edges = narrow(all, hexRange(typed));
    if (typed.length === (/^d[89ab]/.test(typed) ? 10 : 4)) return onto(written, edges);
    const next = typed.length === 4 ? ["\\"] : typed.length === 5 ? ["u"] : HEX_DIGITS;
    const rest = (codePoint: number) => hexEscape(String.fromCodePoint(codePoint)).slice(2 + typed.length);
    return within(
      written,
      edges,
      once(() => next.flatMap((chars) => hex(chars, edges, typed + chars[0]))),
      () => edges.map(({ chars, target }) => rest(chars[0]) + escaped(target).shortest()),
    );
  }

  return escaped;
}

/** The edge to a state inside an escape, if the escape leads anywhere. `ways` are the texts that finish from there. */
function within(
  written: string,
  ahead: CharEdge[],
  edges: () => CharEdge[],
  ways: () => string[],
): CharEdge[] {
  if (ahead.length === 0) return [];
  const shortest = () => ways().reduce((best, text) => (text.length < best.length ? text : best));
  const isFleeting = ahead.some(({ target }) => target.isFleeting);
  return [{ chars: charsOf(written), target: { accepting: false, isFleeting, edges, shortest } }];
}

export const ESCAPED = { '"': /* @__PURE__ */ escaper('"'), "'": /* @__PURE__ */ escaper("'") };
