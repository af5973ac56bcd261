/**
 * Prose or calls, in a format that is plain JSON with no marker. Nothing holds a model to the one spelling that it
 * was shown, so the others that small models write are calls too: typed, indented, fenced, in a list or after a tag.
 */

import type { CharExpr } from "../../grammar/chars/char-expr.ts";
import type { Context } from "../../grammar/front-ends/context.ts";
import { delimiter } from "../../grammar/front-ends/delimiters.ts";
import type { Term } from "../../grammar/terms/term.ts";
import { marker, optional, pattern, textExpr } from "../markers.ts";
import type { Offer } from "../offer.ts";
import type { AnswerReading, Call } from "../turn.ts";
import { fixedTerm } from "./calls.ts";
import { Cursor } from "./cursor.ts";
import { type CallFormat, escapeRegex, isJson, type JsonLayout, NAME } from "./format.ts";
import { ToolSchema } from "./schema.ts";

/** Each commits to a call, wherever it stands. */
const TAGS = ["<|tool_call|>", "<|python_tag|>", "<tool_call>"];
const CLOSING_TAGS = ["<|/tool_call|>", "</tool_call>"];
/** So does this, at the start of the reply. Elsewhere it takes the name of a tool. */
const USUAL_START = '{"name"';
const USUAL_OPENING = '{"name": "';
const KEYS = ["arguments", "parameters"];
const SPACE = "[ \\t\\r\\n]{0,24}";
const TAG_PATTERN = [...TAGS, ...CLOSING_TAGS].map(escapeRegex).join("|");
const GLUE = `(?:[\\s,;[\\]}]|\`\`\`(?:json)?|${TAG_PATTERN}){0,40}`;

/** Writes a literal into a pattern. */
type Spell = (text: string) => string;

/** A pattern made with this also matches where the text ends part of the way through. */
const orEnd: Spell = (text) => Array.from(text, (char) => `(?:${escapeRegex(char)}|$)`).join("");

/** From a call's brace to the quote in front of its name. */
function opening(spell: Spell): string {
  const spaced = (...parts: string[]) => parts.map((part) => spell(part) + SPACE).join("");
  const typed = spaced('"type"', ":", '"function"', ",");
  const key = `(?:${spaced('"function"', ":", "{")})?${spaced('"name"', ":")}|${spaced('"function"', ":")}`;
  return `${spaced("{")}(?:${typed})?(?:${key})${spell('"')}`;
}

/** What goes with a call, and not with the prose in front of it. */
function wrapping(spell: Spell): string {
  const fences = ["```json", "```tool_call", "```tool_code", "```", "functools"].map(spell).join("|");
  return `(?:(?:${fences})${SPACE})?(?:${spell("[")}${SPACE})?`;
}

const AFTER_NAME = `"${SPACE},${SPACE}"(?:${KEYS.join("|")})"${SPACE}:${SPACE}`;

export function isUnmarked({
  openers,
  head,
  arguments: layout,
  tail,
  joint = "",
  closers,
}: CallFormat): boolean {
  const usual = new RegExp(`^\\s*${wrapping(escapeRegex)}${opening(escapeRegex)}${NAME}${AFTER_NAME}$`);
  const glued = new RegExp(`^${GLUE}(?:${opening(escapeRegex)})?$`);
  const rest = [joint, ...closers];
  return (
    isJson(layout) &&
    usual.test(openers[0] + head) &&
    !tail.includes(NAME) &&
    rest.every((text) => glued.test(text))
  );
}

export class UnmarkedCalls {
  /** The source of a pattern for what commits to a call. */
  readonly #commitment: string;
  readonly #start: RegExp;
  readonly #possibleStart: RegExp;
  readonly #head: RegExp;

