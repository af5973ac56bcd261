import { CONTROL_BASE } from "../../src/grammar/lexemes/lexeme.ts";
import { frontOf, step } from "../../src/grammar/terms/step.ts";
import type { CompiledGrammar } from "../../src/matcher/grammar.ts";
import type { Grammar } from "../../src/types.ts";

/** The slow twin of `mask()`: every token, byte by byte, with no trie and no cache. */
export function referenceMask(grammar: Grammar, tokenIds: number[]): Int32Array {
  const { bundle, program } = grammar as CompiledGrammar;
  const { terms } = program.context;
  const read = (state, id) => {
    terms.begin();
    const bytes = [...bundle.tokenBytes(id)];
    return (bytes.length > 0 ? bytes : [CONTROL_BASE + id]).reduce(
      (at, symbol) => step(terms, at, symbol),
      state,
    );
  };
  const state = tokenIds.reduce(read, program.start);
  const mask = new Int32Array(Math.ceil(bundle.vocabSize / 32));
  if (tokenIds.some((id) => bundle.stopTokenIds.includes(id))) return mask;
  for (let id = 0; id < bundle.vocabSize; id++) {
    const next = read(state, id);
    const isAllowed = bundle.stopTokenIds.includes(id)
      ? frontOf(terms, state).nullable || frontOf(terms, next).nullable
      : next !== terms.never;
    if (isAllowed) mask[id >> 5] |= 1 << (id & 31);
  }
  return mask;
}
