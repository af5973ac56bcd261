/** Decides which tokens end the output. The twin of the packager's audit/stop_tokens.py. */

import type { Manifest } from "../types.ts";
import { type Audit, CONFIG } from "./faults.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface StopEvidence {
  /** The model's config's own list. */
  ids: readonly number[];
  strings: readonly string[];
  /** What the model's configs, and its tokenizer, call the end of a sequence. */
  eosIds: readonly number[];
  eos: string | undefined;
  /** The markers with which the chat template closes an answer, best first. */
  endOfTurnIds: number[];
}

/** The source of each id. */
type Chosen = Map<number, string>;

export const END_OF_TURN = "the chat template's end of turn";

const asOptions = (chosen: Chosen) =>
  chosen.size > 0
    ? [...chosen.keys()].sort((a, b) => a - b).map((id) => `--stop-token ${id}`)
    : ["--stop-token ID"];

export function chooseStopTokens(
  { ids, strings, eosIds, eos, endOfTurnIds }: StopEvidence,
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
    return isLacking ? new Map([...chosen, [closing[0], END_OF_TURN]]) : chosen;
  };

  const sound = (some: readonly number[], source: string): Chosen =>
    new Map(some.filter(isSound).map((id) => [id, source]));
  const byString = named(strings, "stopStrings");
  const byEos = named([eos], `${CONFIG}: eos_token`);
  const declared = new Map([...byEos, ...sound(eosIds, "eosTokenIds"), ...byString]);
  const stated = ids.length > 0 ? sound(ids, "stopTokenIds") : declared;
  const faults = (ids.length > 0 ? ids : eosIds)
    .filter((id) => !isSound(id))
    .map((id) => `The stop token ${faultOf(id, vocabulary, vocabSize)}`);
  if (ids.length === 0 && eos !== undefined && byEos.size === 0) {
    faults.push(`The eos_token ${JSON.stringify(eos)} of ${CONFIG} is not a control token`);
  }

  // A faulty id is left from another vocabulary, so what the files name takes its place.
  const chosen = withEndOfTurn(new Map([...(faults.length > 0 ? declared : byString), ...stated]));
  if (chosen.size === 0) {
    const fault =
      faults.join(". ") ||
      `No stop token is stated: there are no stopTokenIds, and ${CONFIG} has no eos_token`;
    throw audit.refusal(fault, asOptions(chosen));
  }
  const stops = [...chosen]
    .sort(([a], [b]) => a - b)
    .map(([id, source]) => ({ id, text: vocabulary.name(id), source }));
  const shown = (some: typeof stops) =>
    some.map(({ id, text, source }) => `${id} ${JSON.stringify(text)} (${source})`).join(", ");
  const added = stops.filter(({ id }) => !stated.has(id));
  if (faults.length > 0 || added.length > 0) {
    const finding =
      faults.length > 0
        ? `${faults.join(". ")}. The stop tokens are now ${shown(stops)}`
        : `The stated stop tokens lack ${shown(added)}, which was added`;
    audit.warn("stop-token-repaired", finding, asOptions(chosen));
  }
  return stops;
}

function faultOf(id: number, vocabulary: Vocabulary, vocabSize: number): string {
  if (id < 0 || id >= vocabSize) return `${id} is out of range for ${vocabSize} ids`;
  if (!vocabulary.pieces.has(id)) return `${id} is an id that the tokenizer does not have`;
  return `${id} is the ordinary text ${JSON.stringify(vocabulary.name(id))}`;
}
