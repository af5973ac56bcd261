/** Lark grammars of the kinds that people write, and random ones. Python's Lark reads them all. */

const { raw } = String;

const COMMON = `DIGIT HEXDIGIT INT SIGNED_INT DECIMAL FLOAT SIGNED_FLOAT NUMBER SIGNED_NUMBER ESCAPED_STRING LCASE_LETTER
  UCASE_LETTER LETTER WORD CNAME WS_INLINE WS CR LF NEWLINE SH_COMMENT CPP_COMMENT C_COMMENT SQL_COMMENT _EXP`;

export const SAMPLES: Record<string, string> = {
  ...Object.fromEntries(COMMON.split(/\s+/).map((name) => [name, `start: ${name}\n%import common.${name}`])),
  sums: raw`
    ?start: sum | NAME "=" sum -> assign
    ?sum: product
        | sum "+" product -> add  // a comment
        # and another

        | sum "-" product
    !?product.2: atom | product ("*" | "/") atom
    atom: NUMBER | "-" atom | NAME | "(" sum ")"
    %import common.CNAME -> NAME
    %import common (NUMBER, WS_INLINE)
    %ignore WS_INLINE`,
  queries: raw`
    start: "select"i ("*" | _list{NAME, ","}) "from"i NAME [where] ";"?
    where: "where"i _list{test, AND}
    test: NAME ("=" | "<>") (STRING | "0".."9"~1..3)
    _list{item, joint}: item (joint item)*
    AND.3: "and"i
    NAME.-1: /[a-c]\w*/
    STRING: "'" _STRING_ESC_INNER "'"
    %import common (WS, SQL_COMMENT, C_COMMENT, _STRING_ESC_INNER)
    %ignore WS
    %ignore SQL_COMMENT
    %ignore C_COMMENT`,
  lines: raw`
    start: (entry? _NL)+
    entry: KEY "=" \
      VALUE
    KEY: /[^\W\d]+/
    VALUE: /".*?(?<!\\)(\\\\)*?"/ "i"? | /\d+/
    _NL: /\r?\n/
    %ignore /#[^\n]*/ | /\/\*(.|\n)*?\*\//
    %ignore " "`,
  templates: raw`
    start: twice{boxed, "a"} nest{boxed{/[bc]/}}
    twice{f, x}: f{x} f{x}
    boxed{x}: "[" x "]"
    nest{x}: x | "(" nest{x} ")"`,
  escapes: raw`start: ("\"" | "\\" | "\n\t" | "\x41\u00e9\U0001F600" | "\d" | "\\n" | "#//" | /\/\\[\/"]/ | "\x20".."\x22")~2`,
  flags: raw`start: /a.b/s | /c.d/ | /é\s\S/i | /(?!xx)[xy]{2,3}\W\D/ | /z [ ] # note
    z+/x`,
  cycles: raw`
    start: a
    a: b "x" | c |
    b: a "y" | "z"
    c: [b] "(" a ")"`,
};

const ATOMS = ['"a"', '"b"', '"ab"', '"c"i', '"a".."c"', "/[ab]+/", "/c{1,2}/", "A", "B"];
const TERMINALS = ['"a"+ "b"?', '"x" /[a-c]*?/ "c"', '("a" | "b")~2..3', '["c"] "b"', "/a|b/i"];
const IGNORED = ["", "", '%ignore " "', "%ignore /[ \\n]+/\n%ignore /#.*/"];

export function randomLark(random: () => number): string {
  const pick = (options: string[]) => options[Math.floor(random() * options.length)];
  const some = (write: () => string) => Array.from({ length: 1 + Math.floor(random() * 2.4) }, write);
  const atom = () => pick(random() < 0.35 ? ["start", "p", "_q", `t{${pick(ATOMS)}}`, "t{p}"] : ATOMS);
  const part = () =>
    (random() < 0.2 ? `(${some(atom).join(" | ")})` : atom()) +
    pick(["", "", "", "?", "*", "+", "~2", "~0..2"]);
  const body = () => [...some(() => some(part).join(" ")), pick(ATOMS)].join(pick([" | ", "\n  | "]));
  const terminals = `A: ${pick(TERMINALS)}\nB.2: A "-" | ${pick(['"-"', '"-" A'])}`;
  return `start: ${body()}\n?p: ${body()}\n_q: ${body()}\nt{x}: "(" x ("," x)* ")"\n${terminals}\n${pick(IGNORED)}`;
}
