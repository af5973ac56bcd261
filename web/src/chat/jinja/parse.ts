/**
 * Reads a template into a tree. The expressions and statements are parsed by @huggingface/jinja. The text between
 * them is cut here, since the library trims by patterns that also reach into strings, and knows no `raw` or `+`.
 */

import { parse, tokenize } from "@huggingface/jinja";

type Token = ReturnType<typeof tokenize>[number];

export type Name = { type: "Identifier"; value: string };
export type CallNode = { type: "CallExpression"; callee: Expression; args: Argument[] };
export type Keyword = { type: "KeywordArgumentExpression"; key: Name; value: Expression };
export type Argument =
  | Expression
  | Keyword
  | { type: "SpreadExpression"; argument: Expression }
  | { type: "KeywordSpreadExpression"; argument: Expression };
export type Slice = { type: "SliceExpression"; start?: Expression; stop?: Expression; step?: Expression };
export type Binary = { type: "BinaryExpression"; operator: Token; left: Expression; right: Expression };

export type Expression =
  | Name
  | CallNode
  | Binary
  | { type: "StringLiteral"; value: string }
  | { type: "IntegerLiteral" | "FloatLiteral"; value: number }
  | { type: "ArrayLiteral" | "TupleLiteral"; value: Expression[] }
  | { type: "ObjectLiteral"; value: Map<Expression, Expression> }
  | { type: "MemberExpression"; object: Expression; property: Expression | Slice; computed: boolean }
  | { type: "UnaryExpression"; operator: Token; argument: Expression }
  | { type: "FilterExpression"; operand: Expression; filter: Expression }
  | { type: "SelectExpression"; lhs: Expression; test: Expression }
  | { type: "Ternary"; condition: Expression; trueExpr: Expression; falseExpr: Expression };

export type Loop = {
  type: "For";
  loopvar: Expression;
  iterable: Expression;
  body: Statement[];
  defaultBlock: Statement[];
};

export type Statement =
  | Expression
  | Loop
  | { type: "If"; test: Expression; body: Statement[]; alternate: Statement[] }
  | { type: "Break" | "Continue" }
  | { type: "Set"; assignee: Expression; value: Expression | null; body: Statement[] }
  | { type: "Macro"; name: Name; args: (Name | Keyword)[]; body: Statement[] }
  | { type: "CallStatement"; call: CallNode; callerArgs: (Name | Keyword)[] | null; body: Statement[] }
  | { type: "FilterStatement"; filter: Expression; body: Statement[] };

/** One that is never closed takes the rest of the text, which is then not searched again. */
const STRING = /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/gs;
const LITERAL = new RegExp(String.raw`${STRING.source}|(?<![\w.])\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?`, "gs");
const token = (type: Token["type"], value = ""): Token => ({ type, value });

