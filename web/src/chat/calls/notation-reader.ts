/** Reads arguments that are not JSON, and writes them as JSON text that only ever grows. */

import { withoutPartial } from "../text.ts";
import type { Call } from "../turn.ts";
import type { Cursor } from "./cursor.ts";
import {
  type Container,
  type Ending,
  endingOf,
  isBare,
  isPython,
  type Notation,
  nonStringPattern,
  spellings,
} from "./format.ts";
import type { Parameters } from "./notation-terms.ts";
import { unescaped, withoutEscapes } from "./python-strings.ts";

const JSON_COMMAS = [",", ", "];

export class NotationReader {
  constructor(
    private readonly cursor: Cursor,
    private readonly notation: Notation,
    private readonly parameters: Parameters,
    private readonly call: Call,
  ) {}

  /** Reads a container from its first key on. */
  members(container: Container): void {
    const { cursor } = this;
    const isList = container === this.notation.list;
    this.write(isList ? "[" : "{");
    for (let isLast = false; !isLast; ) {
      const key = isList ? "" : this.key(container);
      if (!isList) this.write(`${JSON.stringify(key)}: `);
      const { next, last } = this.value(container, key);
      // A list that the notation cannot enforce is written as JSON.
      isLast = cursor.take([next, last, ...(isList ? JSON_COMMAS : [])]) === last;
      this.write(isLast ? (isList ? "]" : "}") : ", ");
    }
  }

  private write(text: string): void {
    this.call.arguments += text;
  }

  private key({ text, other }: Container, isRoot = other === this.notation.root.other): string {
    const { cursor } = this;
    const opens = [other.open, text?.open ?? other.open];
    // A declared key may hold a delimiter.
    const options = (isRoot ? this.parameters.keys : []).flatMap((key) => opens.map((open) => key + open));
    const declared = cursor.peek(options);
    const { rest } = cursor;
    const places = opens.map((open) => rest.indexOf(open)).filter((place) => place >= 0);
    const key = declared
      ? this.parameters.keys[Math.floor(options.indexOf(declared.option) / 2)]
      : rest.slice(0, places.length > 0 ? Math.min(...places) : cursor.stop());
    cursor.at += key.length;
    return key;
  }

  /** Passes a value with its opening delimiter and its padding. */
  private value(container: Container, key: string): Ending {
    const { cursor } = this;
    const { text, quoted, other } = container;
    const open = cursor.take([text, quoted, other].flatMap((delimiters) => delimiters?.open ?? []));
    const endingIn = (delimiters = other) => endingOf(delimiters, key, this.call.name);
    if (open === quoted?.open) return this.text(endingIn(quoted));
    if (open === text?.open && !(isBare(container) && this.isRetyped(key, endingIn(text)))) {
      return this.text(endingIn(text), container.escapes !== undefined);
    }
    const ending = endingIn(other);
    this.other(ending);
    cursor.take([ending.pad, ""]);
    return ending;
  }

  private isRetyped(key: string, ending: Ending): boolean {
    const types = this.parameters.typesOf(key);
    if (!types.has("string") || types.size === 1) return !types.has("string");
    const { body, isWhole } = this.bodyUntil(ending);
    const isOther = new RegExp(`^${nonStringPattern(this.notation, types)}$`).test(body);
    // A number or a word has no space in it, and the first character tells a container.
    if (!isWhole && !/^[[{]|\s/.test(body)) this.cursor.stop();
    return isOther;
  }

  private bodyUntil(
    { pad, stops, last }: Ending,
    rest = this.cursor.rest,
  ): { body: string; length: number; isWhole: boolean } {
    const { final } = this.cursor;
    for (let from = 0; ; ) {
      const places = stops.map((stop) => rest.indexOf(stop, from)).filter((place) => place >= 0);
      const length = Math.min(...places, final && last === "" ? rest.length : Infinity);
      if (length === Infinity) break;
      const padded = rest.slice(0, length);
      const body = padded.endsWith(pad) ? padded.slice(0, length - pad.length) : padded;
      if (this.parameters.canEnd(body)) return { body, length, isWhole: true };
      if (length === rest.length) break;
      from = length + 1;
    }
    const body = withoutPartial(rest, [...stops, ...stops.map((stop) => pad + stop)]);
    return { body: body.replace(/[\ud800-\udbff]$/, ""), length: Infinity, isWhole: false };
  }

  private text(ending: Ending, hasEscapes = false): Ending {
    const { rest } = this.cursor;
    const { body, length, isWhole } = this.bodyUntil(ending, hasEscapes ? withoutEscapes(rest) : rest);
    this.string(hasEscapes ? unescaped(rest.slice(0, body.length), isWhole) : body, isWhole);
    this.cursor.at += length;
    return ending;
  }

  private string(body: string, isWhole: boolean): void {
    this.write(JSON.stringify(body).slice(0, isWhole ? undefined : -1));
    if (!isWhole) this.cursor.stop();
  }

  private other({ pad, next, last }: Ending): void {
    const { cursor, notation } = this;
    const start = cursor.at;
    const container = { "[": notation.list, "{": notation.dict }[cursor.text[start]];
    if (container && !cursor.peek(['{"', "{\n"])) {
      if (cursor.take([container.empty, container.first]) === container.first) this.members(container);
      else this.write(container === notation.list ? "[]" : "{}");
    } else if (cursor.text[start] === '"' && isPython(notation.root)) {
      const isWhole = cursor.passJson();
      this.string(
        unescaped(cursor.text.slice(start + 1, cursor.at - Number(isWhole)), isWhole, true),
        isWhole,
      );
    } else if (/["[{]/.test(cursor.text[start] ?? "")) {
      const isWhole = cursor.passJson();
      this.write(cursor.text.slice(start, cursor.at));
      if (!isWhole) cursor.stop();
    } else {
      const words = Object.keys(notation.words);
      const spelled = cursor.peek(words.flatMap((word) => spellings(notation, word)))?.option;
      const written = spelled ?? /^-?\d[\d.]*(?:[eE][-+]?\d+)?/.exec(cursor.rest)?.[0] ?? cursor.stop();
      cursor.at += written.length;
      // Only what follows a number shows that it is whole.
      if (!cursor.peek([pad + next, pad + last, next, last, ...JSON_COMMAS])) cursor.stop();
      this.write(words.find((word) => notation.words[word] === written) ?? written);
    }
  }
}
