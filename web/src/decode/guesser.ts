/** Guesses a reply's next token: from the grammar, from the user's message, and from any earlier text. */

import { type ByteString, type DecodingMatcher, longestTokenAt, utf8 } from "../matcher/decoding.ts";
import type { Bundle } from "../types.ts";
import { allows } from "./probabilities.ts";

export interface Guess {
  id: number;
  /** The source of the guess and the situation. Guesses of one kind are right about equally often. */
  kind: string;
  /** How often that is, until it has been counted. */
  assumedRate: number;
}

/** The lengths in bytes at which the reply's end is looked up, and how often a copy then holds. */
const LOOKUPS = [
  [24, 0.7],
  [12, 0.5],
  [6, 0.35],
  [3, 0.2],
];
/** How many places with the same text are tried for one that the mask allows. */
const MAX_PLACES = 16;
const MAX_TOKEN_BYTES = 32;

/** The string or the number that the reply is in the middle of, or at the start of. */
const OPEN_VALUE = /[:,[=] ?(?:"([^"]*)|(-?[\d.]*))$/;
const NUMBERS = /\d+(?:\.\d+)?/g;
/** Capitals in mid-sentence, and quoted words. */
const NAMES = /(?<=[a-z,:] )[A-Z][a-z]*|(?<=\s['"])\w+/g;

/** What follows a value in the user's message, how often the value runs on into it, and how often it ends. */
const FOLLOWERS: [kind: string, pattern: RegExp, goesOn: number, ends: number][] = [
  ["word", /^(?:[\w\x80-\xff]|[-./@:']\w)/, 0.9, 0.05],
  ["name", /^ [A-Z]/, 0.75, 0.15],
  ["text", /^,? \w/, 0.2, 0.7],
  ["end", /^/, 0.05, 0.85],
];

export class Guesser {
  readonly #bundle: Bundle;
  readonly #prompt: ByteString;
  /** The token that starts at each offset of the prompt. */
  readonly #tokenAt = new Map<number, number>();
  /** The user's latest message, which most values are copied from. */
  readonly #input: ByteString;
  readonly #numbers: string[];
  readonly #names: string[];

  constructor(bundle: Bundle, prompt: readonly number[], input: string) {
    this.#bundle = bundle;
    let bytes = "";
    for (const id of prompt) {
      this.#tokenAt.set(bytes.length, id);
      bytes += this.spell(id);
    }
    this.#prompt = bytes;
    this.#input = utf8(input);
    [this.#numbers, this.#names] = [NUMBERS, NAMES].map((pattern) => this.#input.match(pattern) ?? []);
  }

  /** A token with no text is spelt as a byte that UTF-8 never has. */
  spell(id: number): ByteString {
    return (id < this.#bundle.vocabSize && String.fromCharCode(...this.#bundle.tokenBytes(id))) || "\xff";
  }

  /** `reply` is the bytes so far. Each guess is one that `mask` allows. */
  guesses(reply: ByteString, matcher?: DecodingMatcher, mask?: Int32Array): Guess[] {
    const guesses = this.#repeat(reply, mask);
    if (!matcher || !mask) return guesses;
    const add = (bytes: ByteString, kind: string, assumedRate: number) => {
      const id = longestTokenAt(this.#bundle, bytes);
      if (id >= 0 && allows(mask, id)) guesses.push({ id, kind, assumedRate });
    };

    const { forced, completion } = matcher.outlook();
    // Forced text is left to the model where a longer token could begin with it, but seldom does.
    add(forced, `forced ${forced.slice(-2)}`, 0.85);
    const [, text, number] = OPEN_VALUE.exec(reply.slice(-256)) ?? [];
    const value = text ?? number;
    if (value === "") {
      const unused = (text === "" ? this.#names : this.#numbers).find((word) => !reply.includes(word));
      add(unused ?? "", text === "" ? "first name" : "first number", text === "" ? 0.4 : 0.7);
      return guesses;
    }

    let follower = this.#follower(value);
    // A unit ends a number, as in "70kg".
    if (number && /^[a-z]/i.test(follower)) follower = ` ${follower.toLowerCase()}`;
    const [kind, , goesOn, ends] = FOLLOWERS.find(([, pattern]) => follower && pattern.test(follower)) ?? [
      "other",
      null,
      0,
      0.4,
    ];
    const situation = `${kind} ${completion.slice(0, 2)}`;
    // The shortest completion leaves out optional keys and further items, which a comma would begin.
    const comma = completion.startsWith('"') ? '",' : ",";
    const mustGoOn = completion.startsWith(comma);
    add(follower, `value ${kind}`, goesOn);
    add(completion, `close ${situation}`, mustGoOn ? ends : ends * 0.7);
    if (!mustGoOn && completion) add(comma, `comma ${situation}`, ends * 0.4);
    return guesses;
  }

  /** What comes after the value in the user's message, with a full stop for its end; empty if it is not there. */
  #follower(value: ByteString | undefined): ByteString {
    const input = this.#input;
    let place = value ? input.indexOf(value) : -1;
    while (place > 0 && /[\w.]/.test(input[place - 1])) place = input.indexOf(value as string, place + 1);
    return place < 0 ? "" : input.substr(place + (value as string).length, MAX_TOKEN_BYTES) || ".";
  }

  /** What followed the last time that the text read as it does now. */
  #repeat(reply: ByteString, mask?: Int32Array): Guess[] {
    const text = this.#prompt + reply;
    for (const [length, assumedRate] of LOOKUPS) {
      const ending = text.slice(-length);
      let place = text.length - length;
      for (let tried = 0; tried < MAX_PLACES && place > 0; tried++) {
        place = text.lastIndexOf(ending, place - 1);
        if (place < 0) break;
        const next = text.substr(place + length, MAX_TOKEN_BYTES);
        const id = this.#tokenAt.get(place + length) ?? longestTokenAt(this.#bundle, next);
        if (id < 0 || (mask && !allows(mask, id))) continue;
        const inWord = /^\w\w/.test(ending.slice(-1) + next);
        const kind = `repeat ${length} ${inWord} ${mask !== undefined}`;
        return [{ id, kind, assumedRate: inWord && mask ? 0.8 : assumedRate }];
      }
    }
    return [];
  }
}