export function parseTemplate(template: string): Statement[] {
  const source = template.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const tokens: Token[] = [];
  const opening = /\{([{%#])([-+]?)/g;
  const rawEnd = /\{(%)([-+]?)(?=\s*endraw\s*[-+]?%\})/g;
  let isRaw = false;
  for (let offset = 0; offset < source.length; ) {
    const finder: RegExp = isRaw ? rawEnd : opening;
    finder.lastIndex = offset;
    const match = finder.exec(source);
    let text = source.slice(offset, match?.index);
    if (match?.[2] === "-") text = text.trimEnd();
    else if (match && match[1] !== "{" && !match[2]) text = unindented(text, source[offset - 1]);
    if (text) tokens.push(token("Text", text));
    if (!match) break;

    const kind = match[1];
    const end = tagEnd(source, finder.lastIndex, kind);
    const [, body, sign] = /^(.*?)([-+]?)$/s.exec(source.slice(finder.lastIndex, end)) as RegExpExecArray;
    offset = end + 2;
    if (sign === "-") while (/\s/.test(source[offset] ?? "")) offset++;
    isRaw = kind === "%" && body.trim() === "raw";
    if (kind !== "{" && !sign && !isRaw && source[offset] === "\n") offset++;
    if (kind === "#" || (kind === "%" && /^(end)?(raw|generation)$/.test(body.trim()))) continue;
    const code = (kind === "%" ? plainStatement(body) : body).replace(LITERAL, plainLiteral);
    const tag = `{${kind} ${code} ${kind === "%" ? "%" : "}"}}`;
    for (const each of shortTuples(testsAsFilters(tokenize(tag)))) tokens.push(each);
  }
  try {
    return parse(tokens).body as Statement[];
  } catch (error) {
    // The parser reads past its last token.
    throw error instanceof TypeError ? new Error("a block is never closed") : error;
  }
}

/** The parser knows no `with`, so `with a = 1` becomes `filter with(a = 1)`. Jinja allows Python's colon. */
function plainStatement(body: string): string {
  const statement = body.trim().replace(/:$/, "");
  return statement === "endwith" ? "endfilter" : statement.replace(/^with\b(.*)/s, "filter with($1)");
}

/** Drops the indent of a tag that starts its line. */
function unindented(text: string, before = "\n"): string {
  const lineStart = text.lastIndexOf("\n") + 1;
  const startsLine = lineStart > 0 || before === "\n";
  return startsLine && text.slice(lineStart).trim() === "" ? text.slice(0, lineStart) : text;
}

/** Where the two characters that close a tag are. */
function tagEnd(source: string, start: number, kind: string): number {
  const closer = kind === "{" ? "}}" : `${kind}}`;
  const parts = kind === "#" ? /#/g : new RegExp(`${STRING.source}|[{}%]`, "gs");
  parts.lastIndex = start;
  let depth = 0;
  for (let part = parts.exec(source); part; part = parts.exec(source)) {
    if (depth === 0 && source.startsWith(closer, part.index)) return part.index;
    depth += Number(part[0] === "{") - Number(part[0] === "}");
  }
  throw new Error(`the tag on line ${source.slice(0, start).split("\n").length} is never closed`);
}

/** Python keeps the backslash of an unknown escape, and has more ways to write a character or a number. */
function plainLiteral(literal: string): string {
  if (/^\d/.test(literal)) return literal.replaceAll("_", "").replace(/^.*e.*/i, "('$&' | float)");
  return literal.replace(
    /\\(?:([0-7]{1,3})|U([\da-fA-F]{8})|([^ntrbfvxu'"\\]))|\\./gs,
    (whole, octal, wide, other) => {
      if (other) return other === "\n" ? "" : `\\${whole}`;
      if (!octal && !wide) return whole;
      return String.fromCodePoint(Number.parseInt(octal ?? wide, octal ? 8 : 16)).replace(/['"\\]/, "\\$&");
    },
  );
}

const OPERATOR_WORDS = ["and", "or", "not", "in", "if", "elif", "else"];

/** The parser knows neither `()` nor `(a,)`, so they become `([a,] | "as tuple")`. */
function shortTuples(tokens: Token[]): Token[] {
  const opens: number[] = [];
  for (let index = 0; index < tokens.length; index++) {
    if (tokens[index].type === "OpenParen") opens.push(index);
    const open = tokens[index].type === "CloseParen" && opens.pop();
    if (!open || !/Comma|OpenParen/.test(tokens[index - 1].type)) continue;
    const { type, value } = tokens[open - 1];
    if (type === "Identifier" ? !OPERATOR_WORDS.includes(value) : type.startsWith("Close")) continue;
    tokens.splice(index, 0, token("CloseSquareBracket"), token("Pipe"), token("Identifier", "as tuple"));
    tokens.splice(open + 1, 0, token("OpenSquareBracket"));
    index += 4;
  }
  return tokens;
}

const ENDS_A_TEST = ["and", "or", "else", "if", "is"];

/** The parser knows no test with an argument, so `x is not eq 1` becomes `x | "is not eq"(1)`, which binds the same. */
function testsAsFilters(tokens: Token[]): Token[] {
  const isWord = (index: number, word: string) =>
    tokens[index]?.type === "Identifier" && tokens[index].value === word;
  for (let index = 0; index < tokens.length - 2; index++) {
    if (!isWord(index, "is") || tokens[index - 1].type === "Dot") continue;
    const words = tokens.slice(index, index + (isWord(index + 1, "not") ? 3 : 2));
    const name = token("Identifier", words.map(({ value }) => value).join(" "));
    tokens.splice(index, words.length, token("Pipe"), name);
    const start = index + 2;
    if (!/Identifier|Literal|OpenSquare|OpenCurly/.test(tokens[start]?.type)) continue;
    if (ENDS_A_TEST.some((word) => isWord(start, word))) continue;
    tokens.splice(operandEnd(tokens, start), 0, token("CloseParen"));
    tokens.splice(start, 0, token("OpenParen"));
  }
  return tokens;
}

/** The end of a literal or a name, with its subscripts and calls. */
function operandEnd(tokens: Token[], start: number): number {
  let end = start;
  let depth = 0;
  const goesOn = () => tokens[end - 1].type === "Dot" || /Dot|OpenParen|OpenSquare/.test(tokens[end].type);
  do {
    const { type } = tokens[end++];
    depth += Number(type.startsWith("Open")) - Number(type.startsWith("Close"));
  } while (end < tokens.length && (depth > 0 || goesOn()));
  return end;
}
