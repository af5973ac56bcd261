/** Names tokens, and finds them by text, id or bytes. */

import type { Bundle } from "../../src/index.ts";
import { count, hex, visible } from "../format.ts";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const texts = new WeakMap<Bundle, string[]>();

/** Bytes that are only part of a character read as U+FFFD. */
export function tokenText(bundle: Bundle, id: number): string {
  const known = texts.get(bundle) ?? new Array<string>(bundle.vocabSize);
  texts.set(bundle, known);
  known[id] ??= bundle.controlTokens.get(id) ?? decoder.decode(bundle.tokenBytes(id));
  return known[id];
}

/** Best first: the very id, bytes or text, then tokens that begin with the query, then those that hold it. */
export function search(bundle: Bundle, ids: readonly number[], query: string): number[] {
  const wantedId = /^#\d+$/.test(query) ? Number(query.slice(1)) : -1;
  const wantedBytes = /^0x(?: ?[\da-f]{2})+$/i.test(query)
    ? query.slice(2).toLowerCase().match(/\w\w/g)?.join(" ")
    : undefined;
  // As the grid spells what cannot be seen.
  const isSpeltOut = /[\\␣]/.test(query);
  const wantedText = isSpeltOut ? visible(query) : query;

  const ranks: number[][] = [[], [], [], []];
  for (const id of ids) {
    const text = isSpeltOut ? visible(tokenText(bundle, id)) : tokenText(bundle, id);
    const bytes = wantedBytes && hex(bundle.tokenBytes(id));
    const place =
      wantedBytes && bytes
        ? bytes.indexOf(wantedBytes)
        : text.toLowerCase().indexOf(wantedText.toLowerCase());
    if (id === wantedId) ranks[0].push(id);
    else if (text === wantedText || (bytes && bytes === wantedBytes)) ranks[1].push(id);
    else if (place >= 0) ranks[place === 0 ? 2 : 3].push(id);
  }
  return ranks.flat();
}

/** For a search that finds no allowed token. */
export function whyNone(bundle: Bundle, query: string): string {
  const everyId = Array.from({ length: bundle.vocabSize }, (_, id) => id);
  const [first, ...others] = search(bundle, everyId, query);
  if (first === undefined) {
    return query.startsWith("#")
      ? `This vocabulary has no such token. Its ids go from 0 to ${bundle.vocabSize - 1}.`
      : "This vocabulary has no such token. A longer text takes several, so search for its start.";
  }
  const more = others.length > 0 ? ` and ${count(others.length, "other matching token")}` : "";
  return `The mask forbids ${visible(tokenText(bundle, first))} (#${first})${more} here.`;
}
