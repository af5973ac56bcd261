/** Traces what happened at each sampled token to the values of the answer: their confidence, and the cuts. */

import type { Reading, Turn } from "../chat/turn.ts";
import type { TracedToken } from "./decoder.ts";
import { jsonSpans, type Span } from "./json-spans.ts";
import type { Observation } from "./observation.ts";

export interface Confidence {
  /** How likely the model found this value, among all that the constraint allows. */
  probability: number;
  /** How much of the model's probability the masks took away on the way through the value. */
  masked: number;
}

/** Where a token lies in the answer's content, or in one call. */
interface Place {
  /** -1 for the content. */
  call: number;
  /** Offsets into the content or the arguments. They are equal if the token added nothing there yet. */
  from: number;
  to: number;
  /** The call's name was not yet complete. */
  inName: boolean;
}

type PlacedObservation = Observation & { tokenIndex: number; place: Place };

/**
 * Pointers lead into the answer's value. For tool calls that value is a list of `{ name, arguments }`, and an
 * answer that is not JSON has only the pointer "".
 */
export class ValueReport {
  readonly #turn: Turn;
  readonly #tokens: readonly TracedToken[];
  readonly #whole: Reading;
  /** The spans of the content, then of each call's arguments. */
  readonly #spans: Span[][];
  readonly #seen: PlacedObservation[];

  constructor(
    turn: Turn,
    tokens: readonly TracedToken[],
    whole: Reading,
    observations: ReadonlyMap<number, Observation>,
  ) {
    this.#turn = turn;
    this.#tokens = tokens;
    this.#whole = whole;
    const isJson = turn.answersInJson && !whole.freeText && whole.calls.length === 0;
    this.#spans = [
      isJson ? jsonSpans(whole.content) : [],
      ...whole.calls.map((call, index) => jsonSpans(call.arguments, `/${index}/arguments`)),
    ];
    this.#seen = this.#placed(observations);
  }

  confidence(): Record<string, Confidence> {
    const { calls } = this.#whole;
    const over = (counts: (place: Place) => boolean): Confidence => {
      let [chosen, allowed] = [0, 0];
      for (const { logChosen, logKept, place } of this.#seen) {
        if (!counts(place)) continue;
        chosen += logChosen;
        allowed += logKept;
      }
      return { probability: Math.min(1, Math.exp(chosen)), masked: Math.max(0, -Math.expm1(allowed)) };
    };
    const report: Record<string, Confidence> = {};
    calls.forEach((_, index) => {
      report[`/${index}`] = over(({ call }) => call === index);
      report[`/${index}/name`] = over(({ call, inName }) => call === index && inName);
    });
    this.#spans.forEach((spans, part) => {
      for (const span of spans) {
        report[span.pointer] = over(
          (place) => place.call === part - 1 && !place.inName && touches(place, span),
        );
      }
    });
    return Object.assign(report, { "": over(() => true) });
  }

  /** The values that the model would have written otherwise, but for the budget. */
  cut(): string[] {
    const pointers = this.#seen.flatMap(({ denied, place, tokenIndex }) => {
      if (denied === undefined) return [];
      const written = this.#tokens[tokenIndex].text;
      let shared = 0;
      while (shared < written.length && written[shared] === denied[shared]) shared++;
      const at = Math.min(place.from + shared, place.to);
      const wantedDigits = /[\d.eE+-]/.test(denied[shared] ?? "");
      const spans = place.inName ? [] : (this.#spans[place.call + 1] ?? []);
      const innermost = spans.findLast(
        ({ start, end, isNumber }) => start <= at && (at < end || (at === end && isNumber && wantedDigits)),
      );
      return [innermost?.pointer ?? ""];
    });
    return [...new Set(pointers)];
  }

  /** Reads the reply up to each token, since a call's arguments need not be written as JSON. Thoughts drop out. */
  #placed(observations: ReadonlyMap<number, Observation>): PlacedObservation[] {
    let text = "";
    const ends = this.#tokens.map((token) => {
      text += token.text;
      return text.length;
    });
    const { answerStart, calls, content } = this.#whole;
    return [...observations].flatMap(([tokenIndex, observation]) => {
      const [start, end] = [ends[tokenIndex - 1] ?? 0, ends[tokenIndex]];
      if (start < answerStart && end <= answerStart) return [];
      if (calls.length === 0) {
        const first = Math.max(answerStart, text.indexOf(content, answerStart));
        return [
          {
            ...observation,
            tokenIndex,
            place: { call: -1, from: start - first, to: end - first, inName: false },
          },
        ];
      }
      const [before, after] = [start, end].map(
        (length) => this.#turn.read(text.slice(0, length), true).calls,
      );
      const last = before.at(-1);
      const inName = !last || last.complete;
      const call = inName ? before.length : before.length - 1;
      const [from, to] = [before, after].map((some) => some[call]?.arguments.length ?? 0);
      return [{ ...observation, tokenIndex, place: { call, from, to, inName } }];
    });
  }
}

/** The token after a number belongs to it too: choosing that token is what ends the number. */
function touches({ from, to }: Place, { start, end, isNumber }: Span): boolean {
  return (from < end || (from === end && isNumber)) && (to > start || (from === to && to >= start));
}
