/** Reads the one value that pasted JavaScript, TypeScript or Python spells out. Whatever would have to run is refused. */

import { parser as javascript } from "@lezer/javascript";
import { parser as python } from "@lezer/python";
import { unescaped } from "../../src/chat/calls/python-strings.ts";
import { shortened, unfenced } from "../format.ts";
import { parsed, type SyntaxNode } from "../json-tree.ts";

const JS = javascript.configure({ dialect: "ts", strict: true });
const PYTHON = python.configure({ strict: true });
/** A script, an object alone, and members that were cut out of one. */
const READINGS = [JS, PYTHON].flatMap((parser) =>
  [
    ["", ""],
    ["(", "\n)"],
    ["({", "\n})"],
  ].map(([open, close]) => ({ parser, open, close })),
);
const STATEMENT = /^(?:(?:Expression|Assign)Statement|(?:Export|Variable)Declaration|AssignmentExpression)$/;
const NO_PART = /Comment$|^(?:;|export|default|const|let|var|await|new)$/;
/** Calls that stand for their one argument, or in Python for their keyword arguments. */
const PASSES_ON =
  /^(?:JSON\.stringify|json\.dumps|Object\.freeze|jsonSchema|dict|.+\.(?:create|generate_?[cC]ontent))$/;
const WORDS: Record<string, string> = { True: "true", False: "false", None: "null" };
/** Escapes that mean what their author sees. JavaScript drops the backslash of any other, and `\b` is a backspace. */
const PLAIN_ESCAPE = /^\\(?:[\\'"\nfnrtv]|x[\da-fA-F]{2}|u[\da-fA-F]{4})/;

export class Unreadable extends Error {
  /** With no reason, the text is not even code. */
  constructor(
    readonly offset: number,
    reason = "",
  ) {
    super(reason);
  }
}

/** Throws the `Unreadable` of the reading that got furthest. */
export function readCode<Value>(source: string, read: (code: Code, value: SyntaxNode) => Value): Value {
  const bare = unfenced(source).replace(/,$/, "");
  const failures: Unreadable[] = [];
  for (const { parser, open, close } of READINGS) {
    const [text, shift] = [open + bare + close, source.indexOf(bare) - open.length];
    try {
      return new Code(text, parser === PYTHON, shift).read(parser.parse(text).topNode, read);
    } catch (error) {
      const offset = Math.min(source.length, Math.max(0, shift + Number(/\d+$|$/.exec(String(error)))));
      failures.push(error instanceof Unreadable ? error : new Unreadable(offset));
    }
  }
  throw failures.sort((a, b) => Number(!a.message) - Number(!b.message) || b.offset - a.offset)[0];
}

function partsOf(node: SyntaxNode): SyntaxNode[] {
  const parts: SyntaxNode[] = [];
  for (let part = node.firstChild; part; part = part.nextSibling) parts.push(part);
  return parts.filter(({ name }) => !NO_PART.test(name));
}

export class Code {
  private declared: { name: string; value: SyntaxNode; isUsed?: boolean }[] = [];

  constructor(
    private readonly source: string,
    readonly isPython: boolean,
    private readonly shift: number,
  ) {}

  /** The last statement has the value. An earlier one that is no part of it might change it, or be the one meant. */
  read<Value>(script: SyntaxNode, read: (code: Code, value: SyntaxNode) => Value): Value {
    const statements = partsOf(script).filter(({ name }) => !name.startsWith("Import"));
    this.declared = statements.map((statement) => this.declaration(statement));
    const result = read(this, this.declared.pop()?.value ?? script);
    const unused = this.declared.find(({ isUsed }) => !isUsed);
    return unused ? this.refuse(unused.value, "is no part of the last value. Paste one value alone") : result;
  }

  text({ from, to }: SyntaxNode): string {
    return this.source.slice(from, to);
  }

  refuse(node: SyntaxNode, problem = "is not a plain value, and the page runs no code"): never {
    throw new Unreadable(
      node.from + this.shift,
      `${shortened(this.text(node).split("\n")[0], 30)} ${problem}.`,
    );
  }

  /** What a name, brackets or a type assertion stand for. */
  resolve(node: SyntaxNode): SyntaxNode {
    const parts = partsOf(node);
    if (node.name === "ParenthesizedExpression" && parts.length === 3) return this.resolve(parts[1]);
    if (node.name === "AwaitExpression" || /^(?:as|satisfies)$/.test(parts[1]?.name))
      return this.resolve(parts[0]);
    if (node.name !== "VariableName" && node.name !== "PropertyDefinition") return node;
    const known = this.declared.findLast(
      ({ name, value }) => name === this.text(node) && value.to <= node.from,
    );
    if (!known) return this.refuse(node, "is not defined here. Write its value in its place");
    known.isUsed = true;
    return this.resolve(known.value);
  }

  /** What stands between the commas of a list, an object or a call. */
  items(node: SyntaxNode): SyntaxNode[][] {
    const items: SyntaxNode[][] = [[]];
    for (const part of partsOf(node.getChild("ArgList") ?? node).slice(1, -1)) {
      if (part.name === ",") items.push([]);
      else items[items.length - 1].push(...(part.name === "Property" ? partsOf(part) : [part]));
    }
    if (items.at(-1)?.length === 0) items.pop();
    return items.some((item) => item.length === 0) ? this.refuse(node, "has a comma too many") : items;
  }

  callee(node: SyntaxNode): string {
    return node.getChild("ArgList") ? this.text(partsOf(node)[0]) : "";
  }

  /** As JSON text, so that numbers keep every digit and keys their order. */
  json(given: SyntaxNode): string {
    const node = this.resolve(given);
    const isCall = PASSES_ON.test(this.callee(node));
    const isList = /^(?:Array|Tuple)Expression$/.test(node.name);
    if (!isCall && !isList && !/^(?:Object|Dictionary)Expression$/.test(node.name)) return this.scalar(node);
    const items = this.items(node);
    if (isCall && this.callee(node) !== "dict" && items.length === 1 && items[0].length === 1)
      return this.json(items[0][0]);
    const members = items.map(([first, sign, value, ...rest]) => {
      const isShorthand = !sign && first.name === "PropertyDefinition";
      if (isList ? sign : !isShorthand && (!value || rest.length > 0 || !/^[:=]$/.test(this.text(sign))))
        this.refuse(first);
      if (isList) return this.json(first);
      const isName =
        isCall || first.name === "PropertyDefinition" || /^(?:0|[1-9]\d{0,14})$/.test(this.text(first));
      return `${JSON.stringify(isName ? this.text(first) : this.string(first))}: ${this.json(value ?? first)}`;
    });
    const [open, close] = isList ? "[]" : "{}";
    const line = open + members.join(", ") + close;
    return /^.{0,60}$/.test(line)
      ? line
      : `${open}${`\n${members.join(",\n")}`.replaceAll("\n", "\n  ")}\n${close}`;
  }

  string(given: SyntaxNode): string {
    const node = this.resolve(given);
    const parts = partsOf(node);
    if (node.name === "BinaryExpression" && this.text(parts[1]) === "+")
      return this.string(parts[0]) + this.string(parts[2]);
    if (node.name === "ContinuedString") {
      // Python joins neighbouring strings, but anywhere else than in round brackets a comma was more likely lost.
      if (!/^(?:Parenthesized|ArgList)/.test(node.parent?.name ?? ""))
        this.refuse(node, "lacks a comma, or round brackets");
      return parts.map((part) => this.string(part)).join("");
    }
    // The parsers take a string that its line's end cuts off.
    const [, prefix, quote, body] =
      /^([rRuU]?|String\.raw)("""|'''|["'`])((?:[^\\]|\\.)*)\2$/s.exec(this.text(node)) ?? [];
    const isFilled = (node.getChild("TemplateString") ?? node).getChild("Interpolation");
    if (!quote || isFilled || !/String$|^TaggedTemplate/.test(node.name)) return this.refuse(node);
    if (/r/i.test(prefix)) return body;
    return body.replace(/\\(?:u\{(\w+)\}|[xuU][\da-fA-F]*|.)/gs, (written, hex) => {
      if (hex && !this.isPython) return String.fromCodePoint(Number(`0x${hex}`));
      if (PLAIN_ESCAPE.test(written)) return unescaped(written, true);
      if (this.isPython && /^\\(?:U[\da-fA-F]{8}|[^abxuUN0-7])/.test(written))
        return unescaped(written, true);
      if (!this.isPython && (/[`/]/.test(written) || (quote === "`" && written === "\\$"))) return written[1];
      return this.refuse(node, `loses the backslash of ${written} in your app too. Write \\${written}`);
    });
  }

  private scalar(node: SyntaxNode): string {
    const text = this.text(node);
    if (/^(?:Boolean|None$|null$)/.test(node.name)) return WORDS[text] ?? text;
    if (node.name !== "Number" && node.name !== "UnaryExpression") return JSON.stringify(this.string(node));
    const digits = text.replace(/^\+|(?<=\d)_|(?<=\d)\.$/g, "").replace(/^(-?)\./, "$10.");
    return typeof parsed(digits) === "number" ? digits : this.refuse(node, "is no JSON number");
  }

  private declaration(node: SyntaxNode): { name: string; value: SyntaxNode } {
    if (!STATEMENT.test(node.name)) return { name: "", value: node };
    const parts = partsOf(node);
    const sign = parts.findIndex((part) => this.text(part) === "=");
    if (parts.length !== sign + 2 || parts[0].name.endsWith("Pattern"))
      this.refuse(node, "is more than one value. Paste one alone");
    return sign < 0 ? this.declaration(parts[0]) : { name: this.text(parts[0]), value: parts[sign + 1] };
  }
}
