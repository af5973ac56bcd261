/** Sets of code points, as ascending boundaries: [start, end, start, end, ...], each end exclusive. */

export type CharSet = readonly number[];

export const NO_CHARS: CharSet = [];
/** Every code point that UTF-8 can spell. */
export const ALL_CHARS: CharSet = [0, 0xd800, 0xe000, 0x110000];

export function charRange(first: number, last: number): CharSet {
  return [first, last + 1];
}

export function charsOf(text: string): CharSet {
  return fromCodePoints(Array.from(text, (char) => char.codePointAt(0) as number));
}

export function fromCodePoints(codePoints: number[]): CharSet {
  const set: number[] = [];
  for (const codePoint of codePoints.sort((a, b) => a - b)) {
    if (set.length > 0 && set[set.length - 1] >= codePoint) set[set.length - 1] = codePoint + 1;
    else set.push(codePoint, codePoint + 1);
  }
  return set;
}

function combine(a: CharSet, b: CharSet, keep: (inA: boolean, inB: boolean) => boolean): CharSet {
  const set: number[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const boundary = i === a.length ? b[j] : j === b.length ? a[i] : Math.min(a[i], b[j]);
    if (i < a.length && a[i] === boundary) i++;
    if (j < b.length && b[j] === boundary) j++;
    if (keep(i % 2 === 1, j % 2 === 1) !== (set.length % 2 === 1)) set.push(boundary);
  }
  return set;
}

export const union = (a: CharSet, b: CharSet): CharSet => combine(a, b, (x, y) => x || y);
export const intersect = (a: CharSet, b: CharSet): CharSet => combine(a, b, (x, y) => x && y);
export const subtract = (a: CharSet, b: CharSet): CharSet => combine(a, b, (x, y) => x && !y);

/** What `\s` matches beyond ASCII. */
export const NON_ASCII_SPACES = union(
  charsOf("\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"),
  charRange(0x2000, 0x200a),
);

/** By halves, so that thousands of sets take no quadratic time. */
export function unionOf(sets: readonly CharSet[]): CharSet {
  if (sets.length < 2) return sets[0] ?? NO_CHARS;
  const half = sets.length >> 1;
  return union(unionOf(sets.slice(0, half)), unionOf(sets.slice(half)));
}

/** How many boundaries are at or below the code point: odd inside the set, even outside. */
function rank(set: CharSet, codePoint: number): number {
  let low = 0;
  for (let high = set.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (set[middle] <= codePoint) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function has(set: CharSet, codePoint: number): boolean {
  return rank(set, codePoint) % 2 === 1;
}

export function hasRange(set: CharSet, first: number, last: number): boolean {
  const index = rank(set, first);
  return index % 2 === 1 && set[index] > last;
}

/** The lowest member from `first` to `last`, or -1. */
export function firstIn(set: CharSet, first: number, last: number): number {
  const index = rank(set, first);
  if (index % 2 === 1) return first;
  return index < set.length && set[index] <= last ? set[index] : -1;
}

/** A member that is cheap to write: tokenizers merge letters and digits, and neither needs an escape. */
export function sampleChar(set: CharSet): number {
  for (const [first, last] of SAMPLE_ORDER) {
    const codePoint = firstIn(set, first, last);
    if (codePoint >= 0) return codePoint;
  }
  return set[0];
}

const SAMPLE_ORDER = [
  [0x61, 0x7a],
  [0x30, 0x39],
  [0x41, 0x5a],
  [0x23, 0x5b],
  [0x20, 0x10ffff],
];
