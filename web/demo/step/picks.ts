/** Records a picked token with its spelling, and finds the same text again in any vocabulary. */

import type { Bundle } from "../../src/index.ts";
import { hex } from "../format.ts";
import type { TokenPick } from "../workspace/work.ts";

/** A spelling is a token's bytes in hex, or one of these. */
const STOP = "stop";
const CONTROL = "=";
const NO_TOKEN = -1;
/** No real token is longer, and a damaged link must not hold up the page. */
const MAX_TOKEN_BYTES = 1024;

const idsBySpelling = new WeakMap<Bundle, Map<string, number>>();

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
    return (spelling && spell(bundle, spelling)) || [[NO_TOKEN, spelling]];
  });
}

/** Takes the longest token each time. */
function spell(bundle: Bundle, spelling: string): TokenPick[] | undefined {
  const ids = idsBySpelling.get(bundle) ?? indexed(bundle);
  const parts = spelling.startsWith(CONTROL) ? [spelling] : spelling.split(" ", MAX_TOKEN_BYTES);
  const picks: TokenPick[] = [];
  for (let start = 0, end = parts.length; start < parts.length; ) {
    const piece = parts.slice(start, end).join(" ");
    const id = ids.get(piece);
    if (id !== undefined) {
      picks.push([id, piece]);
      [start, end] = [end, parts.length];
    } else if (--end === start) return undefined;
  }
  return picks;
}

function indexed(bundle: Bundle): Map<string, number> {
  const ids = new Map<string, number>();
  for (let id = 0; id < bundle.vocabSize; id++) ids.set(pickOf(bundle, id)[1], id);
  idsBySpelling.set(bundle, ids);
  return ids;
}

export function textOf(picks: readonly TokenPick[]): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const texts = picks.map(([id, spelling]) => {
    if (!spelling || spelling === STOP) return `‹${spelling || `#${id}`}›`;
    if (spelling.startsWith(CONTROL)) return spelling.slice(CONTROL.length);
    return decoder.decode(
      Uint8Array.from(spelling.split(" "), (byte) => Number.parseInt(byte, 16)),
      { stream: true },
    );
  });
  return texts.join("") + decoder.decode();
}