  constructor(
    private readonly format: CallFormat,
    private readonly offer: Offer,
  ) {
    const names = (spell: Spell) => `(?:${offer.tools.map(({ name }) => spell(`${name}"`)).join("|")})`;
    const commitment = (spell: Spell) => `(?:${opening(spell)}${names(spell)}|${TAGS.map(spell).join("|")})`;
    this.#commitment = commitment(escapeRegex);
    this.#start = new RegExp(`^\\s*${escapeRegex(USUAL_START)}|${wrapping(escapeRegex)}${this.#commitment}`);
    this.#possibleStart = new RegExp(`${wrapping(orEnd)}${commitment(orEnd)}$`);
    this.#head = new RegExp(`${opening(escapeRegex)}([^"]+)${AFTER_NAME}(?=\\{)`, "g");
  }

  /** `prose` gives the term of the free text that meets a condition. */
  term(context: Context, prose: (condition: CharExpr) => Term): Term {
    const { terms } = context;
    const { exprs } = context.pool.text;
    const space = pattern(context, SPACE);
    const schemas = this.offer.tools.map((tool) => new ToolSchema(context, tool));
    // The usual opening keeps to the usual spacing, whose tokens can be forced.
    const usual = schemas.map((schema) =>
      terms.seqOf([
        terms.alt(KEYS.map((key) => context.literal(`${USUAL_OPENING}${schema.tool.name}", "${key}": `))),
        schema.json(this.format.arguments as JsonLayout),
      ]),
    );
    const otherOpening = exprs.and([
      textExpr(context, opening(escapeRegex)),
      exprs.not(exprs.literal(USUAL_OPENING)),
    ]);
    const named = schemas.map((schema) =>
      terms.seqOf([
        context.literal(schema.tool.name),
        pattern(context, AFTER_NAME),
        schema.json({ whitespace: "flexible" }),
        space,
      ]),
    );
    const call = terms.seq(
      terms.alt([...usual, terms.seq(context.text(otherOpening), terms.alt(named))]),
      terms.alt(["}", this.format.tail].map((text) => fixedTerm(context, text))),
    );
    const tag = terms.seqOf([
      terms.alt(TAGS.map((text) => delimiter(context, text))),
      space,
      optional(context, terms.seq(context.literal("["), space)),
    ]);
    const controls = [...TAGS, ...CLOSING_TAGS].filter((text) =>
      context.pool.alphabet.controlTokens.has(text),
    );
    const control = terms.seq(terms.alt(controls.map((text) => marker(context, text))), space);
    const glue = terms.seq(pattern(context, GLUE), terms.repeat(control, 0, 2));
    const more = terms.repeat(
      terms.seq(call, glue),
      0,
      this.offer.parallel && this.format.joint !== undefined ? Infinity : 0,
    );
    const committed = textExpr(context, `\\s*${escapeRegex(USUAL_START)}[^]*|[^]*${this.#commitment}[^]*`);
    return terms.seq(
      prose(exprs.not(committed)),
      optional(context, terms.seqOf([optional(context, tag), call, glue, more])),
    );
  }

  read(text: string, final: boolean): AnswerReading {
    const start = text.search(this.#start);
    if (start >= 0)
      return { content: text.slice(0, start).trimEnd(), calls: this.#calls(text, start), freeText: false };
    const held = text.search(this.#possibleStart);
    // Half of a call is no content, but a last brace or fence is.
    const isWhole = final && !/"(?:name|function)"/.test(text.slice(held));
    return { content: isWhole ? text : text.slice(0, held).trimEnd(), calls: [], freeText: true };
  }

  #calls(text: string, start: number): Call[] {
    const calls: Call[] = [];
    const head = this.#head;
    head.lastIndex = start;
    for (let match = head.exec(text); match; match = head.exec(text)) {
      const cursor = new Cursor(text, head.lastIndex, false);
      const complete = cursor.passJson();
      calls.push({ name: match[1], arguments: text.slice(head.lastIndex, cursor.at), complete });
      head.lastIndex = cursor.at;
    }
    return calls;
  }
}
