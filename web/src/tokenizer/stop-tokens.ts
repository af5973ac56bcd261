/** Decides which tokens end the output, as the packager does. Where it would replace one, this refuses. */

import type { Manifest } from "../types.ts";
import { type Audit, CONFIG } from "./faults.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface StopEvidence {
  /** The model's config's own list. */
  ids: readonly number[];
  strings: readonly string[];
  eos: string | undefined;
  /** The markers with which the chat template closes an answer, best first. */
  endOfTurnIds: number[];
}

/** The source of each id. */
type Chosen = Map<number, string>;

const asOptions = (chosen: Chosen) =>
  chosen.size > 0
    ? [...chosen.keys()].sort((a, b) => a - b).map((id) => `--stop-token ${id}`)
    : ["--stop-token ID"];

export function chooseStopTokens(
  { ids, strings, eos, endOfTurnIds }: StopEvidence,
  vocabulary: Vocabulary,
  vocabSize: number,
  audit: Audit,
): Manifest["stop_tokens"] {
  const isSound = (id: number) => id < vocabSize && vocabulary.isMarker(id);
  const markers = vocabulary.markers().filter(isSound);
  const named = (names: readonly (string | undefined)[], source: string): Chosen =>
    new Map(markers.filter((id) => names.includes(vocabulary.pieces.get(id))).map((id) => [id, source]));
  const withEndOfTurn = (chosen: Chosen): Chosen => {
    const closing = endOfTurnIds.filter(isSound);
    const isLacking = closing.length > 0 && !closing.some((id) => chosen.has(id));
    return isLacking ? new Map([...chosen, [closing[0], "the chat template's end of turn"]]) : chosen;
  };

  const listed: Chosen = new Map(ids.filter(isSound).map((id) => [id, "stopTokenIds"]));
  const byString = named(strings, "stopStrings");
  const byEos = named([eos], `${CONFIG}: eos_token`);
  const faults = ids
    .filter((id) => !isSound(id))
    .map((id) => `The stop token ${faultOf(id, vocabulary, vocabSize)}`);
  if (ids.length === 0 && eos !== undefined && byEos.size === 0) {
    faults.push(`The eos_token ${JSON.stringify(eos)} of ${CONFIG} is not a control token`);
  }
  if (faults.length > 0) {
    throw audit.refusal(
      faults.join(". "),
      asOptions(withEndOfTurn(new Map([...listed, ...byString, ...byEos]))),
    );
  }

  const stated = ids.length > 0 ? listed : new Map([...byEos, ...byString]);
  const chosen = withEndOfTurn(new Map([...byString, ...stated]));
  if (chosen.size === 0) {
    throw audit.refusal(
      `No stop token is stated: there are no stopTokenIds, and ${CONFIG} has no eos_token`,
      asOptions(chosen),
    );
  }
  const stops = [...chosen]
    .sort(([a], [b]) => a - b)
    .map(([id, source]) => ({ id, text: vocabulary.name(id), source }));
  const added = stops.filter(({ id }) => !stated.has(id));
  if (added.length > 0) {
    const shown = added.map(({ id, text, source }) => `${id} ${JSON.stringify(text)} (${source})`).join(", ");
    audit.warn(
      "stop-token-repaired",
      `The stated stop tokens lack ${shown}, which was added`,
      asOptions(chosen),
    );
  }
  return stops;
}

function faultOf(id: number, vocabulary: Vocabulary, vocabSize: number): string {
  if (id < 0 || id >= vocabSize) return `${id} is out of range for ${vocabSize} ids`;
  if (!vocabulary.pieces.has(id)) return `${id} is an id that the tokenizer does not have`;
  return `${id} is the ordinary text ${JSON.stringify(vocabulary.name(id))}`;
}
