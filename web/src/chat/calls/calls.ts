/** The calls of one offer in one format: their term, and their reader. */

import type { Context } from "../../grammar/front-ends/context.ts";
import { delimiter } from "../../grammar/front-ends/delimiters.ts";
import type { Term } from "../../grammar/terms/term.ts";
import type { Grammar } from "../../types.ts";
import { marker, pattern } from "../markers.ts";
import type { Offer, Tool } from "../offer.ts";
import type { Call } from "../turn.ts";
import { Cursor, whileTextLasts } from "./cursor.ts";
import { type CallFormat, fill, ID, isJson, NAME, type Notation, type WrittenCall } from "./format.ts";
import { NotationReader } from "./notation-reader.ts";
import { NotationTerms, type Parameters } from "./notation-terms.ts";
import { ToolSchema } from "./schema.ts";

/** The model's own id is never used, so it only has to be readable. */
const ID_PATTERN = String.raw`[\w-]{1,40}`;

/** A text of a format, with any id in its place. */
export function fixedTerm(context: Context, text: string, write = marker): Term {
  const { terms } = context;
  const parts = text.split(ID).map((part) => write(context, part));
  return parts.reduce((start, part) => terms.seqOf([start, pattern(context, ID_PATTERN), part]));
}

export class Calls {
  /** `term` finds these, and `read` needs them. */
  readonly #parameters = new Map<Tool, Parameters>();

  constructor(
    readonly format: CallFormat,
    readonly offer: Offer,
    /** That of these calls alone. */
    readonly grammar: () => Grammar,
  ) {}

  /** With `afterProse`, the opener's control tokens may also be spelled out, since prose can lead into them. */
  term(context: Context, afterProse = false): Term {
    const { terms } = context;
    const { openers, joint, closers } = this.format;
    const fixed = (text: string, write = marker) => fixedTerm(context, text, write);
    const call = terms.alt(
      this.offer.tools.map((tool) =>
        this.#call(new ToolSchema(context, tool), (text) => fixed(fill(text, NAME, tool.name))),
      ),
    );
    const more = joint !== undefined && this.offer.parallel ? terms.seq(fixed(joint), call) : terms.never;
    return terms.seqOf([
      terms.alt(openers.map((opener) => fixed(opener, afterProse ? delimiter : marker))),
      call,
      terms.repeat(more, 0, Infinity),
      terms.alt(closers.map((closer) => fixed(closer))),
    ]);
  }

  #call(schema: ToolSchema, fixed: (text: string) => Term): Term {
    const { context, tool } = schema;
    const { head, tail, arguments: layout } = this.format;
    if (isJson(layout)) return context.terms.seqOf([fixed(head), schema.json(layout), fixed(tail)]);
    // This finds the schema's faults, and explains them, whatever the notation.
    schema.json(layout.json);
    const notation = new NotationTerms(schema, layout, fixed);
    this.#parameters.set(tool, notation);
    const term = notation.term();
    if (term === context.terms.never) {
      const message =
        "The schema has no value that this model's call format can hold. Loosen it, or nest it in one property.";
      context.report("error", "unsatisfiable", tool.path, message);
    }
    return context.terms.seq(fixed(head), term);
  }

  /** Takes any start of the calls. White space in front does not matter. */
  read(text: string, final: boolean): Call[] {
    const { openers, joint, arguments: layout } = this.format;
    const calls: Call[] = [];
    let cursor = new Cursor(text.trimStart(), 0, final);
    whileTextLasts(() => {
      cursor.take(openers.map((opener) => opener.trimStart()));
      do {
        if (isJson(layout)) this.#readJson(cursor, calls);
        else {
          const { input } = this.offer.tools.find(({ name }) => name === calls.at(-1)?.name) ?? {};
          if (input && input.syntax !== "text") cursor = this.#whileValid(cursor);
          this.#readNotation(cursor, layout, calls);
        }
      } while (joint !== undefined && cursor.take([joint]) === joint);
    });
    return calls;
  }

  /**
   * The terminals of a custom tool's input can together spell its delimiter. The masks may then have let the calls
   * after it pass as more input, so those are read only as far as they are valid.
   */
  #whileValid({ text, at, final }: Cursor): Cursor {
    const opener = fill(this.format.openers[0], ID, "0");
    const valid = this.grammar().mismatch(opener + text.slice(at))?.index ?? Infinity;
    const end = at + valid - opener.length;
    return new Cursor(text.slice(0, end), at, final && end >= text.length);
  }

  /** Passes one of the texts, and gives it with the tool whose name it holds. */
  #named(cursor: Cursor, texts: string[]): { tool: Tool; text: string } {
    const { tools } = this.offer;
    const options = tools.flatMap(({ name }) => texts.map((text) => fill(text, NAME, name)));
    const index = options.indexOf(cursor.take(options));
    return { tool: tools[Math.floor(index / texts.length)], text: texts[index % texts.length] };
  }

  #readJson(cursor: Cursor, calls: Call[]): void {
    const { head, tail } = this.format;
    const { name } = this.#named(cursor, [`${head}{`]).tool;
    const start = --cursor.at;
    const complete = cursor.passJson();
    const call = { name, arguments: cursor.text.slice(start, cursor.at), complete };
    if (head.includes(NAME)) calls.push(call);
    if (!complete) cursor.stop();
    if (head.includes(NAME)) cursor.take([fill(tail, NAME, name)]);
    else calls.push({ ...call, name: this.#named(cursor, [tail]).tool.name });
  }

  #readNotation(cursor: Cursor, notation: Notation, calls: Call[]): void {
    const { head } = this.format;
    const { root } = notation;
    const { tool, text } = this.#named(cursor, [head + root.first, head + root.empty]);
    const call = { name: tool.name, arguments: "", complete: false };
    calls.push(call);
    if (text === head + root.empty) call.arguments = "{}";
    else new NotationReader(cursor, notation, this.#parameters.get(tool) as Parameters, call).members(root);
    call.complete = true;
  }
}

/** For a format whose arguments are JSON. */
export function writeCalls(
  { openers, head, tail, joint, closers }: CallFormat,
  calls: readonly WrittenCall[],
): string {
  const each = calls.map(
    (call) => fill(head, NAME, call.name) + call.arguments + fill(tail, NAME, call.name),
  );
  return openers[0] + each.join(joint) + closers[0];
}
