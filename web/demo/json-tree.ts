/** A JSON text with the place of each value, so that a JSON pointer and an offset can find each other. */

import { jsonLanguage } from "@codemirror/lang-json";

export interface Span {
  from: number;
  to: number;
}

type SyntaxNode = ReturnType<typeof jsonLanguage.parser.parse>["topNode"];

const VALUES = new Set(["Object", "Array", "String", "Number", "True", "False", "Null"]);

export function pointerTo(parent: string, key: string | number): string {
  return `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined if the text is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class JsonTree {
  private readonly root: SyntaxNode;

  constructor(readonly source: string) {
    this.root = jsonLanguage.parser.parse(source).topNode;
  }

  /** The offset of the first fault of syntax, if there is one. */
  firstError(): number | undefined {
    const cursor = this.root.cursor();
    do if (cursor.type.isError) return cursor.from;
    while (cursor.next());
    return undefined;
  }

  /** The deepest value on the pointer's way. */
  value(pointer: string): Span {
    const { from, to } = this.follow(pointer).value ?? { from: 0, to: 0 };
    return { from, to };
  }

  /** A value as it was written, with every digit and its keys in their order. */
  text(pointer: string): string {
    const { from, to } = this.value(pointer);
    return this.source.slice(from, to);
  }

  /** What to underline: a value with its key, but of a container only the bracket and not every line. */
  mark(pointer: string): Span {
    const { from, value } = this.follow(pointer);
    if (!value) return { from: 0, to: 0 };
    return { from, to: this.source.slice(value.from, value.to).includes("\n") ? value.from + 1 : value.to };
  }

  /** The string or number that holds the offset or ends there. */
  scalarAt(offset: number): Span | undefined {
    const nodes = [this.root.resolveInner(offset, -1), this.root.resolveInner(offset, 1)];
    const node = nodes.find(({ name, to }) => {
      return name === "Number" || ((name === "String" || name === "PropertyName") && offset < to);
    });
    return node && { from: node.from, to: node.to };
  }

  private follow(pointer: string): { from: number; value: SyntaxNode | null } {
    let value = this.root.firstChild;
    let from = value?.from ?? 0;
    for (const segment of pointer.split("/").slice(1)) {
      const member = value && this.member(value, segment.replaceAll("~1", "/").replaceAll("~0", "~"));
      if (!member) break;
      from = member.from;
      value = member.name === "Property" ? member.lastChild : member;
    }
    return { from, value };
  }

  private member(container: SyntaxNode, key: string): SyntaxNode | undefined {
    const children: SyntaxNode[] = [];
    for (let child = container.firstChild; child; child = child.nextSibling) children.push(child);
    if (container.name === "Array") return children.filter(({ name }) => VALUES.has(name))[Number(key)];
    // Of two equal keys, JSON.parse keeps the last.
    return children.findLast((child) => {
      const name = child.getChild("PropertyName");
      return name && parsed(this.source.slice(name.from, name.to)) === key;
    });
  }
}
