/** Finds the text that a grammar forces next, and splits it as the model's own tokenizer would. */

import { ROOT } from "../bundle/token-trie.ts";
import { type ByteString, fromBytes, utf8 } from "../grammar/lexemes/bytes.ts";
import { CONTROL_BASE } from "../grammar/lexemes/lexeme.ts";
import { frontOf, nextBytes, step, stepBytes } from "../grammar/terms/step.ts";
import type { Term, Terms } from "../grammar/terms/term.ts";
import type { Encode } from "../types.ts";
import type { MaskBuilder } from "./mask-builder.ts";

/** Bounds the work of one call; the rest of a longer text is forced by the next. */
const MAX_FORCED_BYTES = 4096;

export interface ForcedContext {
  /** The bytes of the token before, which decide how a tokenizer splits what follows. */
  readonly previous: ByteString;
  /** The text may start with a space that the decoder will drop. */
  readonly mayAddSpace: boolean;
}

export function forcedTokens(
  masks: MaskBuilder,
  state: Term,
  encode: Encode,
  context: ForcedContext,
): number[] {
  const { trie } = masks.tables;
  const forced = forcedBytes(masks.terms, state);
  const text = wholeChars(forced);
  if (text === "") return [];
  const spell = (id: number) => masks.bytesOf(id);

  // Encoders add spaces and control tokens of their own, and read some texts as control tokens. So each
  // attempt counts only as far as its bytes are the forced ones. A line break stands in where there is no context.
  const previous = wholeChars(context.previous);
  let best: Split = { ids: [], length: 0, target: forced };
  for (const prefix of new Set([utf8(previous) === context.previous ? previous : "", "", "\n"])) {
    const ids = Array.from(encode(prefix + text), Number);
    const splits = [align(ids, spell, utf8(prefix), forced), align(ids, spell, ` ${utf8(prefix)}`, forced)];
    if (context.mayAddSpace && prefix === "") splits.unshift(align(ids, spell, "", ` ${forced}`));
    for (const split of splits) if (missing(split) < missing(best)) best = split;
    if (missing(best) === forced.length - utf8(text).length) break;
  }

  // A token is held back, with those after it, if a longer one could start where it does.
  const end = stepBytes(masks.terms, state, forced);
  let offset = 0;
  const held = best.ids.findIndex((id) => {
    const rest = best.target.slice(offset);
    offset += spell(id).length;
    return rest.length < trie.maxTokenLength && canExtend(masks, rest, end);
  });
  return held < 0 ? best.ids : best.ids.slice(0, held);
}

/** `ids` spell the first `length` bytes of `target`. */
interface Split {
  ids: number[];
  length: number;
  target: ByteString;
}

const missing = (split: Split) => split.target.length - split.length;

/** The tokens that follow those spelling `skipped`, for as long as they spell `target`. */
function align(
  ids: number[],
  spell: (id: number) => ByteString,
  skipped: ByteString,
  target: ByteString,
): Split {
  let index = 0;
  let head = "";
  while (index < ids.length && (head.length < skipped.length || (head === "" && spell(ids[index]) === ""))) {
    head += spell(ids[index++]);
  }
  const split: Split = { ids: [], length: 0, target };
  for (const id of head === skipped ? ids.slice(index) : []) {
    const bytes = spell(id);
    if (bytes === "" || !target.startsWith(bytes, split.length)) break;
    split.ids.push(id);
    split.length += bytes.length;
  }
  return split;
}

/** With `skipsLayout`, white space is no alternative to another byte. */
export function forcedBytes(terms: Terms, start: Term, skipsLayout = false): ByteString {
  let bytes = "";
  for (let state = start; bytes.length < MAX_FORCED_BYTES; ) {
    const { nullable, lexemes } = frontOf(terms, state);
    if (nullable || lexemes.some((lexeme) => lexeme.low >= CONTROL_BASE)) break;
    let next = nextBytes(terms, state, skipsLayout ? 6 : 2);
    if (skipsLayout && next.length > 1) next = next.filter((byte) => byte > 0x20);
    if (next.length !== 1) break;
    bytes += String.fromCharCode(next[0]);
    state = step(terms, state, next[0]);
  }
  return bytes;
}

/** Leaves out an unfinished last character. Empty if the bytes start inside a character. */
function wholeChars(bytes: ByteString): string {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(fromBytes(bytes), { stream: true });
  return bytes.startsWith(utf8(text)) ? text : "";
}

/** Whether some token is `bytes` followed by more that `state` admits. */
function canExtend({ terms, tables: { trie } }: MaskBuilder, bytes: ByteString, state: Term): boolean {
  const hasToken = (parent: number, before: Term): boolean => {
    for (let node = parent + 1; node < trie.subtreeEnd[parent]; node = trie.subtreeEnd[node]) {
      const next = step(terms, before, trie.byte[node]);
      if (next !== terms.never && (trie.isToken(node) || hasToken(node, next))) return true;
    }
    return false;
  };
  let node = ROOT;
  for (let offset = 0; offset < bytes.length; offset++) {
    node = trie.child(node, bytes.charCodeAt(offset));
    if (node === ROOT) return false;
  }
  return hasToken(node, state);
}
