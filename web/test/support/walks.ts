import type { Bundle, Grammar, MatcherOptions } from "../../src/types.ts";

/** Uniform in [0, 1). */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0 || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export function allowedIds(mask: Int32Array): number[] {
  const ids: number[] = [];
  for (let word = 0; word < mask.length; word++) {
    for (let bits = mask[word]; bits !== 0; bits &= bits - 1)
      ids.push(word * 32 + 31 - Math.clz32(bits & -bits));
  }
  return ids;
}

/** The decoded output: control tokens by name, stop tokens left out. Throws if it is not UTF-8. */
export function decode(bundle: Bundle, ids: number[]): string {
  const parts = ids
    .filter((id) => !bundle.stopTokenIds.includes(id))
    .map((id) =>
      bundle.controlTokens.has(id)
        ? Buffer.from(bundle.controlTokens.get(id) as string)
        : bundle.tokenBytes(id),
    );
  const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Buffer.concat(parts));
  return bundle.manifest.strips_leading_space ? text.replace(/^ /, "") : text;
}

const structuralTokens = new WeakMap<Bundle, Int32Array>();

/** Uniform picks would stay in one string for ever, so half of them go to tokens with punctuation. */
export function pickToken(bundle: Bundle, mask: Int32Array, random: () => number): number {
  if (!structuralTokens.has(bundle)) {
    const bits = new Int32Array(mask.length);
    for (let id = 0; id < bundle.vocabSize; id++) {
      if (/^$|["[\]{},]/.test(String.fromCharCode(...bundle.tokenBytes(id)))) bits[id >> 5] |= 1 << (id & 31);
    }
    structuralTokens.set(bundle, bits);
  }
  const structural = structuralTokens.get(bundle) as Int32Array;
  const pickAmong = (filter: Int32Array) => {
    const words: number[] = [];
    for (let word = 0; word < mask.length; word++) if (mask[word] & filter[word]) words.push(word);
    if (words.length === 0) return -1;
    const word = words[Math.floor(random() * words.length)];
    const bits = allowedIds(Int32Array.of(mask[word] & filter[word]));
    return word * 32 + bits[Math.floor(random() * bits.length)];
  };
  const id = random() < 0.5 ? pickAmong(structural) : -1;
  return id >= 0 ? id : pickAmong(mask);
}

/** Samples through the masks until a stop token or `maxSteps`. Throws at a dead end, or if `accept` disagrees. */
export function randomWalk(
  grammar: Grammar,
  random: () => number,
  options: MatcherOptions & { maxSteps?: number } = {},
) {
  const { maxSteps = options.maxTokens ?? 300, ...matcherOptions } = options;
  const matcher = grammar.matcher(matcherOptions);
  const ids: number[] = [];
  while (!matcher.done && ids.length < maxSteps) {
    const id = pickToken(grammar.bundle, matcher.mask(), random);
    if (id < 0) throw new Error(`Dead end after tokens ${ids}`);
    if (!matcher.accept(id)) throw new Error(`Token ${id} is in the mask but refused, after tokens ${ids}`);
    ids.push(id);
  }
  return { ids, done: matcher.done, text: matcher.done ? decode(grammar.bundle, ids) : null };
}
