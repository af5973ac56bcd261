/** Records a picked token with its spelling, and finds the same text again in any vocabulary. */

import type { Bundle } from "../../src/index.ts";
import { longestTokenAt } from "../../src/matcher/decoding.ts";
import { hex } from "../format.ts";
import type { TokenPick } from "../workspace/work.ts";

/** A spelling is a token's bytes in hex, or one of these. */
const STOP = "stop";
const CONTROL = "=";
const NO_TOKEN = -1;
/** No real token is longer, and a damaged link must not hold up the page. */
const MAX_TOKEN_BYTES = 1024;

const bytesIn = (spelling: string) =>
  spelling.split(" ", MAX_TOKEN_BYTES).map((byte) => Number.parseInt(byte, 16));

export function pickOf(bundle: Bundle, id: number): TokenPick {
  const name = bundle.controlTokens.get(id);
  if (bundle.stopTokenIds.includes(id)) return [id, STOP];
  return [id, name === undefined ? hex(bundle.tokenBytes(id)) : CONTROL + name];
}

/** The picks in this vocabulary's ids. One that it cannot spell keeps its spelling, and gets no valid id. */
export function respelt(bundle: Bundle, picks: readonly TokenPick[]): TokenPick[] {
  return picks.flatMap(([id, spelling]): TokenPick[] => {
    const own = id >= 0 && id < bundle.vocabSize ? pickOf(bundle, id) : undefined;
    if (own?.[1] === spelling) return [own];
    const spelt = spelling ? spell(bundle, spelling) : [];
    return spelt.length > 0 ? spelt : [[NO_TOKEN, spelling]];
  });
}

/** Takes the longest token each time. Empty if the vocabulary cannot spell it. */
function spell(bundle: Bundle, spelling: string): TokenPick[] {
  if (!/^[\da-f]{2}(?: |$)/.test(spelling)) {
    const named = [...bundle.stopTokenIds, ...bundle.controlTokens.keys()].map((id) => pickOf(bundle, id));
    return named.filter(([, each]) => each === spelling).slice(0, 1);
  }
  const picks: TokenPick[] = [];
  for (let rest = String.fromCharCode(...bytesIn(spelling)); rest; ) {
    const id = longestTokenAt(bundle, rest);
    if (id < 0) return [];
    picks.push(pickOf(bundle, id));
    rest = rest.slice(bundle.tokenBytes(id).length);
  }
  return picks;
}

export function textOf(picks: readonly TokenPick[]): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const texts = picks.map(([id, spelling]) => {
    if (!spelling || spelling === STOP) return `‹${spelling || `#${id}`}›`;
    if (spelling.startsWith(CONTROL)) return spelling.slice(CONTROL.length);
    return decoder.decode(Uint8Array.from(bytesIn(spelling)), { stream: true });
  });
  return texts.join("") + decoder.decode();
}
