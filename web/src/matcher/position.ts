/** A place in an output. Positions point back, so a fork shares its past. */

import type { ByteString } from "../grammar/lexemes/bytes.ts";
import type { Term } from "../grammar/terms/term.ts";

/** States can be large, so only the first and about this many of the latest are kept. Others are made again. */
const KEPT_STATES = 128;

export class Position {
  readonly tokenCount: number;
  /** A text that completes the state in fewer than `remaining` tokens. Null until a tight budget needs it. */
  completion: ByteString | null = null;

  constructor(
    private kept: Term | null,
    /** The tokens that may still be written, the stop token among them. Infinity without a budget. */
    readonly remaining: number,
    /** How many more parser states the output may make. Those of an ambiguous grammar can multiply with its length. */
    readonly termAllowance: number,
    readonly previous: Position | null = null,
    /** The token that led here. */
    readonly tokenId = -1,
    readonly isStopped = false,
  ) {
    this.tokenCount = previous ? previous.tokenCount + 1 : 0;
    if (this.tokenCount % KEPT_STATES !== 0) return;
    for (let old = previous, age = 1; old?.previous && age <= 2 * KEPT_STATES; old = old.previous, age++)
      if (age > KEPT_STATES) old.kept = null;
  }

  stateBy(reader: { afterToken(state: Term, id: number): Term }): Term {
    if (this.kept) return this.kept;
    const dropped: Position[] = [];
    let known: Position = this;
    for (; !known.kept; known = known.previous as Position) dropped.push(known);
    let state = known.kept;
    for (const position of dropped.reverse()) {
      state = reader.afterToken(state, position.tokenId);
      if (this.tokenCount - position.tokenCount < KEPT_STATES) position.kept = state;
    }
    return state;
  }
}
