/** Makes up a few texts that a grammar allows. A small model learns more from these than from the grammar's rules. */

import { type DecodingGrammar, fromBytes, longestTokenAt } from "../../matcher/decoding.ts";

const SAMPLE_COUNT = 4;
const MAX_TRIES = 12;
/** After this many bytes, a sample takes the shortest way to its end. */
const WALK_LENGTH = 80;
const MAX_LENGTH = 200;
/** Where any digit or letter will do, a sample has this many of them. */
const RUN_LENGTH = 2;
const CLASSES = [/[a-z]/, /[A-Z]/, /\d/];
const BYTES = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code)).filter((byte) =>
  /[\n -~\x80-\xff]/.test(byte),
);

const made = new WeakMap<DecodingGrammar, string[]>();

/** The same for the same grammar, so that its prompts share their start. There may be none. */
export function samplesOf(grammar: DecodingGrammar, prefersAscii = false): string[] {
  const known = made.get(grammar);
  if (known) return known;
  let state = 1;
  const pick = (options: string[]) => {
    state = (state * 48271) % 0x7fffffff;
    return options[(state >> 8) % options.length];
  };
  const samples = new Set<string>();
  for (let tries = 0; tries < MAX_TRIES && samples.size < SAMPLE_COUNT; tries++) {
    const text = walk(grammar, pick, prefersAscii ? BYTES.filter((byte) => byte < "\x80") : BYTES);
    if (text.trim() && text.length <= MAX_LENGTH && grammar.matches(text)) samples.add(text);
  }
  made.set(grammar, [...samples]);
  return [...samples];
}

function walk(grammar: DecodingGrammar, pick: (options: string[]) => string, choices: string[]): string {
  const matcher = grammar.matcher({ midText: true });
  const idOf = (byte: string) => longestTokenAt(grammar.bundle, byte);
  let [bytes, run] = ["", 0];
  while (bytes.length < WALK_LENGTH) {
    const mask = matcher.mask();
    const allowed = choices.filter((byte) => idOf(byte) >= 0 && (mask[idOf(byte) >>> 5] >>> idOf(byte)) & 1);
    const open = CLASSES.map((kind) => allowed.filter((byte) => kind.test(byte))).find(
      (some) => some.length >= 9,
    );
    const isFree = allowed.filter((byte) => byte < "\x80").length > 80;
    const towardsEnd = matcher.outlook().completion.slice(0, 1);
    let options = allowed;
    // Among all the characters of a free text, the one that closes it would seldom come up.
    if (open && run >= RUN_LENGTH)
      options = [towardsEnd, ...allowed.filter((byte) => !isFree && /\W/.test(byte))];
    else if (open && (run > 0 || isFree)) options = open;
    else if (bytes && !towardsEnd) options = ["", pick(allowed)];
    const byte = pick(options);
    if (!allowed.includes(byte)) break;
    matcher.accept(idOf(byte));
    bytes += byte;
    run = open?.includes(byte) ? run + 1 : 0;
  }
  return new TextDecoder().decode(fromBytes(bytes + matcher.outlook().completion));
}
