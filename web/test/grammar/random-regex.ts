/** Seeded patterns over a few characters, and every short text of those characters. */

export type Random = () => number;

export const pick = <T>(random: Random, options: readonly T[]) =>
  options[Math.floor(random() * options.length)];

const ATOMS = String.raw`a b a b A é É 😀 \n \x20 . [ab] [^a] [^] [] [a-é] [^\n😀] \w \W \s \S \d [^\W] [\S\n] \p{Lu} \P{Ll} [^\p{L}] \u{1F600}`;
const QUANTIFIERS = "* + ? *? +? {2} {0,2} {1,3} {2,} {0} {2,3}".split(" ");

export function randomPattern(random: Random, depth = 4): string {
  const inner = () => randomPattern(random, depth - 1);
  const roll = depth === 0 ? 0 : random();
  if (roll < 0.15) return pick(random, ATOMS.split(" "));
  if (roll < 0.45) return inner() + inner();
  if (roll < 0.6) return `(?:${inner()}|${random() < 0.2 ? "" : inner()})`;
  if (roll < 0.8) return `(${inner()})${pick(random, QUANTIFIERS)}`;
  if (roll < 0.87) return `(?${pick(random, ["=", "!"])}${inner()})${inner()}`;
  if (roll < 0.94) return `${inner()}(?${pick(random, ["<=", "<!"])}${inner()})`;
  const anchor = pick(random, ["^", "$", "\\b", "\\B"]);
  return random() < 0.5 ? anchor + inner() : inner() + anchor;
}

export function textsUpTo(length: number, chars: readonly string[]): string[] {
  if (length === 0) return [""];
  const shorter = textsUpTo(length - 1, chars);
  return ["", ...chars.flatMap((char) => shorter.map((rest) => char + rest))];
}
